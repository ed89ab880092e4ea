import { HpcError } from '../base/errors';
import { formatBytes } from '../base/units';
import type { Cluster } from '../cluster/cluster';
import { findJob, isLive, submittedId, type Job } from '../slurm/job';
import { logPath, type LogFacts } from '../slurm/logPath';
import { readTail } from '../ssh/remoteFiles';
import type { Workbench } from './workbench';

const MAX_LOG_BYTES = 2 * 1024 * 1024;

export interface JobLog {
  readonly jobName: string;
  readonly text: string;
  /** Whether reading it again may give more. */
  readonly mayGrow: boolean;
}

export async function readLog(
  workbench: Workbench,
  cluster: Cluster,
  jobId: string,
): Promise<JobLog> {
  const { user } = (await cluster.connection.resume()).account;
  const job =
    findJob(cluster.jobs.reading.last?.value ?? [], jobId) ??
    findJob(await cluster.jobs.refresh(), jobId);
  const facts = job ?? (await recordedFacts(workbench, cluster, jobId));
  const mayGrow = job !== undefined && isLive(job);
  const result = (text: string): JobLog => ({ jobName: facts.name, text, mayGrow });

  if (facts.logPattern === null || facts.logPattern === '/dev/null') {
    throw new HpcError('bad-input', `Job ${jobId} writes no log.`, {
      nextStep: 'Only a batch job with an output file has one.',
    });
  }
  const path = logPath(facts, user);
  const tail = path === undefined ? undefined : await cluster.run(readTail(path, MAX_LOG_BYTES));
  if (!tail) return result(whyMissing(job, path));
  const text = tail.content.toString();
  if (tail.skippedBytes === 0) return result(text);
  const note = `[The first ${formatBytes(tail.skippedBytes)} of ${path ?? ''} are not shown.]`;
  return result(`${note}\n${text}`);
}

async function recordedFacts(
  workbench: Workbench,
  cluster: Cluster,
  id: string,
): Promise<LogFacts> {
  const records = await workbench.jobRecords.of(cluster);
  const record = records.findLast(({ jobId }) => jobId === submittedId(id));
  if (record?.logPattern) return { ...record, id, rawId: record.jobId, batchHost: null };
  throw new HpcError('bad-input', `${cluster.config.name} has no job ${id} of yours.`, {
    nextStep: 'Check the id. Slurm forgets a job a few minutes after it ends.',
  });
}

function whyMissing(job: Job | undefined, path = 'log'): string {
  if (job?.state === 'PENDING') return '[The job has not started. Its output will appear here.]\n';
  if (job && isLive(job)) return `[The job has written no ${path} yet.]\n`;
  return `[There is no ${path}. The job never started, or it could not write there.]\n`;
}
