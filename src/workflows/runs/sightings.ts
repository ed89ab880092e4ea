// When jobs ran, from the queue, our history, accounting and our records.
import { isAttachJob } from '../../attach/ourJobs';
import { eachInSlices, mapInSlices } from '../../base/slices';
import { isOver, isPending, submittedId, type Job } from '../../slurm/job';
import type { RunTime } from '../../slurm/sacct';
import type { JobRecord } from '../jobs/records';

/** Slurm drops the fraction of the second in which a job ends. */
export const SECOND_MS = 1000;

/** All runs of a job or an array, by the cluster's clock. */
export interface Sighting {
  readonly jobId: string;
  readonly from: number;
  /** Absent while it runs, and Infinity if it is over and we don't know since when. */
  readonly to?: number;
}

/** What someone does in a shell or an attached window is done by hand, and they expect to see their edits. */
export function isInteractive(job: Job): boolean {
  return job.logPattern === null || isAttachJob(job);
}

/** Of the batch jobs that have started, in the order of their starts. */
export async function findSightings(
  jobs: readonly Job[],
  accounted: Iterable<RunTime>,
  records: ReadonlyMap<string, JobRecord>,
  counts: (job: Pick<Job, 'id' | 'workDir'>) => boolean,
): Promise<Sighting[]> {
  const times = await mapInSlices(accounted, (run) => run);
  const runs = new Map<string, { from: number; to: number; isRunning: boolean }>();
  const add = (id: string, from: number, to: number, isRunning = false): void => {
    const run = runs.get(submittedId(id)) ?? { from: Infinity, to: 0, isRunning };
    runs.set(submittedId(id), {
      from: Math.min(run.from, from),
      to: Math.max(run.to, to),
      isRunning: run.isRunning || isRunning,
    });
  };
  const exact = new Set(times.map(({ id }) => submittedId(id)));
  const seen = new Map<string, Job>();
  await eachInSlices(jobs, (job) => {
    const id = submittedId(job.id);
    seen.set(id, job);
    if (isInteractive(job) || !counts(job)) return;
    const { startTime, submitTime, endTime, nodes, state } = job;
    const from = startTime ?? submitTime ?? 0;
    const hasRun = state !== 'CANCELLED' || nodes.length > 0;
    // The rest of an array that has begun will write here too.
    if (!isOver(job)) add(id, isPending(job) ? Infinity : from, 0, true);
    else if (hasRun && (endTime !== undefined || !exact.has(id)))
      add(id, from, (endTime ?? Infinity) + SECOND_MS);
  });
  await eachInSlices(times, (run) => {
    const job = seen.get(submittedId(run.id));
    if ((job && isInteractive(job)) || !counts(run)) return;
    add(run.id, run.startTime, run.endTime + SECOND_MS);
  });
  for (const { jobId, workDir, submittedAt, origin } of records.values()) {
    if (seen.has(jobId) || exact.has(jobId) || !origin) continue;
    if (counts({ id: jobId, workDir })) add(jobId, origin.run?.placedAt ?? submittedAt, Infinity);
  }
  return [...runs]
    .filter(([, { from }]) => from !== Infinity)
    .map(([jobId, { from, to, isRunning }]) => ({
      jobId,
      from: Math.max(from, records.get(jobId)?.origin?.run?.placedAt ?? 0),
      to: isRunning ? undefined : to,
    }))
    .sort((a, b) => a.from - b.from);
}
