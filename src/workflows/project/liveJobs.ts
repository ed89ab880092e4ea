import { posix } from 'node:path';
import type { Cluster } from '../../cluster/cluster';
import { isOver, submittedId, type Job } from '../../slurm/job';
import { realPaths } from '../../storage/files/look';
import { isAttachJob } from '../../attach/ourJobs';
import type { Workbench } from '../workbench';
import { FROZEN_COPIES, pathWithin } from './paths';

export interface Change {
  readonly path: string;
  /** Only a job that names such a file can be expected to read it. */
  readonly isBatchScript: boolean;
}

export interface Stakes {
  readonly jobs: readonly Job[];
  /** The changed files that those may read. */
  readonly paths: readonly string[];
}

/** The queued and running jobs, ours or not, that changes in a project's folder may reach. */
export async function findStakes(
  { jobRecords }: Workbench,
  cluster: Cluster,
  folder: string,
  changes: readonly Change[],
): Promise<Stakes> {
  if (changes.length === 0) return { jobs: [], paths: [] };
  const [queue, records, physical] = await Promise.all([
    cluster.jobs.refresh(),
    jobRecords.of(cluster),
    cluster.run(realPaths([folder])),
  ]);
  // Slurm tells a job's folder with its links resolved.
  const spellings = [folder, ...physical];
  const origins = new Map(records.map(({ jobId, origin }) => [jobId, origin]));
  const isInside = (path: string): boolean =>
    path.startsWith('/') &&
    spellings.some((one) => pathWithin(one, path)?.startsWith(`${FROZEN_COPIES}/`) === false);

  function pathsAtStake(job: Job): string[] {
    const origin = origins.get(submittedId(job.id));
    if (!(origin ? [origin.folder] : [job.workDir, job.command]).some(isInside)) return [];
    // Slurm has its own copy of the job's script.
    const isOwnScript = (path: string): boolean =>
      origin?.batchScript === path ||
      spellings.some((one) => `${job.command} `.startsWith(`${posix.join(one, path)} `));
    const mayRead = ({ path, isBatchScript }: Change): boolean =>
      (origin?.namedFiles?.includes(path) ?? false) || !(isBatchScript || isOwnScript(path));
    return changes.filter(mayRead).map(({ path }) => path);
  }

  // Someone who works in a shell or an attached window expects to see their edits.
  const live = queue.filter((job) => !isOver(job) && job.logPattern !== null && !isAttachJob(job));
  const submissions = new Map(live.map((job) => [submittedId(job.id), job]));
  const stakes = [...submissions.values()].map((job) => ({ job, paths: pathsAtStake(job) }));
  return {
    jobs: stakes.filter(({ paths }) => paths.length > 0).map(({ job }) => job),
    paths: [...new Set(stakes.flatMap(({ paths }) => paths))],
  };
}
