import { HpcError } from '../base/errors';
import { script, stdoutOf, type Output, type RemoteCommand } from '../ssh/command';
import jobScript from './job.sh';
import readReportScript from './readReport.sh';

export const JOB_SCRIPT: string = jobScript;

/** The sshd inside a job. */
export interface Server {
  readonly port: number;
  readonly hostKey: string;
}

/** Asks through Slurm, which vouches for the node, so the host key can be trusted. */
export function findServer(jobId: string, node: string): RemoteCommand<Server> {
  const step = [`--jobid=${jobId}`, `--nodelist=${node}`, '--overlap', '--nodes=1', '--ntasks=1'];
  const { argv } = script('read-report', readReportScript, []);
  return {
    argv: ['srun', ...step, '--chdir=/', '--job-name=hpc-workbench', '--quiet', ...argv],
    label: `srun ${step.join(' ')} read-report`,
    timeoutMs: 120_000,
    parse: (output) => parseReport(output, node),
  };
}

function parseReport(output: Output, node: string): Server {
  const failure = {
    summary: `The SSH server did not start on ${node}.`,
    nextStep: "Try another partition, or ask the site's support whether a job may run sshd.",
  };
  // A site's task prolog may print before us.
  const report = stdoutOf(output, failure).split('hpc-workbench report\n').at(-1) ?? '';
  const [, port, hostKey] = /^(\d+)\n(ssh-ed25519 [\w+/=]+)/.exec(report) ?? [];
  if (hostKey !== undefined) return { port: Number(port), hostKey };
  throw new HpcError('command-failed', failure.summary, {
    command: output.command,
    stderr: report.replace(/^failed\n/, ''),
    nextStep: failure.nextStep,
  });
}
