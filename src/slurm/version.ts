import type { RemoteCommand } from '../ssh/command';

/** As a number, such as 24.05. NaN if Slurm doesn't tell. */
export function slurmVersion(): RemoteCommand<number> {
  return {
    argv: ['srun', '--version'],
    parse: ({ stdout }) => Number(/\b\d+\.\d+/.exec(stdout.toString())?.[0]),
  };
}
