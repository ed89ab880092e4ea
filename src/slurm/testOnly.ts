import { commandError, type RemoteCommand } from '../ssh/command';
import { slurmRequest } from './query';
import { parseTime } from './time';

export interface Estimate {
  /** Null if Slurm gave none. */
  readonly startsAt: number | null;
  /** The rest of what sbatch said, such as "using 4 processors on nodes n1 in partition gpu". */
  readonly details: string;
}

/** Asks the scheduler about a script, which is neither queued nor written to the cluster. */
export function testOnly(
  content: Uint8Array,
  sbatchArgs: readonly string[] = [],
): RemoteCommand<Estimate> {
  return {
    ...slurmRequest(['sbatch', '--test-only', ...sbatchArgs], 'sbatch --test-only'),
    stdin: content,
    parse(output) {
      if (output.exitCode !== 0) {
        throw commandError(output, {
          kind: 'submit-rejected',
          summary: 'sbatch would refuse this job.',
          nextStep: 'Correct the script, then check again.',
        });
      }
      const said = output.stderr.replace(/^sbatch: /gm, '');
      const [estimate = '', time = ''] = /^Job \d+ to start at (\S+) ?/m.exec(said) ?? [];
      return { startsAt: parseTime(time), details: said.replace(estimate, '').trim() };
    },
  };
}
