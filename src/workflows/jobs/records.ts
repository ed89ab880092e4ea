import * as path from 'node:path';
import * as v from 'valibot';
import { Store } from '../../base/store';
import type { Cluster } from '../../cluster/cluster';
import { findJob } from '../../slurm/job';

const KEPT_RECORDS = 1000;

const words = v.pipe(v.array(v.string()), v.readonly());

/** Where a job's code came from. */
const origin = v.object({
  /** The file that the user submitted. */
  uri: v.string(),
  folderUri: v.string(),
  /** What that folder is on the cluster: the project's folder, or a frozen copy of it. */
  folder: v.string(),
  /** Its path in that folder, if Slurm has a copy of it. Otherwise the job reads it as it starts. */
  batchScript: v.optional(v.string()),
  /** The files in that folder that it names. */
  namedFiles: v.optional(words),
  commit: v.optional(v.string()),
  /** Whether tracked files differed from the commit. Absent where git couldn't be asked. */
  isDirty: v.optional(v.boolean()),
});

/** How a job was submitted. The oldest records have none of it. */
export const provenance = {
  submission: v.optional(
    v.object({ script: v.string(), cwd: v.string(), sbatchArgs: words, args: words }),
  ),
  origin: v.optional(origin),
};

const jobRecord = v.object({
  host: v.string(),
  jobId: v.string(),
  name: v.string(),
  workDir: v.string(),
  logPattern: v.nullable(v.string()),
  submittedAt: v.number(),
  ...provenance,
});

export type JobRecord = v.InferOutput<typeof jobRecord>;
export type Origin = v.InferOutput<typeof origin>;
export type Provenance = Pick<JobRecord, keyof typeof provenance>;

/** The jobs that we submitted. Slurm forgets a job, and where its log is, minutes after its end. */
export class JobRecords {
  private readonly store: Store<JobRecord>;

  constructor(folder: string) {
    this.store = new Store(path.join(folder, 'jobs.json'), jobRecord);
  }

  async of(cluster: Cluster): Promise<JobRecord[]> {
    return (await this.store.read()).filter(({ host }) => host === cluster.config.host);
  }

  async add(cluster: Cluster, jobId: string, { submission, origin }: Provenance): Promise<void> {
    const job = findJob(cluster.jobs.reading.last?.value ?? [], jobId);
    const record = {
      host: cluster.config.host,
      jobId,
      name: job?.name ?? '',
      workDir: job?.workDir ?? submission?.cwd ?? '/',
      logPattern: job?.logPattern ?? null,
      submittedAt: Date.now(),
      submission,
      origin,
    };
    const isOther = (old: JobRecord): boolean => old.host !== record.host || old.jobId !== jobId;
    await this.store.update((records) => [...records.filter(isOther), record].slice(-KEPT_RECORDS));
  }
}
