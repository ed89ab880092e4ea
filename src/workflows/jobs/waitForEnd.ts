import { sleep, unlessAborted } from '../../base/async';
import { HpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { rowsNamed } from '../../slurm/arrays';
import { hasFailed, isLive, isPending, type Job } from '../../slurm/job';
import { explainReason, stateInWords } from '../../slurm/reasons';
import { describeOutage, type Progress } from '../progress';
import type { Workbench } from '../workbench';

/** Quick for a short job, then no faster than the views. */
const WAIT_DELAYS_MS = [1000, 2000, 3000, 5000, 5000, 10_000, 15_000];

/** The job in its final state. For an array, a task that failed if there is one. */
export async function waitForEnd(
  { history }: Workbench,
  cluster: Cluster,
  jobId: string,
  { signal, report }: Progress = {},
): Promise<Job> {
  let delay = 0;
  for (let round = 0; ; round++) {
    try {
      // Any window's reading will do, if it was made while we waited.
      await unlessAborted(round ? cluster.jobs.poll(delay) : cluster.jobs.tryRefresh(), signal);
      if (cluster.jobs.reading.error) throw cluster.jobs.reading.error;
      const job = await unlessAborted(history.find(cluster, jobId), signal);
      if (!job) throw noSuchJob(cluster, jobId);
      const rows = [job, ...rowsNamed(history.of(cluster).jobs, jobId)];
      const live = rows.find(isLive);
      if (!live) return rows.find(hasFailed) ?? job;
      const words = isPending(live) ? explainReason(live.reason).words : stateInWords(live.state);
      report?.(`Job ${jobId}: ${words}`);
    } catch (error) {
      const outage = describeOutage(error);
      report?.(`Job ${jobId}: ${outage}`);
    }
    delay = WAIT_DELAYS_MS[round] ?? cluster.site.slurm.pollSeconds * 1000;
    await sleep(delay, signal);
  }
}

export function noSuchJob(cluster: Cluster, id: string): HpcError {
  return new HpcError('bad-input', `${cluster.config.name} has no job ${id} of yours.`, {
    nextStep: 'Check the id. Without accounting, Slurm forgets a job minutes after it ends.',
  });
}
