import * as path from 'node:path';
import * as v from 'valibot';
import { Store } from '../base/store';
import type { Cluster } from '../cluster/cluster';
import { findJob } from '../slurm/job';

const KEPT_RECORDS = 1000;

const jobRecord = v.object({
  host: v.string(),
  jobId: v.string(),
  name: v.string(),
  workDir: v.string(),
  logPattern: v.nullable(v.string()),
  submittedAt: v.number(),
});

export type JobRecord = v.InferOutput<typeof jobRecord>;

/** The jobs that we submitted. Slurm forgets a job, and where its log is, minutes after its end. */
export class JobRecords {
  private readonly store: Store<JobRecord>;

  constructor(folder: string) {
    this.store = new Store(path.join(folder, 'jobs.json'), jobRecord);
  }

  async of(cluster: Cluster): Promise<JobRecord[]> {
    return (await this.store.read()).filter(({ host }) => host === cluster.config.host);
  }

  async add(cluster: Cluster, jobId: string): Promise<void> {
    const job = findJob(cluster.jobs.reading.last?.value ?? [], jobId);
    const record = {
      host: cluster.config.host,
      jobId,
      name: job?.name ?? '',
      workDir: job?.workDir ?? '/',
      logPattern: job?.logPattern ?? null,
      submittedAt: Date.now(),
    };
    await this.store.update((records) => [...records, record].slice(-KEPT_RECORDS));
  }
}
