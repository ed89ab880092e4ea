import { posix } from 'node:path';
import { unlessRefused } from '../../../base/errors';
import { largest } from '../../../base/lists';
import type { Cluster } from '../../../cluster/cluster';
import { leaderId } from '../../../slurm/components';
import { hasFailed, isLive, isPending, type Job } from '../../../slurm/job';
import { jobUsage, type JobUsage } from '../../../slurm/jobUsage';
import type { RunContext } from '../../runs/context';
import { findNotices, type Notice } from '../../runs/notices';
import { findMove, type Move } from '../../runs/spare';
import { measureShortage } from '../../storage/quotas';
import { hasLog, JobLog, type Stream } from '../logs/jobLog';
import { findWithLogs } from '../logs/locate';
import { recordOf } from '../origins';
import type { JobRecord } from '../records';
import { diagnose, type Diagnosis } from './diagnose';
import type { Case } from './rule';

export interface Report {
  readonly job: Job;
  readonly record?: JobRecord;
  readonly move?: Move;
  readonly notices?: readonly Notice[];
  /** From accounting, once the job has ended. */
  readonly usage?: JobUsage;
  readonly diagnosis?: Diagnosis;
}

type MayRead = (job: Job, log: string) => Promise<boolean>;

/** All that can be learned about one job or task without entering it. */
export async function reportOn(
  context: RunContext,
  cluster: Cluster,
  id: string,
  mayRead?: MayRead,
): Promise<Report> {
  const job = await findWithLogs(context, cluster, id);
  const record = await recordOf(context, cluster, job);
  const run = record?.origin?.run;
  const moving = run && !isPending(job) ? findMove(cluster, run) : undefined;
  const [move, notices, ending] = await Promise.all([
    moving,
    record?.origin && unlessRefused(findNotices(context, cluster, job, record.origin, moving)),
    !isLive(job) &&
      Promise.all([
        unlessRefused(cluster.run(jobUsage(job.id))),
        job.state === 'COMPLETED' ? { logs: [] } : gather(context, cluster, job, mayRead),
      ]),
  ]);
  if (!ending) return { job, record, move, notices };
  const [usage, evidence] = ending;
  const { notShared, notSent } = run ?? {};
  return {
    job,
    record,
    move,
    notices,
    usage,
    diagnosis: diagnose({ job, usage, notShared, notSent, ...evidence }),
  };
}

async function gather(
  context: RunContext,
  cluster: Cluster,
  job: Job,
  mayRead?: MayRead,
): Promise<Omit<Case, 'job' | 'usage'>> {
  const leader = leaderId(job.id);
  const writer = leader === job.id ? job : await findWithLogs(context, cluster, leader);
  const streams: Stream[] = writer.errorPattern === undefined ? ['stdout'] : ['stdout', 'stderr'];
  const logs = streams
    .filter((stream) => hasLog(writer, stream))
    .map((stream) => new JobLog(context, cluster, writer, stream));
  for (const log of mayRead ? logs : []) {
    const path = await log.locate();
    if (path !== undefined && !(await mayRead?.(writer, path)))
      return { logs: [], whyNoLog: `Its log, ${path}, may not be read.` };
  }
  await Promise.all([
    ...logs.map((log) => unlessRefused(log.follow())),
    !cluster.partitions.reading.last && cluster.partitions.tryRefresh(),
  ]);
  const texts = logs.map(({ excerpt, doubt }) => (excerpt && !doubt ? excerpt.text : ''));
  const { path: missingPath, missing } = logs.find((log) => log.missing) ?? {};

  // Under a full quota, the complaint about it can't be written either.
  const path = logs[0]?.path;
  const isSilent =
    hasFailed(job) && logs.every(({ excerpt }) => !excerpt?.text) && missing !== 'no-folder';
  const partition = cluster.partitions.reading.last?.value.find(
    ({ name }) => name === job.partition,
  );
  const most = largest(partition?.nodes ?? [], ({ megabytes }) => megabytes.total);
  return {
    logs: texts,
    whyNoLog: logs.find(({ doubt }) => doubt)?.doubt,
    missingLog: missing && missingPath ? { path: missingPath, why: missing } : undefined,
    shortage:
      isSilent && path !== undefined
        ? await measureShortage(cluster, posix.dirname(path), { bytes: 1, files: 1 })
        : undefined,
    forbiddenOptions: cluster.site.slurm.forbiddenOptions,
    maxSeconds: partition?.maxSeconds ?? undefined,
    // Where memory is not scheduled, a node claims 1 MB.
    maxMegabytes: most > 1 ? most : undefined,
  };
}
