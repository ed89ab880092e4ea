import { HpcError } from '../base/errors';
import type { Output, RemoteCommand } from '../ssh/command';
import { asSlurmTakesIt } from './arrays';
import { slurmOutput, slurmRequest } from './query';

export function scancel(jobIds: readonly string[]): RemoteCommand<void> {
  // Without --verbose, an id that Slurm has never seen passes in silence.
  const argv = ['scancel', '--verbose', ...jobIds.map(asSlurmTakesIt)];
  return { ...slurmRequest(argv, `scancel ${jobIds.join(' ')}`), parse: checkRefusals };
}

function checkRefusals(output: Output): void {
  const errors = output.stderr.split('\n').filter((line) => line.includes('error'));
  const refusals = errors.filter((line) => !line.includes('already completing or completed'));
  if (errors.length > 0 && refusals.length === 0) return;
  if (refusals.some((line) => /Invalid job id|permission denied/.test(line))) {
    throw new HpcError('command-failed', 'Slurm did not cancel every job.', {
      command: output.command,
      stderr: refusals.join('\n'),
      nextStep: 'The others were cancelled. Check that these ids are in your queue.',
    });
  }
  slurmOutput({ ...output, exitCode: output.exitCode || refusals.length }, 'scancel failed.');
}
