import { HpcError } from '../base/errors';
import { commandError, script, stdoutOf, type Output, type RemoteCommand } from '../remote/command';
import { quoteForShell } from '../remote/quote';
import { widened } from './arrayOption';
import jobFoldersScript from './jobFolders.sh';
import { once, parseReceipt } from './once';
import { slurmRequest } from './query';
import { parseTime } from './time';

/** What can be prepared only once a job has its id. The job is held until that is done. */
export interface JobFolders {
  /** Absolute, with the letters that jobFolders.sh fills in. */
  readonly patterns: readonly string[];
  readonly array?: string;
  readonly partition?: string;
  /** Whether the user asked for a held job. */
  readonly staysHeld: boolean;
}

export interface Submission {
  /** An absolute path on the cluster. */
  readonly script: string;
  readonly cwd: string;
  readonly sbatchArgs: readonly string[];
  readonly args: readonly string[];
  readonly jobFolders?: JobFolders;
}

export type Outcome =
  | { readonly kind: 'submitted'; readonly jobId: string; readonly warnings: string }
  | { readonly kind: 'rejected'; readonly error: HpcError }
  | { readonly kind: 'never-ran' }
  /** sbatch started at `since`, by the cluster's clock, and only the queue can tell more. */
  | { readonly kind: 'running' | 'unknown'; readonly since: number; readonly stderr: string };

/** A busy controller makes sbatch retry for two minutes. */
const SBATCH_TIMEOUT_MS = 150_000;

/** Runs sbatch at most once for a receipt, however often this command is sent. */
export function sbatch(receipt: string, submission: Submission): RemoteCommand<Outcome> {
  const { cwd, sbatchArgs, args, jobFolders } = submission;
  const hold = jobFolders ? ['--hold'] : [];
  const array = jobFolders?.array;
  const options = sbatchArgs.map((word) =>
    array && word === `--array=${array}` ? `--array=${widened(array).array}` : word,
  );
  const argv = ['sbatch', ...hold, ...options, submission.script, ...args];
  // SBATCH_WAIT would hold the answer back until the job has ended.
  const command = ['env', '-u', 'SBATCH_WAIT', ...argv];
  return {
    ...once(receipt, withFolders(jobFolders, command), cwd),
    label: quoteForShell(argv),
    timeoutMs: SBATCH_TIMEOUT_MS,
    parse: parseOutcome,
  };
}

function withFolders(folders: JobFolders | undefined, command: string[]): readonly string[] {
  if (!folders) return command;
  const { staysHeld, patterns, partition = '' } = folders;
  const { array, surplus } = widened(folders.array ?? '');
  const job = [staysHeld ? '' : 'release', array, partition];
  const args = [...job, ...patterns, '--', ...surplus, '--', ...command];
  return script('job-folders', jobFoldersScript, args).argv;
}

/** Does for a job whose id sbatch never told what `sbatch` would have. Returns any warnings. */
export function finishFolders(folders: JobFolders, jobId: string): RemoteCommand<string> {
  return {
    argv: withFolders(folders, ['echo', jobId]),
    label: `job-folders ${jobId}`,
    timeoutMs: SBATCH_TIMEOUT_MS,
    parse: ({ stderr }) => stderr.trim(),
  };
}

/** What came of a submission. If it has not run by now, it never will. */
export function readReceipt(receipt: string): RemoteCommand<Outcome> {
  return { ...once(receipt), parse: parseOutcome };
}

export function discardReceipt(receipt: string): RemoteCommand<void> {
  return { argv: ['rm', '-rf', '--', receipt], parse: () => undefined };
}

function parseOutcome(output: Output): Outcome {
  const { command, stderr } = output;
  const printed = stdoutOf(output, {
    summary: "The submission's receipt can't be read.",
    nextStep: 'Try again in a minute.',
  });
  const { state, since, lines } = parseReceipt(printed);
  const reject = (summary: string, nextStep: string): Outcome => {
    const details = { command, nextStep, stderr: stderr || lines.join('\n') };
    return { kind: 'rejected', error: new HpcError('submit-rejected', summary, details) };
  };

  if (state === 'never') return { kind: 'never-ran' };
  if (state === 'running' || state === 'unknown') return { kind: state, since, stderr };
  if (state === 'unwritable') {
    const summary = "Can't write in your home folder on the cluster, so nothing was submitted.";
    return reject(summary, 'Check that your quota has room.');
  }
  const jobId = parseJobId(lines, state === '0');
  if (jobId !== undefined) return { kind: 'submitted', jobId, warnings: stderr.trim() };
  if (/^sbatch: Job \d+ to start at/m.test(stderr)) {
    return reject('sbatch only tested the job.', 'Remove --test-only to submit it.');
  }
  const most = /^job-folders: (more than \d+)$/m.exec(stderr)?.[1];
  if (most !== undefined) {
    return reject(
      `The job's logs need ${most} new folders, since it may start on any node.`,
      "Move %N from the folder's name to the file's, in --output and --error.",
    );
  }
  // --quiet prints no id, a signal may come at any time, and a lost reply may have been a yes.
  const wasKilled = Number(state) > 128 && state !== '255';
  if (
    state === '0' ||
    wasKilled ||
    /Socket timed out|Zero Bytes were|receive failure/.test(stderr)
  ) {
    return { kind: 'unknown', since, stderr };
  }
  return stderr.includes('Unable to contact slurm controller')
    ? reject("Slurm's controller is not answering.", 'Nothing was submitted. Try again later.')
    : reject('sbatch refused the job.', 'Correct the script or its options, then submit again.');
}

/** A site's wrapper may print more around it, and a script may ask for --parsable. */
function parseJobId(lines: readonly string[], succeeded: boolean): string | undefined {
  const find = (pattern: RegExp): string | undefined =>
    lines.flatMap((line) => pattern.exec(line)?.[1] ?? []).at(-1);
  return find(/^Submitted batch job (\d+)/) ?? (succeeded ? find(/^(\d+)(;\S+)?$/) : undefined);
}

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
