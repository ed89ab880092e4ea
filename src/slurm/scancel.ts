import { HpcError } from '../base/errors';
import type { Output, RemoteCommand } from '../ssh/command';
import { asSlurmTakesIt } from './arrays';
import { slurmError, slurmRequest } from './query';

export function scancel(jobIds: readonly string[]): RemoteCommand<void> {
  // Without --verbose, an id that Slurm has never seen passes in silence.
  const argv = ['scancel', '--verbose', ...jobIds.map(asSlurmTakesIt)];
  return {
    ...slurmRequest(argv, `scancel ${jobIds.join(' ')}`),
    parse: (output) => checkRefusals(output, jobIds),
  };
}

/** A waiting part of a heterogeneous job can't be cancelled alone, but goes with the first part. */
function isHarmless(error: string, jobIds: readonly string[]): boolean {
  const whole = /job id (\d+)\+\d+: .*individual component/.exec(error)?.[1];
  if (whole !== undefined) return jobIds.includes(whole) || jobIds.includes(`${whole}+0`);
  return error.includes('already completing or completed');
}

function checkRefusals(output: Output, jobIds: readonly string[]): void {
  const errors = output.stderr.split('\n').filter((line) => line.includes('error'));
  const refusals = errors.filter((line) => !isHarmless(line, jobIds));
  if (errors.length > 0 && refusals.length === 0) return;
  if (refusals.some((line) => line.includes('individual component'))) {
    throw new HpcError('command-failed', "Slurm won't cancel one part of a job that is waiting.", {
      command: output.command,
      stderr: refusals.join('\n'),
      nextStep: 'Cancel its part +0, which takes the others with it.',
    });
  }
  if (refusals.some((line) => /Invalid job id|permission denied/.test(line))) {
    throw new HpcError('command-failed', 'Slurm did not cancel every job.', {
      command: output.command,
      stderr: refusals.join('\n'),
      nextStep: 'The others were cancelled. Check that these ids are in your queue.',
    });
  }
  if (output.exitCode !== 0 || refusals.length > 0) throw slurmError(output, 'scancel failed.');
}
