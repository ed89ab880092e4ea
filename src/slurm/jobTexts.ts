// What Slurm can print of one job: its details and its script.
import type { RemoteCommand } from '../remote/command';
import { slurmOutput, slurmRequest } from './query';

/** Undefined once the controller has forgotten the job. */
export function showJob(jobId: string): RemoteCommand<string | undefined> {
  const argv = ['scontrol', '--details', 'show', 'job', jobId];
  return {
    ...slurmRequest(['env', '-u', 'SLURM_TIME_FORMAT', ...argv], argv.join(' ')),
    parse: (output) =>
      output.stderr.includes('Invalid job id')
        ? undefined
        : slurmOutput(output, 'scontrol failed.'),
  };
}

/** The script as it was submitted. Undefined once the controller has forgotten the job. */
export function batchScript(jobId: string): RemoteCommand<string | undefined> {
  const argv = ['scontrol', 'write', 'batch_script', jobId, '-'];
  return {
    ...slurmRequest(argv, argv.join(' ')),
    parse: ({ stdout }) => (stdout.toString().startsWith('#!') ? stdout.toString() : undefined),
  };
}

/** The same from accounting, at the few sites that store scripts there. */
export function accountedScript(jobId: string): RemoteCommand<string | undefined> {
  const argv = ['sacct', '--batch-script', `--jobs=${jobId}`];
  return {
    ...slurmRequest(argv, argv.join(' ')),
    parse: ({ stdout }) => /^-{20,}\n(#!.*)/ms.exec(stdout.toString())?.[1],
  };
}
