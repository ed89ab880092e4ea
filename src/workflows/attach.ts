import { checkAlias } from '../attach/check';
import { ensureClientKey } from '../attach/clientKey';
import { findServer } from '../attach/server';
import { hasKind, HpcError, toHpcError } from '../base/errors';
import type { Cluster } from '../cluster/cluster';
import { findJob } from '../slurm/job';
import { nodeAddress } from '../slurm/sinfo';
import { findSsh } from '../ssh/sshProgram';
import {
  isAttachJob,
  stillAlive,
  submitAttachJob,
  waitUntilRunning,
  type Progress,
} from './allocate';
import { cancelJobs } from './jobs';
import type { Workbench } from './workbench';

export interface Attached {
  readonly alias: string;
  readonly jobId: string;
  readonly node: string;
}

/** Allocates a node and writes its alias. If that fails or is cancelled, so is the job. */
export async function attachToNewJob(
  workbench: Workbench,
  cluster: Cluster,
  sbatchArgs: readonly string[],
  progress: Progress = {},
): Promise<Attached> {
  checkReachableBySsh(cluster);
  const publicKey = await ensureClientKey(workbench.aliases.keyFile, workbench.settings.ssh());
  progress.report?.('Submitting a job');
  const request = { publicKey, sbatchArgs };
  const jobId = await submitAttachJob(workbench, cluster, request, progress.signal);
  try {
    return await enterJob(workbench, cluster, jobId, progress);
  } catch (error) {
    await cancelJobs(workbench, cluster, [jobId]).catch((cause: unknown) => {
      throw new HpcError('command-failed', `Attaching stopped, and job ${jobId} may still run.`, {
        stderr: `${toHpcError(error).summary} ${toHpcError(cause).summary}`,
        nextStep: 'Cancel it in the Jobs view, so that it uses no more of your hours.',
        cause,
      });
    });
    throw error;
  }
}

/** Attaches again to a job that `attachToNewJob` made. A failure leaves the job alone. */
export async function attachToJob(
  workbench: Workbench,
  cluster: Cluster,
  jobId: string,
  progress: Progress = {},
): Promise<Attached> {
  checkReachableBySsh(cluster);
  await cluster.connect(progress.signal);
  const job = findJob(await cluster.jobs.refresh(), jobId);
  if (!job) {
    throw new HpcError('job-ended', `${cluster.config.name} has no job ${jobId} of yours.`, {
      nextStep: 'It may have ended. Attach with no job id to get a new one.',
    });
  }
  if (!isAttachJob(job)) {
    throw new HpcError('unsupported', `Job ${jobId} was not started by Attach to Compute Node.`, {
      nextStep: 'Attach with no job id to get a job that can be entered.',
    });
  }
  return enterJob(workbench, cluster, job.id, progress);
}

async function enterJob(
  { aliases, settings }: Workbench,
  cluster: Cluster,
  jobId: string,
  progress: Progress,
): Promise<Attached> {
  const { signal, report } = progress;
  const job = await waitUntilRunning(cluster, jobId, progress);
  const node = job.batchHost ?? job.nodes[0] ?? '';
  report?.(`Job ${jobId}: connecting to ${node}`);
  const { host, name } = cluster.config;
  const ssh = settings.ssh();
  try {
    const [{ user }, server, address] = await Promise.all([
      cluster.connect(signal),
      cluster.run(findServer(job.rawId, node), signal),
      cluster.run(nodeAddress(node), signal),
    ]);
    const route = { host, ssh: await findSsh(ssh), configFile: ssh.configFile };
    const alias = await aliases.add(name, { ...server, ...route, jobId, node, address, user });
    const isIncluded = await aliases.isIncluded();
    await checkAlias(alias, isIncluded ? ssh : { ...ssh, configFile: aliases.configFile }, signal);
    return { alias, jobId, node };
  } catch (error) {
    // A job that has just ended explains any failure better than the failure does.
    await stillAlive(cluster, jobId, signal).catch((ending: unknown) => {
      if (hasKind(ending, 'job-ended')) throw ending;
    });
    throw error;
  }
}

function checkReachableBySsh({ config }: Cluster): void {
  if (config.transport !== 'local') return;
  throw new HpcError('unsupported', `${config.name} is not reached over SSH.`, {
    nextStep: 'Attach from an editor on your own computer.',
  });
}
