import { script, type RemoteCommand } from '../ssh/command';
import setupScript from './setup.sh';

/** What decides how much a reading of the queue has to ask for. */
export interface Setup {
  /** Whether a job's totals hold its GPUs. */
  readonly countsGpus: boolean;
  /** Whether the cluster is in no federation, whose other members may hold the user's jobs. */
  readonly standsAlone: boolean;
}

/** Right for every cluster. */
export const UNKNOWN_SETUP: Setup = { countsGpus: false, standsAlone: false };

export function readSetup(): RemoteCommand<Setup> {
  return {
    ...script('setup', setupScript, []),
    parse({ exitCode, stdout }) {
      if (exitCode !== 0) return UNKNOWN_SETUP;
      const [resources = '', ...federation] = stdout.toString().trim().split('\n');
      return {
        countsGpus: resources.split(/[\s,]/).includes('gres/gpu'),
        standsAlone: federation.length === 0,
      };
    },
  };
}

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
