import { HpcError } from '../base/errors';
import { script, stdoutOf, type Output, type RemoteCommand } from '../remote/command';
import { joinScripts } from '../remote/joinScripts';
import { quoteForShell } from '../remote/quote';
import { widened } from './arrayOption';
import { clusterOption, plainId, slurmClusterOf } from './clusterIds';
import defaults from './defaults.sh';
import makeFolders from './jobFolders.sh';
import { once, parseReceipt } from './once';
import { isControllerDown, slurmError, withDefaults } from './query';
import testOnlySource from './testOnly.sh';
import { parseTime } from './time';

const jobFoldersScript = joinScripts(makeFolders, { 'defaults.sh': defaults });
const testOnlyScript = joinScripts(testOnlySource, { 'defaults.sh': defaults });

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
  | {
      readonly kind: 'submitted';
      readonly jobId: string;
      readonly warnings: string;
      readonly clusterName?: string;
      /** When sbatch started, by the cluster's clock. */
      readonly sentAt?: number;
    }
  | { readonly kind: 'rejected'; readonly error: HpcError }
  | { readonly kind: 'never-ran' }
  /** sbatch started at `since`, by the cluster's clock, and only the queue can tell more. */
  | {
      readonly kind: 'running' | 'unknown';
      readonly since: number;
      readonly stderr: string;
      /** What it comes to if the queue has no such job. */
      readonly refusal?: HpcError;
      /** The numbers that stood alone among a wrapper's words. One may be the job's id. */
      readonly numbers?: readonly string[];
    };

/** A busy controller makes sbatch retry for two minutes. */
const SBATCH_TIMEOUT_MS = 150_000;

const MOVE_NODE_NAME = "Move %N from the folder's name to the file's, in --output and --error.";
const CORRECT_IT = 'Correct the script or its options, then submit again.';

/** Runs sbatch at most once for a receipt, however often this command is sent. */
export function sbatch(receipt: string, submission: Submission): RemoteCommand<Outcome> {
  const { cwd, sbatchArgs, args, jobFolders } = submission;
  const hold = jobFolders ? ['--hold'] : [];
  const array = jobFolders?.array;
  const options = sbatchArgs.map((word) =>
    array && word === `--array=${array}` ? `--array=${widened(array).array}` : word,
  );
  const argv = ['sbatch', ...hold, ...options, submission.script, ...args];
  // SBATCH_WAIT would hold the answer back until the job has ended. A job that may be an array has
  // the login's among its options.
  const command = ['env', '-u', 'SBATCH_WAIT', '-u', 'SBATCH_ARRAY_INX', ...argv];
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
  const answer = ['echo', plainId(jobId), ...clusterOption(slurmClusterOf(jobId))];
  return {
    // As one of our own calls, it is led to the job's cluster.
    ...withDefaults({ argv: withFolders(folders, answer) }),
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
    summary: "Can't tell yet whether Slurm took the job.",
    nextStep: 'Try again in a minute.',
  });
  const { state, since, lines } = parseReceipt(printed);
  const reject = (summary: string, nextStep: string): Outcome & { kind: 'rejected' } => ({
    kind: 'rejected',
    error: refusal(summary, nextStep, { command, stderr, stdout: lines.join('\n') }),
  });

  if (state === 'never') return { kind: 'never-ran' };
  if (state === 'running' || state === 'unknown') return { kind: state, since, stderr };
  if (state === 'unwritable') {
    const summary = "Can't write in your home folder on the cluster, so nothing was submitted.";
    return reject(summary, 'Check that your quota has room.');
  }
  const [, jobId, clusterName] = findAnswer(lines, state === '0') ?? [];
  if (jobId !== undefined) {
    const submitted = { kind: 'submitted', jobId, warnings: stderr.trim(), sentAt: since } as const;
    return clusterName === undefined ? submitted : { ...submitted, clusterName };
  }
  if (/^sbatch: Job \d+ to start at/m.test(stderr)) {
    return reject('sbatch only tested the job.', 'Remove --test-only to submit it.');
  }
  const most = /^job-folders: (more than \d+)$/m.exec(stderr)?.[1];
  if (most !== undefined) {
    return reject(
      `The job's logs need ${most} new folders, since it may start on any node.`,
      MOVE_NODE_NAME,
    );
  }
  if (stderr.includes('job-folders: no list of nodes')) {
    return reject(
      "The job's logs need a folder for each node, and Slurm does not list its nodes.",
      MOVE_NODE_NAME,
    );
  }
  // A script's --quiet prints no id, and neither does a site's wrapper that refuses with status 0.
  if (state === '0') {
    const { error } = reject('sbatch queued no job.', CORRECT_IT);
    const numbers = lines.filter((line) => /^\d+$/.test(line));
    return { kind: 'unknown', since, stderr: error.stderr ?? '', refusal: error, numbers };
  }
  // A signal may come at any time, and a lost reply may have been a yes.
  const wasKilled = Number(state) > 128 && state !== '255';
  if (wasKilled || /Socket timed out|Zero Bytes were|receive failure/.test(stderr))
    return { kind: 'unknown', since, stderr };
  return stderr.includes('Unable to contact slurm controller')
    ? reject("Slurm's controller is not answering.", 'Nothing was submitted. Try again later.')
    : reject('sbatch refused the job.', CORRECT_IT);
}

/** A site's wrapper may give its reason on either stream. */
function refusal(
  summary: string,
  nextStep: string,
  { command, stdout, stderr }: Record<'command' | 'stdout' | 'stderr', string>,
): HpcError {
  const said = [stdout.trim(), stderr.trim()].filter(Boolean).join('\n');
  return new HpcError('submit-rejected', summary, { command, nextStep, stderr: said });
}

/** The id and the cluster. A site's wrapper may print more, and a script may ask for --parsable. */
function findAnswer(lines: readonly string[], succeeded: boolean): RegExpExecArray | undefined {
  const find = (pattern: RegExp): RegExpExecArray | undefined =>
    lines.map((line) => pattern.exec(line)).findLast((match) => match !== null);
  // Among other lines, a bare number may be anything, such as the id of a job to cancel first.
  const parsable =
    lines.filter(Boolean).length === 1 ? /^([1-9]\d*)(?:;([\w.-]+))?$/ : /^(\d+);([\w.-]+)$/;
  return (
    find(/^Submitted batch job (\d+)(?: on cluster ([\w.-]+))?/) ??
    (succeeded ? find(parsable) : undefined)
  );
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
    // It stands for the user's job, so it gets their variables.
    ...script('test-only', testOnlyScript, sbatchArgs),
    label: 'sbatch --test-only',
    stdin: content,
    parse(output) {
      if (isControllerDown(output)) throw slurmError(output, 'sbatch failed.');
      if (/^Submitted batch job/m.test(output.stdout.toString())) {
        throw new HpcError(
          'unsupported',
          "This site's sbatch can't test a job without queueing it.",
          {
            stderr: output.stderr,
            nextStep:
              'We asked Slurm to cancel the job that it queued. Submit to see what it says.',
          },
        );
      }
      if (
        output.exitCode !== 0 ||
        (!/Job \d+ to start at/.test(output.stderr) && output.stdout[0])
      ) {
        const said = { ...output, stdout: output.stdout.toString() };
        throw refusal(
          'sbatch would refuse this job.',
          'Correct the script, then check again.',
          said,
        );
      }
      const said = output.stderr.replace(/^sbatch: /gm, '');
      const [estimate = '', time = ''] = /^Job \d+ to start at (\S+) ?/m.exec(said) ?? [];
      return { startsAt: parseTime(time), details: said.replace(estimate, '').trim() };
    },
  };
}
