/** `npm run test:full` sets this. */
export const IS_FULL_RUN = Boolean(process.env.HPC_FULL);

/** For a test that only a large input can show, such as a file of over 256 MiB. */
export function itInFullRun(title: string, test: Mocha.AsyncFunc): void {
  if (IS_FULL_RUN) it(title, test);
}

/** How many of a test's random cases to play: all in a full run, and else a quarter. */
export function casesOf(all: number): number {
  return IS_FULL_RUN ? all : Math.ceil(all / 4);
}
