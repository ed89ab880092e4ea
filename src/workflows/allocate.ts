import { JOB_SCRIPT } from '../attach/server';
import { sleep, unlessAborted } from '../base/async';
import { hasKind, HpcError } from '../base/errors';
import { fingerprint } from '../base/text';
import type { Cluster } from '../cluster/cluster';
import { awaitsLogin, isTransient } from '../cluster/connection';
import { optionValue } from '../languages/sbatch/directives';
import type { Account } from '../slurm/account';
import { findJob, isOver, type Job } from '../slurm/job';
import { explainReason, stateInWords } from '../slurm/reasons';
import type { Submission } from '../slurm/sbatch';
import type { Partition } from '../slurm/sinfo';
import { writeFile } from '../ssh/remoteFiles';
import { inOurFolder } from './remoteFolder';
import type { Workbench } from './workbench';

const DEFAULT_MINUTES = 60;
/** Quick while a free node may be about to start, then easy on the scheduler. */
const WAIT_DELAYS_MS = [500, 500, 1000, 1000, 1000, 2000, 3000, 5000, 5000, 10_000];

export interface Progress {
  readonly signal?: AbortSignal;
  readonly report?: (message: string) => void;
}

export function isAttachJob(job: Job): boolean {
  return /\/hpc-workbench\/attach\/\w+\.sh( |$)/.test(job.command);
}

export function defaultMinutes(partition: Partition | undefined): number {
  return Math.min(DEFAULT_MINUTES, Math.floor((partition?.maxSeconds ?? Infinity) / 60));
}

/** Submits the job that runs our sshd. */
export async function submitAttachJob(
  workbench: Workbench,
  cluster: Cluster,
  { publicKey, sbatchArgs }: { publicKey: string; sbatchArgs: readonly string[] },
  signal?: AbortSignal,
): Promise<string> {
  async function prepare(account: Account): Promise<Submission> {
    if (!cluster.partitions.reading.last)
      await unlessAborted(cluster.partitions.tryRefresh(), signal);
    const name = optionValue(sbatchArgs, 'partition');
    const partition = cluster.partitions.reading.last?.value.find((candidate) =>
      name === undefined ? candidate.isDefault : candidate.name === name,
    );
    // As directives, our defaults give way to the user's options and SBATCH_* variables.
    const defaults = `--job-name=vscode --time=${defaultMinutes(partition)} --output=/dev/null`;
    const content = JOB_SCRIPT.replace('\n', `\n#SBATCH ${defaults} --no-requeue\n`);
    const script = inOurFolder(account, 'attach', `${fingerprint(content)}.sh`);
    await cluster.run(writeFile(script, Buffer.from(content)), signal);
    return { script, cwd: account.home, sbatchArgs, args: [publicKey] };
  }
  const order = { key: fingerprint('attach', sbatchArgs), prepare };
  return (await workbench.submitter.submit(cluster, order, signal)).jobId;
}

export async function waitUntilRunning(
  cluster: Cluster,
  jobId: string,
  { signal, report }: Progress,
): Promise<Job> {
  for (let round = 0; ; round++) {
    try {
      const job = await stillAlive(cluster, jobId, signal);
      if (job.state === 'RUNNING') return job;
      const { words, isHopeless } = explainReason(job.reason);
      if (isHopeless) {
        throw new HpcError('job-ended', `Job ${jobId} can't start: ${words}.`, {
          nextStep: 'Change its options, then attach again.',
        });
      }
      report?.(`Job ${jobId}: ${job.state === 'PENDING' ? words : stateInWords(job.state)}`);
    } catch (error) {
      // The job keeps its place in the queue through an outage, so we keep waiting too.
      if (!isTransient(error) && !awaitsLogin(error) && !hasKind(error, 'command-failed'))
        throw error;
      const cause = awaitsLogin(error) ? 'you to reconnect' : 'the cluster to answer';
      report?.(`Job ${jobId}: waiting for ${cause}`);
    }
    await sleep(WAIT_DELAYS_MS[round] ?? cluster.site.slurm.pollSeconds * 1000, signal);
  }
}

/** The job as it is now. Throws if it has ended. */
export async function stillAlive(
  cluster: Cluster,
  jobId: string,
  signal?: AbortSignal,
): Promise<Job> {
  const job = findJob(await unlessAborted(cluster.jobs.refresh(), signal), jobId);
  if (job && !isOver(job)) return job;
  const ending = job && job.state !== 'COMPLETING' ? ` (${stateInWords(job.state)})` : '';
  throw new HpcError('job-ended', `Job ${jobId} ended before we could attach${ending}.`, {
    nextStep: 'Attach again. If it ends again, add --output=attach.log to see why.',
  });
}
