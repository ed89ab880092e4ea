// Which jobs an action is about: the selected rows, or else those that the user picks.
import { cancelled, HpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { familiesOf, familyId, isInArray, rowsNamed, type Family } from '../../slurm/arrays';
import { isLive, type Job } from '../../slurm/job';
import type { Context } from '../shared/context';
import type { Dialogs } from '../shared/dialogs';
import type { Row } from '../shared/row';
import type { JobContext } from './context';
import { describeArray, describeJob } from './describe';
import type { Stream } from './logs/jobLog';
import { tasksOf } from './tasks';
import { nameOf } from './workflows';

const MAX_CHOICES = 1000;

/** A job, a whole array or one task. */
export interface Subject {
  /** As they were last seen. */
  readonly rows: readonly Job[];
  readonly isArray: boolean;
  /** Whether it is attached to. Only the Jobs view knows. */
  readonly hasAlias?: boolean;
}

export type Condition = (subject: Subject) => boolean;

export interface Target extends Subject {
  readonly cluster: Cluster;
  readonly id: string;
  readonly name: string;
}

export type Targets = readonly [Target, ...Target[]];

export interface TargetRequest {
  readonly title: string;
  readonly appliesTo?: Condition;
  readonly takesSeveral: boolean;
}

export function selectedTargets(
  { clusters, history }: Pick<Context, 'clusters'> & Pick<JobContext, 'history'>,
  selection: readonly (Row | undefined)[],
): Target[] {
  const selected = selection.flatMap((row) => {
    const ids = row?.job ? [row.job.id] : row?.jobIds;
    if (!ids || row?.cluster === undefined) return [];
    const cluster = clusters.get(row.cluster);
    return ids.map((id) => {
      const rows = rowsNamed(history.of(cluster).jobs, id);
      return {
        cluster,
        id,
        name: rows[0] ? nameOf(rows[0]) : (row.job?.name ?? ''),
        rows,
        isArray: !isInArray(id) && rows.some((one) => isInArray(one.id)),
      };
    });
  });
  // A task whose whole array is selected too would get everything twice.
  const keys = new Set(selected.map(({ cluster, id }) => `${id} ${cluster.config.name}`));
  return selected.filter(
    ({ cluster, id }) => !isInArray(id) || !keys.has(`${familyId(id)} ${cluster.config.name}`),
  );
}

/**
 * Throws if an id now stands for another job than the one that the user saw. Slurm uses ids again,
 * so a queue that was stale is read first.
 */
export async function checkSameJobs(cluster: Cluster, targets: readonly Target[]): Promise<void> {
  const { last, error, isOld } = cluster.shown.jobs;
  const isFresh = last && !error && !isOld && cluster.connection.state.status === 'connected';
  await cluster.connect();
  const queue = isFresh ? last.value : await cluster.jobs.refresh();
  const other = targets.find(({ id, rows }) => {
    const seen = new Set(rows.map(({ submitTime }) => submitTime));
    const now = rowsNamed(queue, id).filter(isLive);
    return rows[0] && now[0] && !now.some(({ submitTime }) => seen.has(submitTime));
  });
  if (!other) return;
  throw new HpcError('bad-input', `Job ${other.id} was submitted anew since the list was read.`, {
    nextStep: `Nothing was done on ${cluster.config.name}. Look at the job, and choose it again.`,
  });
}

/** Read afresh. Cancels the command, with a word to the user, if there is none. */
export async function allTargets(
  { history }: Pick<JobContext, 'history'>,
  cluster: Cluster,
  dialogs: Dialogs,
  appliesTo: Condition = () => true,
): Promise<(Target & { rows: Family })[]> {
  await cluster.connect();
  await cluster.jobs.refresh();
  await history.of(cluster).update();
  const targets = [...familiesOf(history.of(cluster).jobs)]
    .map(([id, rows]) => ({
      cluster,
      id,
      name: nameOf(rows[0]),
      rows,
      isArray: isInArray(rows[0].id),
    }))
    .filter(appliesTo);
  if (targets.length > 0) return targets;
  dialogs.notify('Information', `You have no such jobs on ${cluster.config.name}.`);
  throw cancelled();
}

export async function pickTargets(
  context: Pick<JobContext, 'history'>,
  cluster: Cluster,
  { title, appliesTo, takesSeveral }: TargetRequest,
  dialogs: Dialogs,
): Promise<Target[]> {
  const choices = (await allTargets(context, cluster, dialogs, appliesTo))
    .slice(0, MAX_CHOICES)
    .map((target) => ({
      label: `${target.id} ${target.name}`,
      description: target.isArray ? describeArray(target.rows) : describeJob(target.rows[0]),
      value: target,
    }));
  return takesSeveral
    ? dialogs.chooseSome(title, 'Which jobs?', choices)
    : [await dialogs.choose(title, 'Which job?', choices)];
}

/** Asks only where a job is known to write its errors to a file of their own. */
export async function pickStream({ id, rows }: Target, dialogs: Dialogs): Promise<Stream> {
  if (rows.every(({ errorPattern }) => errorPattern === undefined)) return 'stdout';
  return dialogs.choose<Stream>(`Open a Log of Job ${id}`, 'Which log?', [
    { label: 'Output', value: 'stdout' },
    { label: 'Errors', value: 'stderr' },
  ]);
}

/** The id of the job or task whose log is wanted. */
export async function pickTask({ id, rows, isArray }: Target, dialogs: Dialogs): Promise<string> {
  if (!isArray) return id;
  const tasks = tasksOf(rows);
  const choices = tasks
    .slice(0, MAX_CHOICES)
    .map((task) => ({ label: task.id, description: describeJob(task), value: task.id }));
  const rest = tasks.length > MAX_CHOICES ? ' The Jobs view has those that are not here.' : '';
  return dialogs.choose(`Open a Log of Array ${id}`, `Which task?${rest}`, choices);
}
