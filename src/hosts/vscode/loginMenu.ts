export interface LoginMenu {
  /** All that the server said, with blank lines left out. */
  readonly lines: readonly { readonly text: string; readonly answer?: string }[];
  /** The last line, which asks. */
  readonly question: string;
}

/** Splits a prompt such as Duo's into its lines, and finds the numbered choices among them. */
export function parseMenu(instructions: string, prompt: string): LoginMenu {
  const lines = `${instructions}\n${prompt}`
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .filter(Boolean);
  const question = lines.pop() ?? '';
  // A banner may have a numbered list too, and a number sent as a password is a failed attempt.
  const offersChoice = /\(\d+-\d+\)|option|choice/i.test(question);
  return {
    lines: lines.map((text) => ({
      text,
      answer: offersChoice ? /^(\d+)[.)] /.exec(text)?.[1] : undefined,
    })),
    question,
  };
}
