// Several questions in a row, with a way back.

/** What a question knows of its place among others. */
export interface Step {
  readonly canGoBack: boolean;
  /** The items or the text that it was answered with, which it starts from after a Back. */
  said?: readonly string[];
}

/** Takes one step. Going back passes over a step that asked nothing, such as a reading. */
export type TakeStep = <T>(work: (step: Step) => Promise<T>) => Promise<T>;

/** What a question throws when its Back button is pressed. */
export class WentBack extends Error {}

/**
 * Runs `walk`, and again from the top after each Back. The steps before the one to go back to then
 * give their earlier results, so `walk` must change nothing outside of a step.
 */
export async function inSteps<T>(walk: (take: TakeStep) => Promise<T>): Promise<T> {
  const taken: { step: Step; result: unknown }[] = [];
  let returnedTo: Step | undefined;
  let position = 0;

  async function take<Result>(work: (step: Step) => Promise<Result>): Promise<Result> {
    const earlier = taken[position++];
    if (earlier) return earlier.result as Result;
    const step = returnedTo ?? { canGoBack: taken.some(({ step }) => step.said) };
    returnedTo = undefined;
    const result = await work(step);
    taken.push({ step, result });
    return result;
  }

  for (;;) {
    try {
      return await walk(take);
    } catch (error) {
      if (!(error instanceof WentBack)) throw error;
      returnedTo = taken.splice(taken.findLastIndex(({ step }) => step.said))[0]?.step;
      position = 0;
    }
  }
}
