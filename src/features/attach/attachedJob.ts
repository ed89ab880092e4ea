import { HpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import type { JobEntry } from '../../remote/config/entry';
import { findJob } from '../../slurm/job';
import type { AttachContext } from './context';
import { tellServer } from './server';
import { allocate } from './submitJob';

export async function entriesOf(
  { sshConfig }: AttachContext,
  { config }: Cluster,
  jobId: string,
): Promise<JobEntry[]> {
  const entries = await sshConfig.entries('job');
  return entries.filter((entry) => entry.host === config.host && entry.jobId === jobId);
}

/** Removes a job's aliases, and ends the servers that we added to it. The job runs on. */
export async function detach(
  context: AttachContext,
  cluster: Cluster,
  jobId: string,
): Promise<void> {
  const entries = await entriesOf(context, cluster, jobId);
  await cluster.connect();
  const job = findJob(await cluster.jobs.refresh(), jobId);
  // First, or a poll would start the servers again.
  await context.sshConfig.remove((old) => entries.some(({ alias }) => alias === old.alias));
  if (job?.state !== 'RUNNING') return;
  for (const { guest, node } of entries) {
    if (guest) await cluster.run(tellServer({ rawId: job.rawId, node, guest: guest.name }, 'stop'));
  }
}

/** Queues a job like this one, to start when it ends. The preset's alias then leads to that. */
export async function queueFollowOn(
  context: AttachContext,
  cluster: Cluster,
  after: string,
): Promise<string> {
  const { allocations } = context;
  const { plan } = (await allocations.find(cluster, after)) ?? {};
  if (!plan) {
    throw new HpcError('bad-input', `Job ${after} has ended, or was not started by Attach.`, {
      nextStep: 'Start a new job.',
      action: 'attach',
    });
  }
  const { jobId, isNew } = await allocate(context, cluster, plan, { after });
  if (isNew) await allocations.release(cluster, jobId, true);
  return jobId;
}

/** Counts from the next connection on. */
export async function setAgentForwarding(
  { sshConfig }: AttachContext,
  { config }: Cluster,
  jobId: string,
  forwardAgent: boolean,
): Promise<void> {
  await sshConfig.update((entries) =>
    entries.map((old) =>
      old.kind === 'job' && old.host === config.host && old.jobId === jobId
        ? { ...old, forwardAgent }
        : old,
    ),
  );
}
