/** `npm run test:full` sets this. */
export const IS_FULL_RUN = Boolean(process.env.HPC_FULL);

/** How many of a test's random cases to play: all in a full run, and else a quarter. */
export function casesOf(all: number): number {
  return IS_FULL_RUN ? all : Math.ceil(all / 4);
}
