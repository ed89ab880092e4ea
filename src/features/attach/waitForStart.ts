import { sleep, unlessAborted } from '../../base/async';
import { HpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { awaitsLogin } from '../../cluster/connection';
import { isInArray, rowsNamed } from '../../slurm/arrays';
import { findJob, isOver, type Job } from '../../slurm/job';
import { explainReason, stateInWords } from '../../slurm/reasons';
import { describeWait } from '../jobs/describe';
import { isOutage } from '../jobs/waitForEnd';
import type { Progress } from '../shared/dialogs';

/** Quick while a free node may be about to start, then easy on the scheduler. */
const WAIT_DELAYS_MS = [500, 500, 1000, 1000, 1000, 2000, 3000, 5000, 5000, 10_000];

export async function waitUntilRunning(
  cluster: Cluster,
  jobId: string,
  { signal, report }: Progress,
): Promise<Job> {
  for (let round = 0; ; round++) {
    const askedAt = Date.now();
    try {
      const job = await stillAlive(cluster, jobId, signal);
      if (job.state === 'RUNNING') return job;
      const { words, isHopeless } = explainReason(job.reason);
      if (isHopeless) {
        throw new HpcError('job-ended', `Job ${jobId} can't start: ${words}.`, {
          nextStep: 'Change its options, then try again.',
        });
      }
      report?.(`Job ${jobId}: ${describeWait(job)}`);
    } catch (error) {
      if (!isOutage(error)) throw error;
      const awaited = awaitsLogin(error) ? 'you to reconnect' : 'the cluster to answer';
      report?.(`Job ${jobId}: waiting for ${awaited}`);
    }
    const delay = WAIT_DELAYS_MS[round];
    // On a far link, the wait for the answer was most of an early pause.
    const pause = delay && Math.max(delay / 4, delay - Math.abs(Date.now() - askedAt));
    await sleep(pause ?? cluster.site.slurm.pollSeconds * 1000, signal);
  }
}

/** Also finds a task that still waits in its array's range. */
export function findTask(jobs: readonly Job[], id: string): Job | undefined {
  return isInArray(id) ? rowsNamed(jobs, id)[0] : findJob(jobs, id);
}

/** The job as it is now. Throws if it has ended. */
export async function stillAlive(
  cluster: Cluster,
  jobId: string,
  signal?: AbortSignal,
): Promise<Job> {
  const job = findTask(await unlessAborted(cluster.jobs.refresh(), signal), jobId);
  if (job && !isOver(job)) return job;
  const ending = job && job.state !== 'COMPLETING' ? ` (${stateInWords(job.state)})` : '';
  throw new HpcError('job-ended', `Job ${jobId} ended before we could enter it${ending}.`, {
    nextStep: 'Try again. If it ends again, add --output=job.log to its options to see why.',
  });
}
