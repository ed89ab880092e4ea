// A launch is one start of one of hpc.toml's runs, with the jobs that ran parts of it again.
// All of it follows from the jobs' records and from what Slurm has told, so nothing is asked here.
import { pointsOf, type Point } from '../../languages/hpcToml/sweep';
import { optionValue } from '../../languages/sbatch/directives';
import { indexesIn } from '../../slurm/arrayOption';
import { familiesOf, familyId, taskIndexes, taskOf, tasksId } from '../../slurm/arrays';
import { GONE, isLive, type Job } from '../../slurm/job';
import type { JobRecord, NamedRun, Origin, Run } from '../jobs/records';
import { pointFolder, pointsFolder } from '../runs/project/paths';

/** A job of a named run. */
export interface Part {
  readonly jobId: string;
  readonly record: JobRecord;
  readonly origin: Origin;
  readonly run: Run;
  readonly namedRun: NamedRun;
}

export interface Launch extends Part {
  /** The first of them gives the launch its id and its other facts. */
  readonly parts: readonly Part[];
}

/** A point of a sweep, a task of a run that is an array of its own, or else the whole job. */
export interface Task {
  readonly index: number | undefined;
  readonly parameters: Point;
  /** Of its last run, as in `12_3`. */
  readonly jobId: string;
  readonly part: Part;
  readonly folder: string;
  /** Absent once Slurm and our history have forgotten it. */
  readonly job: Job | undefined;
  readonly state: string;
}

/** The newest first. A rerun that starts afresh in a new folder is a launch of its own. */
export function launchesAmong(records: readonly JobRecord[]): Launch[] {
  const launches: (Launch & { parts: Part[] })[] = [];
  const partsByJob = new Map<string, Part[]>();
  for (const record of records) {
    const { jobId, origin } = record;
    const run = origin?.run;
    const namedRun = run?.request.namedRun;
    if (!origin || !run || !namedRun) continue;
    const part = { jobId, record, origin, run, namedRun };
    const earlier = partsByJob.get(run.repeats?.at(-1) ?? '');
    const goesOn = earlier?.some((one) => run.tasks ?? one.origin.folder === origin.folder);
    const parts = earlier && goesOn ? earlier : [];
    if (parts.push(part) === 1) launches.push({ ...part, parts });
    partsByJob.set(jobId, parts);
  }
  return launches.reverse();
}

/** `id` may be that of any of its jobs or tasks. */
export function launchWith(launches: readonly Launch[], id: string): Launch | undefined {
  const jobId = familyId(id);
  return launches.find(({ parts }) => parts.some((part) => part.jobId === jobId));
}

const pointsByRun = new WeakMap<NamedRun, readonly Point[]>();

function pointsOfRun(run: NamedRun): readonly Point[] {
  const points = pointsByRun.get(run) ?? pointsOf(run.sweep ?? []);
  pointsByRun.set(run, points);
  return points;
}

/** In the order of their indexes. `jobs` are those of the cluster's history. */
export function tasksOfLaunch({ parts, namedRun }: Launch, jobs: readonly Job[]): Task[] {
  const points = pointsOfRun(namedRun);
  const tasks = new Map<number | undefined, Task>();
  for (const part of parts) {
    const rows = familiesOf(jobs).get(part.jobId) ?? [];
    const byIndex = rowsByIndex(rows);
    const array = optionValue(part.run.tasks?.sbatchArgs ?? part.run.request.sbatchArgs, 'array');
    for (const index of array === undefined ? [undefined] : indexesIn(array)) {
      const jobId = index === undefined ? part.jobId : tasksId(part.jobId, String(index));
      const job = index === undefined ? rows[0] : byIndex.get(index);
      const folder = pointFolder(part.origin.folder, part.namedRun, jobId);
      const parameters = points[index ?? -1] ?? {};
      tasks.set(index, { index, parameters, jobId, part, folder, job, state: job?.state ?? GONE });
    }
  }
  return [...tasks.values()].sort((a, b) => (a.index ?? 0) - (b.index ?? 0));
}

/** A task's own row knows more than a range that it was in. */
function rowsByIndex(rows: readonly Job[]): Map<number, Job> {
  const byIndex = new Map<number, Job>();
  for (const row of rows) {
    for (const index of taskIndexes(row.id)) {
      const task = taskOf(row, index);
      if (task === row || !byIndex.has(index)) byIndex.set(index, task);
    }
  }
  return byIndex;
}

/** The points, as paths from a job's own folder, whose last try was in another folder. */
export function pointsElsewhere(launches: readonly Launch[], jobId: string): string[] {
  const launch = launchWith(launches, jobId);
  if (!launch?.namedRun.sweep) return [];
  const folder = launch.parts.find((part) => part.jobId === jobId)?.origin.folder;
  return tasksOfLaunch(launch, [])
    .filter(({ part }) => part.origin.folder !== folder)
    .map(({ index = 0 }) => `${pointsFolder(launch.namedRun.name)}/${index}`);
}

export function isOnItsWay({ job }: Task): boolean {
  return job !== undefined && isLive(job);
}

/** Whether it is known to have ended in any other way than success. */
export function hasStopped(task: Task): boolean {
  return !isOnItsWay(task) && task.state !== 'COMPLETED' && task.state !== GONE;
}

/** The launches that this one waits or waited for, with none between them. */
export function launchesBefore(launch: Launch, all: readonly Launch[]): Launch[] {
  return [...new Set(launch.namedRun.after.flatMap((id) => launchWith(all, id) ?? []))];
}

/** The launches whose failure or cancellation kept this one from starting. Empty if none did. */
export function blockersOf(launch: Launch, all: readonly Launch[], jobs: readonly Job[]): Launch[] {
  const hasRun = ({ job, state }: Task): boolean =>
    !['CANCELLED', 'PENDING', GONE].includes(state) || Boolean(job?.nodes[0] ?? job?.secondsUsed);
  if (launch.namedRun.after.length === 0 || tasksOfLaunch(launch, jobs).some(hasRun)) return [];
  const blockers = launchesBefore(launch, all).flatMap((before) => {
    // What was run again later did not release it.
    const parts = before.parts.filter(({ jobId }) => launch.namedRun.after.includes(jobId));
    if (!tasksOfLaunch({ ...before, parts }, jobs).some(hasStopped)) return [];
    const earlier = blockersOf({ ...before, parts }, all, jobs);
    return earlier[0] ? earlier : before;
  });
  return [...new Set(blockers)];
}

/** The launches that this one has kept from starting, the newest first. */
export function blockedBy(launch: Launch, all: readonly Launch[], jobs: readonly Job[]): Launch[] {
  return all.filter(
    (later) =>
      later.run.after?.includes(launch.jobId) &&
      blockersOf(later, all, jobs).some(({ jobId }) => jobId === launch.jobId),
  );
}
