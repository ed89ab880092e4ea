import { addAlias } from '../attach/aliases';
import { checkAlias, checkPort } from '../attach/check';
import { ensureClientKey } from '../attach/clientKey';
import { findServer } from '../attach/server';
import { hasKind, HpcError, toHpcError } from '../base/errors';
import type { Cluster } from '../cluster/cluster';
import { awaitsLogin } from '../cluster/connection';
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

/** Allocates a node and writes its alias. If that is cancelled or can't work, the job is cancelled. */
export async function attachToNewJob(
  workbench: Workbench,
  cluster: Cluster,
  sbatchArgs: readonly string[],
  progress: Progress = {},
): Promise<Attached> {
  await checkAttachable(workbench, cluster);
  const publicKey = await ensureClientKey(workbench.sshConfig.keyFile);
  progress.report?.('Submitting a job');
  const request = { publicKey, sbatchArgs };
  const jobId = await submitAttachJob(workbench, cluster, request, progress.signal);
  try {
    return await enterJob(workbench, cluster, jobId, progress);
  } catch (error) {
    // The job may have queued for hours, and neither a disconnect nor an outage spoils it.
    const isInterruption =
      awaitsLogin(error) || hasKind(error, 'cancelled', 'connection-lost', 'timeout');
    if (isInterruption && !progress.signal?.aborted) {
      throw new HpcError(
        'connection-lost',
        `Attaching was interrupted, and job ${jobId} was kept.`,
        {
          stderr: toHpcError(error).summary,
          nextStep: 'Attach to it or cancel it from its row in the Jobs view.',
          cause: error,
        },
      );
    }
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
  await checkAttachable(workbench, cluster);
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
  { sshConfig, settings }: Workbench,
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
    const [{ account, transport, needsUser }, server, address] = await Promise.all([
      cluster.connection.resume(signal),
      cluster.run(findServer(job.rawId, node), signal),
      cluster.run(nodeAddress(node), signal),
    ]);
    const { shared } = transport;
    const alias = await addAlias(sshConfig, name, {
      ...server,
      host,
      jobId,
      node,
      address,
      user: account.user,
      ssh: await findSsh(ssh),
      configFile: ssh.configFile,
      controlPath: shared?.isUsers === false ? shared.controlPath : undefined,
    });
    // Where ssh can't join our login, trying the alias would ask for a second factor again.
    if (await (shared?.find() ?? !needsUser)) {
      const configFile = (await sshConfig.isIncluded()) ? ssh.configFile : sshConfig.file;
      await checkAlias(alias, { ...ssh, configFile }, signal);
    } else await cluster.run(checkPort(address, server.port), signal);
    return { alias, jobId, node };
  } catch (error) {
    // The end of the job or of the connection explains any failure better than the failure does.
    await stillAlive(cluster, jobId, signal).catch((ending: unknown) => {
      if (hasKind(ending, 'job-ended')) throw ending;
      if (!signal?.aborted && cluster.connection.state.status !== 'connected') {
        throw new HpcError('connection-lost', 'The connection was lost.', {
          nextStep: 'Reconnect.',
        });
      }
    });
    throw error;
  }
}

/** Finds out before a job is allocated. */
async function checkAttachable({ settings }: Workbench, { config, site }: Cluster): Promise<void> {
  if (config.transport === 'local') {
    throw new HpcError('unsupported', `${config.name} is not reached over SSH.`, {
      nextStep: 'Attach from an editor on your own computer.',
    });
  }
  if (!site.attach.routes.includes('forward')) {
    throw new HpcError('unsupported', `${site.name} allows no forwarding to a job's port.`, {
      nextStep: "See the site's documentation for its own way into a job.",
    });
  }
  // Remote-SSH runs ssh, whichever transport we use.
  await findSsh(settings.ssh());
}
