import { HpcError } from '../base/errors';
import { script, stdoutOf, type Output, type RemoteCommand } from '../ssh/command';
import { quoteForShell } from '../ssh/quote';
import onceScript from './once.sh';

export interface Submission {
  /** An absolute path on the cluster. */
  readonly script: string;
  readonly cwd: string;
  readonly sbatchArgs: readonly string[];
  readonly args: readonly string[];
}

export type Outcome =
  | { readonly kind: 'submitted'; readonly jobId: string; readonly warnings: string }
  | { readonly kind: 'rejected'; readonly error: HpcError }
  | { readonly kind: 'never-ran' }
  /** sbatch ran from `since` on, by the cluster's clock, and only the queue knows what came of it. */
  | { readonly kind: 'unknown'; readonly since: number; readonly stderr: string };

/** A busy controller makes sbatch retry for two minutes. */
const SBATCH_TIMEOUT_MS = 150_000;

/** Runs sbatch at most once for a receipt, however often this command is sent. */
export function sbatch(receipt: string, submission: Submission): RemoteCommand<Outcome> {
  const argv = ['sbatch', ...submission.sbatchArgs, submission.script, ...submission.args];
  return {
    // SBATCH_WAIT would hold the answer back until the job has ended.
    ...script('once', onceScript, [receipt, submission.cwd, 'env', '-u', 'SBATCH_WAIT', ...argv]),
    label: quoteForShell(argv),
    timeoutMs: SBATCH_TIMEOUT_MS,
    parse: parseOutcome,
  };
}

/** What came of a submission. If it has not run by now, it never will. */
export function readReceipt(receipt: string): RemoteCommand<Outcome> {
  return { ...script('once', onceScript, [receipt, '/']), parse: parseOutcome };
}

export function discardReceipt(receipt: string): RemoteCommand<void> {
  return { argv: ['rm', '-rf', '--', receipt], parse: () => undefined };
}

function parseOutcome(output: Output): Outcome {
  const { command, stderr } = output;
  const [header = '', ...lines] = stdoutOf(output, {
    kind: 'submit-rejected',
    summary: "Can't write in your home folder on the cluster, so nothing was submitted.",
    nextStep: 'Check that your quota has room.',
  }).split('\n');
  const [state, time] = header.split(' ');
  if (state === 'never') return { kind: 'never-ran' };

  const jobId = parseJobId(lines, state === '0');
  if (jobId !== undefined) return { kind: 'submitted', jobId, warnings: stderr.trim() };
  if (/^sbatch: Job \d+ to start at/m.test(stderr)) {
    const nextStep = 'Remove --test-only to submit it.';
    const error = new HpcError('submit-rejected', 'sbatch only tested the job.', {
      command,
      stderr,
      nextStep,
    });
    return { kind: 'rejected', error };
  }
  // --quiet prints no id, a signal may come at any time, and a lost reply may have been a yes.
  const isUnclear =
    state === 'unknown' || state === '0' || (Number(state) > 128 && state !== '255');
  if (isUnclear || /Socket timed out|Zero Bytes were|receive failure/.test(stderr)) {
    return { kind: 'unknown', since: Number(time) * 1000, stderr };
  }
  const error = new HpcError('submit-rejected', 'sbatch refused the job.', {
    command,
    stderr: stderr || lines.join('\n'),
    nextStep: stderr.includes('Unable to contact slurm controller')
      ? 'Nothing was submitted. Try again when Slurm is back.'
      : 'Correct the script or its options, then submit again.',
  });
  return { kind: 'rejected', error };
}

/** A site's wrapper may print more around it, and a script may ask for --parsable. */
function parseJobId(lines: readonly string[], succeeded: boolean): string | undefined {
  const find = (pattern: RegExp): string | undefined =>
    lines.flatMap((line) => pattern.exec(line)?.[1] ?? []).at(-1);
  return find(/^Submitted batch job (\d+)/) ?? (succeeded ? find(/^(\d+)(;\S+)?$/) : undefined);
}
