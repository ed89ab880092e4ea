import type { Cluster } from '../../cluster/cluster';
import { isPending, type Job } from '../../slurm/job';
import { namesRun, type Run } from '../../slurm/logPath';
import { runOf } from '../../slurm/sacct';
import { unlessRefused } from '../jobs/origins';

/** Accounting hears of a start some seconds late. */
const RETRY_MS = 10_000;

export type RunFinder = (job: Job, pattern: string | null) => Promise<Run | undefined>;

/** Asks accounting once for each run of one job, and only if the log's name depends on it. */
export function runFinder(cluster: Pick<Cluster, 'run'>): RunFinder {
  let last: { startTime: number | null; askedAt: number; run: Run | null | undefined } | undefined;
  return async (job, pattern) => {
    if (isPending(job) || !namesRun(pattern ?? '')) return undefined;
    const { startTime } = job;
    if (last?.startTime !== startTime || (last.run === null && isOld(last.askedAt))) {
      last = { startTime, askedAt: Date.now(), run: await unlessRefused(cluster.run(runOf(job))) };
    }
    return last.run ?? undefined;
  };
}

function isOld(time: number): boolean {
  return Date.now() - time >= RETRY_MS;
}
