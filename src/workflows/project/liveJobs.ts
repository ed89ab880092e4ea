import { posix } from 'node:path';
import type { Cluster } from '../../cluster/cluster';
import { isOver, submittedId, type Job } from '../../slurm/job';
import { isAttachJob } from '../allocate';
import type { Workbench } from '../workbench';
import { FROZEN_COPIES, pathWithin } from './paths';

/** The queued and running jobs, ours or not, that may read one of a project's files. */
export async function jobsUsing(
  { jobRecords }: Workbench,
  cluster: Cluster,
  folder: string,
  paths: readonly string[],
): Promise<Job[]> {
  if (paths.length === 0) return [];
  const [jobs, records] = await Promise.all([cluster.jobs.refresh(), jobRecords.of(cluster)]);
  const origins = new Map(records.map(({ jobId, origin }) => [jobId, origin]));
  const isInside = (path: string): boolean =>
    path.startsWith('/') && pathWithin(folder, path)?.startsWith(`${FROZEN_COPIES}/`) === false;

  return jobs.filter((job) => {
    // Someone who works in a shell or an attached window expects to see their edits.
    if (isOver(job) || job.logPattern === null || isAttachJob(job)) return false;
    const origin = origins.get(submittedId(job.id));
    const places = origin ? [origin.folder] : [job.workDir, job.command];
    // Slurm has its own copy of the job's script.
    const isOwnScript = (path: string): boolean =>
      origin?.batchScript === path || `${job.command} `.startsWith(`${posix.join(folder, path)} `);
    return places.some(isInside) && !paths.every(isOwnScript);
  });
}
