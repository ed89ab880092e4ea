// Running a job again that has no recorded version, from what Slurm and our older records tell.
import { posix } from 'node:path';
import { HpcError } from '../../../base/errors';
import { fingerprint } from '../../../base/text';
import type { Cluster } from '../../../cluster/cluster';
import { directiveWords, optionValue } from '../../../languages/sbatch/directives';
import { withoutWait } from '../../../languages/sbatch/withoutWait';
import { toRecords } from '../../../remote/rawText';
import { checkFolder } from '../../../remote/remoteFiles';
import { isInArray } from '../../../slurm/arrays';
import { leaderId } from '../../../slurm/components';
import type { Variables } from '../../../slurm/jobRequest';
import type { RunContext } from '../../runs/context';
import { isShellScript } from '../../runs/project/content';
import { pathWithin } from '../../runs/project/paths';
import { inOurFolder, inOurFolders } from '../../shared/remoteFolder';
import { withLogFolders } from '../../submit/jobFolders';
import { launcher, withFirst } from '../../submit/launcher';
import { storeScript } from '../../submit/storeScript';
import type { SubmitOptions } from '../../submit/submit';
import type { Prepared, Submitted } from '../../submit/submitter';
import { writeSecrets } from '../../submit/tokens';
import { findWithLogs } from '../logs/locate';
import { commandInQueue, commandLineOf, keptScript, readRemoteScript, recordOf } from '../origins';
import { withoutOptions, wrappingScript } from '../submitLine';
import { arrayLike, familyOf, rerunCommandIn, tasksToRerun } from './arrayTasks';
import { changedFiles, sharedPaths, type FirstRun } from './changedFiles';
import { recoverRequest, type Recovered } from './terminalJob';

/** These were about the moment of the first submission. */
export const SPENT_OPTIONS = ['begin', 'deadline', 'dependency', 'hold', 'quiet', 'wait'];
/** These were about the first job, or about the login that submitted it. */
const SPENT_VARIABLES = /^(SLURM_JOB_DEPENDENCY$|SSH_|KRB5CCNAME$|XDG_(RUNTIME_DIR|SESSION_ID)$)/;

export interface Difference {
  readonly text: string;
  /** Then it doesn't matter to a user who asks for today's code. */
  readonly isAboutCode: boolean;
}

/** A submission that the user can look at before it is sent. */
export interface Plan extends Prepared {
  readonly cluster: Cluster;
  /** Of the job that is to run again. */
  readonly id: string;
  readonly content: string;
  /** Set where `script` doesn't hold `content`, so that it has to be written first. */
  readonly isRestored: boolean;
  /** For some tasks of an array: what must run before the script's first command. */
  readonly command?: string;
  /** The first run's. They may hold secrets, and must be neither shown nor recorded. */
  readonly variables?: Variables;
  /** What is known or likely to differ from the first run. */
  readonly differences: readonly Difference[];
  /** General remarks. */
  readonly cautions: readonly string[];
}

/**
 * `id` names a job, a whole array or one task. With `current` code, the script's file on the
 * cluster beats Slurm's copy of it.
 */
export async function planResubmit(
  context: RunContext,
  cluster: Cluster,
  id: string,
  tasks: 'all' | 'failed',
  code: 'same' | 'current' = 'same',
): Promise<Plan> {
  const account = await cluster.connect();
  const job = await findWithLogs(context, cluster, leaderId(id));
  const { submission, origin } = (await recordOf(context, cluster, job)) ?? {};
  const whole = await commandLineOf(context, cluster, job);
  const line = { ...(whole ?? (await commandInQueue(cluster, job))), isWhole: whole !== undefined };
  const [file, copy] = await Promise.all([
    readRemoteScript(cluster, line.script),
    keptScript(cluster, job),
  ]);
  const kept = copy ?? (line.wrap && wrappingScript(line.wrap.command));
  const first = kept ?? file;
  if (first === undefined) {
    throw new HpcError('bad-input', `The script of job ${id} is gone, and Slurm has no copy.`, {
      nextStep: 'Submit the script itself.',
    });
  }
  const content = code === 'current' ? (file ?? first) : first;
  const isRestored = content !== file;
  const request: Recovered = submission
    ? { ...submission, differences: [], cautions: [] }
    : await recoverRequest(cluster, job, line, first);
  await cluster.run(checkFolder(request.cwd));

  const family = isInArray(job.id) ? await familyOf(context, cluster, job.id) : [];
  const words = [...directiveWords(first), ...request.sbatchArgs];
  const written = line.isWhole ? optionValue(words, 'array') : undefined;
  const array = family.length > 0 ? (written ?? arrayLike(family, words)) : undefined;
  const some = await tasksToRerun(context, cluster, id, tasks, array);
  const added = [
    ...(some?.sbatchArgs ?? (array === written ? [] : [`--array=${array ?? ''}`])),
    ...(submission ? [] : [`--chdir=${job.workDir}`]),
    ...(job.name && job.name !== nameGivenBy(words, line.script) ? [`--job-name=${job.name}`] : []),
  ];

  const run: FirstRun = {
    rows: [job, ...family],
    code: [first, ...request.args].join('\n'),
    file: kept === undefined ? line.script : undefined,
    unusedFile: kept === undefined ? undefined : line.script,
    origin,
  };
  const changed = await changedFiles(context, cluster, run);
  const shared = await sharedPaths(context, cluster, run);
  const isOurCopy = inOurFolders(account, 'scripts').some(
    (ours) => pathWithin(ours, line.script ?? '/') !== undefined,
  );
  const lacksToday = code === 'current' && !origin && !line.wrap && (isOurCopy || !file);
  const others = [
    ...request.differences,
    lacksToday && "The script's own file was not found, so the first run's script is used.",
    isRestored &&
      /scontrol show job[^\n]*Command/.test(content) &&
      'The script asks Slurm for its own path, and will get that of a copy.',
    isRestored &&
      content.includes('\uFFFD') &&
      'The script is not UTF-8, so some of its characters will change.',
    shared.results.length > 0 &&
      `Its own folder shares ${shared.results.join(', ')} with other jobs, whose results it may read or overwrite.`,
  ];
  return {
    cluster,
    id,
    content,
    isRestored,
    // A rerun's own tasks are not those of the first array.
    command: rerunCommandIn(first) ?? some?.command,
    variables: request.variables,
    differences: [
      ...(changed === undefined ? [] : [{ text: changed, isAboutCode: true }]),
      ...others.flatMap((text) => (text ? { text, isAboutCode: false } : [])),
    ],
    cautions: [
      isRestored && !line.wrap && "This uses Slurm's copy of the script.",
      ...request.cautions,
      shared.others.length > 0 &&
        `Its own folder shares ${shared.others.join(', ')} with the project's folder.`,
      some?.caution,
    ].filter((caution) => typeof caution === 'string'),
    script: line.script ?? 'script',
    cwd: request.cwd,
    sbatchArgs: withOptions(withoutOptions(request.sbatchArgs, SPENT_OPTIONS), added),
    args: request.args,
    origin,
  };
}

function nameGivenBy(words: readonly string[], script = ''): string {
  return optionValue(words, 'job-name') ?? posix.basename(script);
}

/** `added` are written as --name=value. They go to the first component of a heterogeneous job. */
function withOptions(words: readonly string[], added: readonly string[]): string[] {
  const names = added.map((word) => word.slice(2, word.indexOf('=')));
  const kept = withoutOptions(words, names);
  const end = kept.includes(':') ? kept.indexOf(':') : kept.length;
  return [...kept.slice(0, end), ...added, ...kept.slice(end)];
}

export function resubmit(context: RunContext, plan: Plan): Promise<Submitted> {
  const { cluster, content, cwd, args } = plan;
  return context.submitter.submit(cluster, {
    key: fingerprint('again', content, cwd, plan.sbatchArgs, args),
    async prepare() {
      const script = await placeScript(plan);
      const sbatchArgs = withOptions(plan.sbatchArgs, await placeVariables(plan));
      const origin = await originNow(context, plan);
      const submission = { script, cwd, sbatchArgs, args };
      return { ...(await withLogFolders(context, cluster, content, submission)), origin };
    },
  });
}

/** The path that sbatch gets. */
async function placeScript(plan: Plan): Promise<string> {
  const { cluster, content, command } = plan;
  const bytes = Buffer.from(content);
  const waits = !withoutWait(bytes).equals(bytes);
  const store = (script: Buffer): Promise<string> =>
    storeScript(cluster, posix.basename(plan.script), withoutWait(script));
  if (command === undefined || content.includes(command)) {
    return plan.isRestored || waits ? store(bytes) : plan.script;
  }
  if (isShellScript(bytes)) return store(withFirst(bytes, command));
  const launch = { path: await store(bytes), text: content };
  return store(withFirst(launcher(cluster.site, launch), command));
}

/** The option that gives the job the first run's variables, if those are known. */
async function placeVariables({ cluster, variables }: Plan): Promise<string[]> {
  if (!variables) return [];
  const entries = [...variables]
    .filter(([name]) => !SPENT_VARIABLES.test(name))
    .map((pair) => pair.join('='));
  const file = inOurFolder(await cluster.connect(), 'variables', fingerprint(entries));
  await cluster.run(writeSecrets(file, toRecords(entries)));
  return [`--export-file=${file}`];
}

/** For submitting the user's own file as it is now. */
export function optionsOf({
  sbatchArgs,
  args,
  cwd,
  origin,
}: Plan): Pick<SubmitOptions, 'sbatchArgs' | 'args' | 'cwd'> {
  // The job may have run in a frozen copy, which the new one must not.
  const way = origin && pathWithin(origin.folder, cwd);
  return {
    sbatchArgs,
    args,
    cwd: way === '' ? '.' : (way ?? cwd),
  };
}

/** A project's folder has moved on with each later submission, and a frozen copy has not. */
async function originNow(
  { jobRecords }: RunContext,
  { cluster, origin }: Plan,
): Promise<Plan['origin']> {
  const records = await jobRecords.of(cluster);
  const latest = records.findLast((record) => record.origin?.folder === origin?.folder)?.origin;
  return origin && { ...origin, commit: latest?.commit, isDirty: latest?.isDirty };
}
