import { ahead } from '../../../base/async';
import { unlessRefused } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import { directiveWords, optionValue } from '../../../languages/sbatch/directives';
import { isInArray } from '../../../slurm/arrays';
import { GONE, isLive, isPending, type Job } from '../../../slurm/job';
import { namesRun, type Run } from '../../../slurm/logPath';
import { logPatterns, runOf } from '../../../slurm/sacct';
import { recordedScript } from '../../runs/code';
import type { RunContext } from '../../runs/context';
import { commandLineOf, readRemoteScript, recordOf } from '../origins';
import type { JobRecord } from '../records';
import { noSuchJob } from '../waitForEnd';

/** Accounting hears of a start some seconds late. */
const RETRY_MS = 10_000;

/** In an older reading, a job may have started or ended since. */
const FRESH_MS = 2000;

/** A job with the patterns of its logs, which accounting keeps only from Slurm 24.05 on. */
export async function findWithLogs(
  context: RunContext,
  cluster: Cluster,
  id: string,
): Promise<Job> {
  const known = context.history.known(cluster, id);
  if (known && isLive(known)) await cluster.jobs.poll(FRESH_MS);
  const patternsOf = (one: Job): Promise<{ output?: string; error?: string } | undefined> =>
    unlessRefused(cluster.run(logPatterns(one.id)));
  const early = known?.isLogAssumed && known.id === id ? ahead(patternsOf(known)) : undefined;
  const job = await context.history.find(cluster, id);
  if (job && !job.isLogAssumed) return job;
  const record = await recordOf(context, cluster, job ?? { id, submitTime: null });
  if (!job) {
    if (record?.logPattern) return fromRecord(id, record);
    throw noSuchJob(cluster, id);
  }
  const kept = await (early ?? patternsOf(job));
  const { output, error } = kept?.output ? kept : await askedFor(context, cluster, job);
  const logPattern = record?.logPattern ?? output;
  return {
    ...job,
    logPattern: logPattern ?? job.logPattern,
    errorPattern: error === output ? undefined : error,
    isLogAssumed: logPattern === undefined,
  };
}

async function askedFor(
  context: RunContext,
  cluster: Cluster,
  job: Job,
): Promise<{ output?: string; error?: string }> {
  const line = await commandLineOf(context, cluster, job);
  const origin = (await recordOf(context, cluster, job))?.origin;
  const script =
    (await recordedScript(context, cluster, origin)) ??
    (await readRemoteScript(cluster, line?.script));
  const words = [...directiveWords(script ?? ''), ...(line?.sbatchArgs ?? [])];
  return { output: optionValue(words, 'output'), error: optionValue(words, 'error') };
}

export function fromRecord(
  id: string,
  { jobId, name, workDir, logPattern, submittedAt }: JobRecord,
): Job {
  return {
    id,
    rawId: isInArray(id) ? id : jobId,
    name,
    state: GONE,
    reason: null,
    partition: '',
    nodes: [],
    batchHost: null,
    cpus: 0,
    gpus: 0,
    secondsUsed: null,
    secondsLeft: null,
    submitTime: submittedAt,
    startTime: null,
    exitCode: null,
    workDir,
    command: '',
    logPattern,
  };
}

export type RunFinder = (job: Job, pattern: string | null) => Promise<Run | undefined>;

/** Asks accounting once for each run of one job, and only if the log's name depends on it. */
export function runFinder(cluster: Pick<Cluster, 'run'>): RunFinder {
  let last: { startTime: number | null; askedAt: number; run: Run | null | undefined } | undefined;
  return async (job, pattern) => {
    if (isPending(job) || !namesRun(pattern ?? '')) return undefined;
    const { startTime } = job;
    if (last?.startTime !== startTime || (last.run === null && isOld(last.askedAt))) {
      last = { startTime, askedAt: Date.now(), run: await unlessRefused(cluster.run(runOf(job))) };
    }
    return last.run ?? undefined;
  };
}

function isOld(time: number): boolean {
  return Date.now() - time >= RETRY_MS;
}
