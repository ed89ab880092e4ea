import * as fs from 'node:fs/promises';
import type { Cluster } from '../cluster/cluster';
import { isOver, type Job } from '../slurm/job';
import { script, stdoutOf, type RemoteCommand } from '../ssh/command';
import { removeInclude } from '../ssh/config/include';
import { isAttachJob } from './allocate';
import { detach } from './attach/attachedJob';
import { cancelJobs } from './jobs';
import { inOurFolder } from './remoteFolder';
import removeAllScript from './removeAll.sh';
import type { Workbench } from './workbench';

/** What we have on a cluster. */
export interface Traces {
  readonly folder: string;
  /** Its subfolders that hold the user's own work, such as projects with their results. */
  readonly work: readonly string[];
  readonly attachJobs: readonly Job[];
  /** The user's other live jobs that run in that folder. */
  readonly dependentJobs: readonly Job[];
}

function ourFolder(
  action: 'list' | 'remove-ours' | 'remove-all',
  folder: string,
): RemoteCommand<string[]> {
  return {
    ...script('remove-all', removeAllScript, [action, folder]),
    timeoutMs: 10 * 60_000,
    parse: (output) =>
      stdoutOf(output, {
        summary: `Can't clear ${folder}.`,
        nextStep: 'Delete it from a terminal.',
      })
        .split('\0')
        .slice(0, -1),
  };
}

export async function findTraces(cluster: Cluster): Promise<Traces> {
  const folder = inOurFolder(await cluster.connect());
  const live = (await cluster.jobs.refresh()).filter((job) => !isOver(job));
  const dependsOnIt = (job: Job): boolean =>
    [job.workDir, job.command].some((path) => path.startsWith(`${folder}/`));
  return {
    folder,
    work: await cluster.run(ourFolder('list', folder)),
    attachJobs: live.filter(isAttachJob),
    dependentJobs: live.filter((job) => !isAttachJob(job) && dependsOnIt(job)),
  };
}

/** Ends the jobs and steps that Attach started, and deletes our files. The user's work goes only if asked. */
export async function clearCluster(
  workbench: Workbench,
  cluster: Cluster,
  { folder, attachJobs }: Traces,
  { withWork }: { withWork: boolean },
): Promise<void> {
  await cancelJobs(
    workbench,
    cluster,
    attachJobs.map(({ id }) => id),
  );
  const entries = await workbench.sshConfig.entries('job');
  const jobIds = entries.flatMap(({ host, jobId }) => (host === cluster.config.host ? jobId : []));
  for (const jobId of new Set(jobIds)) await detach(workbench, cluster, jobId);
  await cluster.run(ourFolder(withWork ? 'remove-all' : 'remove-ours', folder));
}

/** Logs out everywhere, then takes out the Include line, our SSH folder and our records. */
export async function clearLaptop(workbench: Workbench): Promise<void> {
  const { clusters, settings, sshConfig, storageFolder } = workbench;
  for (const { connection } of clusters.all) await connection.disconnect();
  await removeInclude(settings.ssh(), sshConfig.file);
  await sshConfig.remove(() => true);
  for (const folder of [sshConfig.folder, storageFolder]) {
    await fs.rm(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
