import { containerAt, type Environment } from '../../attach/environment';
import { findInstances } from '../../attach/instances';
import { isAttachJob } from '../../attach/ourJobs';
import type { Cluster } from '../../cluster/cluster';
import type { Job } from '../../slurm/job';
import { choose } from '../ask';

/** Some guides' jobs start a container and sleep. Undefined stands for the job's own environment. */
export async function pickInstance(
  cluster: Cluster,
  job: Job,
  node: string | undefined,
): Promise<Environment | undefined> {
  if (node === undefined || isAttachJob(job)) return undefined;
  const names = await cluster.run(findInstances(job, node));
  if (names.length === 0) return undefined;
  return choose<Environment | undefined>(
    `Job ${job.id}`,
    'Attach in a container that is running there?',
    [
      ...names.map((name) => ({
        label: name,
        description: 'container instance',
        value: { container: containerAt(`instance://${name}`) },
      })),
      { label: 'No Container', description: `on ${node} itself`, value: undefined },
    ],
  );
}
