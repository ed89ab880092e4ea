import type { RemoteCommand } from '../remote/command';

/**
 * For how many seconds a job that has ended stays in the queue, or has between Slurm's request to
 * stop and the kill. Zero if Slurm doesn't tell.
 */
export function readSeconds(setting: 'MinJobAge' | 'KillWait'): RemoteCommand<number> {
  const line = new RegExp(`^${setting}\\s*= (\\d+)`, 'm');
  return {
    argv: ['scontrol', 'show', 'config'],
    parse: ({ stdout }) => Number(line.exec(stdout.toString())?.[1] ?? 0),
  };
}

/** As a number, such as 24.05. NaN if Slurm doesn't tell. */
export function slurmVersion(): RemoteCommand<number> {
  return {
    argv: ['srun', '--version'],
    parse: ({ stdout }) => Number(/\b\d+\.\d+/.exec(stdout.toString())?.[0]),
  };
}
