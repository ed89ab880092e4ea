// Which runs of a chain have to start, and which an earlier launch stands for.
import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../../base/lists';
import { remembering } from '../../base/memo';
import type { Cluster } from '../../cluster/cluster';
import { HPC_TOML } from '../../languages/hpcToml/schema';
import { listTasks, needsWidening } from '../../slurm/arrayOption';
import { plainId } from '../../slurm/clusterIds';
import { GONE, isPending, type Job } from '../../slurm/job';
import type { NamedRun } from '../jobs/records';
import { familyOf } from '../jobs/resubmit/arrayTasks';
import { withoutOptions } from '../jobs/submitLine';
import type { RunContext } from '../runs/context';
import { codeNow } from '../runs/operations';
import type { Progress } from '../shared/dialogs';
import { findChangedCode, textOf } from './changedCode';
import { lookAtData, type Findings, type Subject } from './data/look';
import type { Definition } from './definition';
import { isOnItsWay, tasksOfLaunch, type Launch, type Task } from './launches';
import { readLeftovers, type Leftovers } from './leftovers';
import type { RunQuestions } from './questions';
import { isNeededIn, type RunsFile } from './runsFile';
import { GLANCE_SECONDS, hasWritten, liveUsersOf, overwriter, spansOf } from './sharedWrites';

/** They say when and where a job runs, and not what it works out. */
const SCHEDULING =
  `account begin comment deadline error exclude hold job-name mail-type mail-user mem
  mem-per-cpu mem-per-gpu nice nodelist open-mode output partition qos requeue reservation signal
  time time-min`.split(/\s+/);

/** As good as no limit, for a look that the user can cancel. */
const WHOLE_LOOK_SECONDS = 24 * 3600;

export interface Stage extends Definition {
  /** The launch that stands for it. With none, a new one starts. */
  readonly launch?: Launch;
  /** The tasks of that launch that have to run again, and the ids of those still to end. */
  readonly unfinished: readonly Task[];
  readonly awaited: readonly string[];
  /** Why its last launch does not stand for it, or does in spite of a change. */
  readonly change?: string;
  /** The live jobs that use what its new job would write again in a shared folder. */
  readonly readers: readonly string[];
}

export interface Situation extends Progress {
  readonly context: RunContext;
  readonly cluster: Cluster;
  readonly runsFile: RunsFile;
  /** The project's, the newest first. */
  readonly launches: readonly Launch[];
  /** Whether a stage that has succeeded is kept, whatever has changed. */
  readonly goesOn: boolean;
  readonly questions: Pick<RunQuestions, 'lookSeconds' | 'keepInDoubt'>;
}

/** Each of `chain` comes after those that it needs. The last is the one that was asked for. */
export async function planStages(
  situation: Situation,
  chain: readonly Definition[],
): Promise<Stage[]> {
  const stages: Stage[] = [];
  for (const definition of chain) {
    const before = stages.filter(({ run }) => definition.needs.includes(run.name));
    stages.push(await planStage(situation, definition, before, definition === chain.at(-1)));
  }
  return stages;
}

async function planStage(
  situation: Situation,
  definition: Definition,
  before: readonly Stage[],
  isAsked: boolean,
): Promise<Stage> {
  const { context, cluster, runsFile, launches, goesOn, questions, signal } = situation;
  const { name } = definition.run;
  const anew = { ...definition, unfinished: [], awaited: [], readers: [] };
  const isNeeded = isNeededIn(runsFile.content, name);
  // An older launch won't do, as the last one may have written over what that left in a shared folder.
  const own = launches.filter(({ namedRun }) => namedRun.name === name);
  const [last, ...older] = own;
  if (!last || (isAsked && !goesOn && !isNeeded)) return anew;

  await catchUp(context, cluster, last);
  const { jobs } = context.history.of(cluster);
  const tasks = tasksOfLaunch(last, jobs);
  const left = await cluster.run(readLeftovers(last, tasks), signal);
  const live = tasks.filter(isOnItsWay);
  const unfinished = tasks.filter((task) => !isOnItsWay(task) && !hasSucceeded(task, left));
  const obstacle = obstacleTo(last, tasks, before, unfinished, left, jobs);
  const known = obstacle ?? (await findChange(situation, definition, tasks));
  const isForced = isAsked && !goesOn;
  const isKept = goesOn && !isAsked && !unfinished[0] && !obstacle;

  const subject = { ...situation, content: runsFile.content, last, left };
  const olderTasks = older.flatMap((launch) => tasksOfLaunch(launch, jobs));
  situation.report?.(`Checking the data of ${name}`);
  const isOpen = !known && !isForced && !isKept;
  let data = await lookAtData(subject, isOpen ? questions.lookSeconds : GLANCE_SECONDS);
  const isWriter = hasWritten([...tasks, ...olderTasks], data.writes, left);
  const overwritten = isWriter && !live[0] ? overwriter(olderTasks, data.writes, left) : undefined;
  let isAgreed = false;
  if (isOpen && !overwritten) ({ data, isAgreed } = await settleDoubt(situation, subject, data));
  const change =
    known ?? data.change ?? overwritten ?? (isKept && data.isCut ? undefined : data.doubt);

  // One that is on its way may not have got to write yet.
  const mayWrite =
    isWriter || !data.hasAllWrites || (data.hasShared && [...live, ...olderTasks].some(isOnItsWay));
  const readersOf = (some: readonly Launch[]): string[] =>
    isNeeded && mayWrite ? liveUsersOf(some, launches, jobs) : [];
  if ((change && !isKept && !isAgreed) || isForced)
    return { ...anew, change: isAsked ? undefined : change, readers: readersOf(own) };
  const readers = unfinished[0] ? readersOf(older) : [];
  return { ...anew, launch: last, unfinished, awaited: idsToAwait(tasks, left), change, readers };
}

/** A stage whose data may have changed is kept only if the user agrees. */
async function settleDoubt(
  situation: Situation,
  subject: Subject,
  data: Findings,
): Promise<{ data: Findings; isAgreed: boolean }> {
  const { change, doubt, isCut } = data;
  if (change !== undefined || doubt === undefined) return { data, isAgreed: false };
  const { jobId, namedRun } = subject.last;
  const answer = await situation.questions.keepInDoubt({
    name: namedRun.name,
    jobId,
    doubt,
    isCut,
    mayRecur: data.suspects.length > 0,
  });
  if (answer === 'look')
    return settleDoubt(situation, subject, await lookAtData(subject, WHOLE_LOOK_SECONDS));
  if (answer !== 'run') await data.noteKept(answer === 'always');
  return { data, isAgreed: answer !== 'run' };
}

/** Accounting knows of the tasks that ended while the laptop was shut. */
async function catchUp(context: RunContext, cluster: Cluster, launch: Launch): Promise<void> {
  const tasks = tasksOfLaunch(launch, context.history.of(cluster).jobs);
  const unseen = tasks.filter(({ state }) => state === GONE).map(({ part }) => part.jobId);
  for (const id of new Set(unseen)) await familyOf(context, cluster, id);
}

/** With no word in its folder, its results have been purged or deleted. */
function hasSucceeded({ state, jobId }: Task, { statuses }: Leftovers): boolean {
  return ['COMPLETED', GONE].includes(state) && statuses.get(plainId(jobId)) === '0';
}

/** Why no part of a launch can be used, even if the user would put up with a change. */
function obstacleTo(
  { parts }: Launch,
  tasks: readonly Task[],
  before: readonly Stage[],
  unfinished: readonly Task[],
  { lost }: Leftovers,
  jobs: readonly Job[],
): string | undefined {
  if (unfinished.some(({ state }) => state === 'COMPLETED')) return 'its folder is gone';
  const awaited = parts.at(-1)?.namedRun.after ?? [];
  const newer = before.find(
    ({ launch, unfinished: [task] }) =>
      task ?? !launch?.parts.every(({ jobId }) => awaited.includes(jobId)),
  );
  if (newer) return `it needs a newer launch of ${newer.run.name}`;
  // A job that is requeued keeps its id.
  const began = Math.min(...spansOf(tasks).map(({ from }) => from));
  const isLater = ({ job }: Task): boolean =>
    job !== undefined && (isPending(job) ? Number.MAX_SAFE_INTEGER : (job.startTime ?? 0)) > began;
  const requeued = before.find(({ launch }) => launch && tasksOfLaunch(launch, jobs).some(isLater));
  if (requeued) return `${requeued.run.name} has been requeued`;
  if (lost !== undefined) return `its result ${lost} is gone`;
  // The tasks in between would be cancelled, and a later stage takes that for a failure.
  const lists = [...groupBy(unfinished, ({ part }) => part.origin.folder).values()].map((some) =>
    listTasks(
      some.flatMap(({ index }) => index ?? []),
      '',
    ),
  );
  return lists.some(needsWidening) ? 'too many of its points have failed' : undefined;
}

async function findChange(
  { context, cluster, runsFile, signal }: Situation,
  definition: Definition,
  tasks: readonly Task[],
): Promise<string | undefined> {
  const { versions } = context.projects;
  const compare = remembering(async (version: string) => {
    const before = await versions.load(version);
    const now = await codeNow(context, cluster, runsFile.file.folder, { items: before }, signal);
    const { content } = runsFile;
    return findChangedCode(versions, { before, now, text: textOf(definition.run), content });
  });
  const asked = essenceOf(definition.run, definition.sbatchArgs);
  for (const { namedRun, run } of new Set(tasks.map(({ part }) => part))) {
    if (!isDeepStrictEqual(essenceOf(namedRun, run.request.sbatchArgs), asked))
      return `its entry in ${HPC_TOML} has changed`;
    const path = await compare(run.version);
    if (path !== undefined) return `${path} has changed`;
  }
  return undefined;
}

function essenceOf(run: Omit<NamedRun, 'after'>, sbatchArgs: readonly string[]): unknown {
  const options = withoutOptions(sbatchArgs, [...SCHEDULING, 'dependency', 'kill-on-invalid-dep']);
  const { command, env, environment, sweep } = run;
  const essence = { command, env, environment, sweep, options: options.map(withoutThrottle) };
  // As a record holds it.
  return JSON.parse(JSON.stringify(essence));
}

function withoutThrottle(option: string): string {
  return option.replace(/^(--array=.*)%\d+$/, '$1');
}

/** A whole array, unless Slurm would hold a task against it that has failed and is run again. */
function idsToAwait(tasks: readonly Task[], left: Leftovers): string[] {
  const isClean = tasks.every(
    (task) => task.part === tasks[0]?.part && (isOnItsWay(task) || hasSucceeded(task, left)),
  );
  const ids = tasks.filter(isOnItsWay).map((task) => (isClean ? task.part.jobId : task.jobId));
  return [...new Set(ids)];
}
