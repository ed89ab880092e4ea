// Which launches write in a shared folder, and which jobs use what they wrote there.
import type { Cluster } from '../../cluster/cluster';
import { GONE, isPending, nameJobs, type Job } from '../../slurm/job';
import { during, type Range } from '../runs/activity';
import type { RunContext } from '../runs/context';
import { sharedOf } from '../runs/shared';
import { readChanges } from './data/changes';
import {
  isOnItsWay,
  launchesAmong,
  launchWith,
  tasksOfLaunch,
  type Launch,
  type Task,
} from './launches';
import { readLeftovers, type Leftovers } from './leftovers';
import { isSameRun } from './results/progress';

/** For a look at the data that only has to tell whether a run writes there. */
export const GLANCE_SECONDS = 3;

/** The live jobs of later stages, under which a rerun of this job would change shared files. */
export async function findReaders(
  { projects: { versions }, history, jobRecords }: RunContext,
  cluster: Cluster,
  id: string,
): Promise<string[]> {
  const launches = launchesAmong(await jobRecords.of(cluster));
  const launch = launchWith(launches, id);
  if (!launch) return [];
  await history.of(cluster).update();
  const { jobs } = history.of(cluster);
  const own = launches.filter((one) => isSameRun(one, launch));
  const ownIds = own.flatMap(({ parts }) => parts.map(({ jobId }) => jobId));
  const readers = liveUsersOf(own, launches, jobs).filter((id) => !ownIds.includes(id));
  const shared = readers[0]
    ? await sharedOf(versions, await versions.load(launch.run.version))
    : [];
  if (shared.length === 0) return [];
  const tasks = own.flatMap((one) => tasksOfLaunch(one, jobs));
  const since = (own.at(-1) ?? launch).run.placedAt;
  await cluster.connect();
  const left = await cluster.run(readLeftovers(launch, tasks));
  const edges = [left.endedAt, ...edgesOf(spansOf(tasks))];
  const look = { inputs: shared, since, seconds: GLANCE_SECONDS, edges };
  const { changes, cut } = await cluster.run(readChanges(launch, look));
  const writes = changes.map(({ time }) => time);
  return cut.length > 0 || hasWritten(tasks, writes, left) ? readers : [];
}

export function aboutReaders(jobIds: readonly string[]): string {
  return `It writes in a shared folder, whose files may change under ${nameJobs(jobIds)}. Run, in the Runs view, can wait for that.`;
}

/** Whether any of these times of writing may be that of one of the tasks. */
export function hasWritten(
  tasks: readonly Task[],
  writes: readonly number[],
  left: Leftovers,
): boolean {
  const wasInTask = during(spansOf(tasks));
  const isUnseen = tasks.some(({ state }) => state === GONE);
  return writes.some((time) => wasInTask(time) || (isUnseen && time <= left.endedAt));
}

/** An older launch that is resubmitted or requeued puts its own files back in a shared folder. */
export function overwriter(
  older: readonly Task[],
  writes: readonly number[],
  { endedAt }: Leftovers,
): string | undefined {
  const task = older.find((one) => {
    const spans = spansOf([one]).filter(({ from }) => from + 1000 > endedAt);
    return (one.job && isPending(one.job)) === true || writes.some(during(spans));
  });
  return task && `job ${task.part.jobId} of an older launch writes its shared files again`;
}

/** Slurm tells times to the second. A job that ended unseen has no span, as that would never end. */
export function spansOf(tasks: readonly Task[]): Range[] {
  return tasks.flatMap(({ job }) =>
    job?.startTime && job.nodes[0] && job.state !== GONE
      ? { from: job.startTime, to: job.endTime && job.endTime + 1000 }
      : [],
  );
}

export function edgesOf(spans: readonly Range[]): number[] {
  return spans.flatMap(({ from, to = Infinity }) => [from, to]);
}

/** The live jobs of some launches, and of all that started from their results. */
export function liveUsersOf(
  own: readonly Launch[],
  launches: readonly Launch[],
  jobs: readonly Job[],
): string[] {
  const ids = own
    .concat(launches.filter(({ run }) => own.some(({ jobId }) => run.after?.includes(jobId))))
    .flatMap((launch) => tasksOfLaunch(launch, jobs).filter(isOnItsWay))
    .map(({ part }) => part.jobId);
  return [...new Set(ids)];
}
