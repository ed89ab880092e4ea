// How a job was submitted: from our record of it, or else from what Slurm has kept.
import { posix } from 'node:path';
import { hasKind } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { submittedId, type Job } from '../../slurm/job';
import { submitLine } from '../../slurm/sacct';
import { accountedScript, batchScript } from '../../slurm/jobTexts';
import { readRange } from '../../ssh/readRange';
import { MAX_SCRIPT_BYTES } from '../project/content';
import type { JobRecord } from './records';
import type { Workbench } from '../workbench';
import { parseSubmitLine, wrappedCommand, type CommandLine } from './submitLine';

/** A record that is further from a job's submission is of an earlier job with the same id. */
const SAME_JOB_MS = 30 * 24 * 3600_000;

export async function recordOf(
  { jobRecords }: Workbench,
  cluster: Cluster,
  { id, submitTime }: Pick<Job, 'id' | 'submitTime'>,
): Promise<JobRecord | undefined> {
  return (await jobRecords.of(cluster)).findLast(
    ({ jobId, submittedAt }) =>
      jobId === submittedId(id) &&
      Math.abs((submitTime ?? submittedAt) - submittedAt) < SAME_JOB_MS,
  );
}

/** Its script's path is absolute. Undefined where accounting has not kept the line. */
export async function commandLineOf(
  workbench: Workbench,
  cluster: Cluster,
  job: Job,
): Promise<CommandLine | undefined> {
  const recorded = (await recordOf(workbench, cluster, job))?.submission;
  if (recorded) return recorded;
  const line = await unlessRefused(cluster.run(submitLine(job.id)));
  if (line === undefined) return undefined;
  const wrapped = line.includes('--wrap') ? await keptScript(cluster, job) : undefined;
  const parsed = parseSubmitLine(line, [wrappedCommand(wrapped), job.name, job.comment]);
  if (parsed.script === undefined) return parsed;
  // The queue's is right also where --chdir led away from the script.
  const [seen = ''] = job.command.split(' ');
  const isSame = posix.basename(seen) === posix.basename(parsed.script);
  return { ...parsed, script: posix.resolve(job.workDir, isSame ? seen : parsed.script) };
}

/** Slurm's own copy of what was submitted. */
export async function keptScript(cluster: Cluster, job: Job): Promise<string | undefined> {
  const id = job.rawId.replace(/_.*/, '');
  return (await cluster.run(batchScript(id))) ?? cluster.run(accountedScript(job.id));
}

/** The text of a script on the cluster, as it is now. */
export async function readRemoteScript(
  cluster: Cluster,
  path: string | undefined,
): Promise<string | undefined> {
  if (path === undefined) return undefined;
  const wanted = { from: 0, maxBytes: MAX_SCRIPT_BYTES, mode: 'exact' } as const;
  const range = await unlessRefused(cluster.run(readRange(path, wanted)));
  return typeof range === 'object' ? range.content.toString() : undefined;
}

/** For what is good to know, but can be done without. */
export function unlessRefused<T>(work: Promise<T>): Promise<T | undefined> {
  return work.catch((error: unknown) => {
    if (hasKind(error, 'command-failed')) return undefined;
    throw error;
  });
}
