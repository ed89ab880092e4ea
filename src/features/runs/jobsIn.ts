// The jobs, ours or not, that use a project's folder or have run in it.
import { posix } from 'node:path';
import { eachInSlices } from '../../base/slices';
import { isOver, isPending, submittedId, type Job } from '../../slurm/job';
import { logFolderOf } from '../../slurm/logPath';
import { isAttachJob } from '../attach/ourJobs';
import type { JobRecord, Origin } from '../jobs/records';
import { OWN_FOLDERS, ownFolderAround, pathWithin } from './project/paths';
import { findSightings, isInteractive, type Evidence, type Sighting } from './sightings';

/** A job takes its dependencies' results in its first moments. */
function isStarting(job: Job): boolean {
  return isPending(job) || (job.secondsUsed ?? 0) < 120;
}

/** A project's folder, as the jobs of one cluster name it. */
export class JobsIn {
  private readonly records: ReadonlyMap<string, JobRecord>;

  /** Slurm tells a job's folder with its links resolved, so there may be two `spellings`. */
  constructor(
    private readonly spellings: readonly string[],
    records: readonly JobRecord[],
  ) {
    this.records = new Map(records.map((record) => [record.jobId, record]));
  }

  recordOf(id: string): JobRecord | undefined {
    return this.records.get(submittedId(id));
  }

  /** Whether a path is the folder or is in it, be it in an own folder. */
  holds(path: string): boolean {
    return this.spellings.some((one) => path === one || path.startsWith(`${one}/`));
  }

  /** Whether a job of ours needs the folder's code to stay as it is. */
  isNeededBy({ folder, run }: Origin, isWaiting = true): boolean {
    const needs =
      run?.needsProject === 'until-end' || (run?.needsProject !== undefined && isWaiting);
    return this.isInMain(folder) || (needs && this.holds(folder));
  }

  /** The live jobs that a change of the code would reach, one row for each. */
  async users(queue: readonly Job[], { withShells = false } = {}): Promise<Job[]> {
    const users = new Map<string, Job>();
    await eachInSlices(queue, (job) => {
      if (isOver(job)) return;
      const origin = this.recordOf(job.id)?.origin;
      const isUser = isInteractive(job)
        ? withShells && (isAttachJob(job) || this.isInMain(job.workDir))
        : (origin !== undefined && this.isNeededBy(origin, isStarting(job))) ||
          [job.workDir, job.command].some((path) => this.isInMain(path));
      if (isUser) users.set(submittedId(job.id), job);
    });
    return [...users.values()];
  }

  /** The folders in this one that our jobs have had their logs in. */
  get logFolders(): string[] {
    const folders = [...this.records.values()].flatMap(({ workDir, logPattern }) =>
      logPattern !== null && this.isInMain(workDir) ? logFolderOf(workDir, logPattern) : [],
    );
    return [...new Set(folders)].flatMap((folder) =>
      this.spellings.flatMap((one) => pathWithin(one, folder) || []),
    );
  }

  /** When each job wrote here. */
  sightings(jobs: readonly Job[], evidence: Evidence): Promise<Sighting[]> {
    return findSightings(jobs, evidence, this.records, (job) => this.writesHere(job));
  }

  /** A job in a frozen copy writes through its links. */
  private writesHere({ id, workDir }: Pick<Job, 'id' | 'workDir'>): boolean {
    const folder = this.recordOf(id)?.origin?.folder ?? workDir;
    return (
      this.holds(folder) &&
      !this.spellings.some((one) => folder.startsWith(`${one}/${OWN_FOLDERS}/`))
    );
  }

  private isInMain(path: string): boolean {
    const own = this.holds(path) && ownFolderAround(path);
    return own !== false && !(own && this.holds(own.project));
  }
}

/** The names of the own folders that jobs run in. A name is unique, unlike a path's spelling. */
export async function ownFoldersUsedBy(
  jobs: readonly Job[],
  records: readonly JobRecord[],
): Promise<Set<string>> {
  const origins = new Map(records.map(({ jobId, origin }) => [jobId, origin]));
  const paths = new Set<string | undefined>();
  await eachInSlices(jobs, ({ id, workDir, command }) => {
    const origin = origins.get(submittedId(id));
    paths.add(workDir).add(command).add(origin?.folder).add(origin?.run?.spareFolder);
  });
  const names = new Set<string>();
  await eachInSlices(paths, (path = '') => {
    const own = ownFolderAround(path);
    if (own) names.add(posix.basename(own.folder));
  });
  return names;
}
