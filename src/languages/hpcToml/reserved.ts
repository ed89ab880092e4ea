// The options of sbatch that a run can't have, in hpc.toml or in its script.

const NO_JOB = 'With it, sbatch submits nothing. Remove it.';

/** Each with what to do instead. */
export const RESERVED_OPTIONS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    chdir: 'A run starts in its own folder. Use cd in the command.',
    help: NO_JOB,
    'test-only': NO_JOB,
    usage: NO_JOB,
    version: NO_JOB,
    wait: 'To start one run when another is done, use "after".',
    wrap: 'Write it as the "command".',
  }),
);
