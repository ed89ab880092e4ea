import { cancelled, hasKind } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { GONE } from '../../slurm/job';
import { readLog } from '../jobs/logs/jobLog';
import { waitForEnd } from '../jobs/waitForEnd';
import type { ImageContext } from './context';
import type { Blamer } from './fault';
import { faultOf } from './jobFault';

/** The last words of build.sh. */
const READY = /^\/.* is ready\.$/m;

/** Waits for a build's job, and throws a `BuildFault` unless it succeeded. */
export async function finishBuild(
  context: ImageContext,
  cluster: Cluster,
  jobId: string,
  { blame }: { blame?: Blamer } = {},
): Promise<void> {
  const { builds } = context;
  const forget = (): Promise<void> => context.quietly(builds.remove(cluster, jobId));
  await context.jobEvents.mute(cluster, jobId);
  const job = await waitForEnd(context, cluster, jobId).catch(async (error: unknown) => {
    if (!hasKind(error, 'cancelled')) {
      await forget();
      throw error;
    }
    // Disconnecting, editing the cluster and closing the window end the wait, but not the build.
    // The next connection waits for it again, so the user has nothing to repeat.
    await context.quietly(builds.release(cluster, jobId));
    throw cancelled();
  });
  await forget();
  if (job.state === 'CANCELLED') throw cancelled();
  if (job.state !== 'COMPLETED') {
    const { text } = await readLog(context, cluster, jobId);
    // With no accounting, only its log tells how a job went that ended while nobody looked.
    if (job.state !== GONE || !READY.test(text)) throw faultOf(job, text, blame);
  }
  await cluster.images.tryRefresh();
}
