// Getting an answer from Slurm for one attempt, over a link that may drop.
import { sleep } from '../../base/async';
import { HpcError, toHpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { awaitsLogin } from '../../cluster/connection';
import { optionValue } from '../../languages/sbatch/directives';
import { plainId } from '../../slurm/clusterIds';
import { submittedId, type Job } from '../../slurm/job';
import { finishFolders, sbatch, type Outcome, type Submission } from '../../slurm/sbatch';
import type { Attempt } from './attempts';
import type { JobRecords } from '../jobs/records';

const RECOVERY_DELAYS_MS = [500, 1000, 2000, 4000, 8000];
/** Between the login node's clock and the controller's. */
const CLOCK_SKEW_MS = 5000;

/** Runs sbatch, and sends it again until its outcome is known or the cluster stays out of reach. */
export async function sendAttempt(
  cluster: Cluster,
  records: JobRecords,
  attempt: Attempt,
  submission: Submission,
): Promise<Outcome> {
  let outcome: Outcome = { kind: 'running', since: 0, stderr: '' };
  for (const delay of [0, ...RECOVERY_DELAYS_MS]) {
    await sleep(delay);
    try {
      if (outcome.kind === 'running')
        outcome = await cluster.runAndFollowUp(sbatch(attempt.receipt, submission));
      outcome = await askQueue(cluster, records, attempt, outcome);
      if (!('since' in outcome)) break;
      if (outcome.refusal) return { kind: 'rejected', error: outcome.refusal };
    } catch (cause) {
      const error = toHpcError(cause);
      if (error.kind === 'bad-input') return { kind: 'rejected', error };
      if (error.kind === 'cancelled' || awaitsLogin(error)) break;
    }
  }
  return outcome;
}

/**
 * Gives the job our id for it, and looks in the queue if the receipt has left the question open.
 * The views then show a job that was submitted.
 */
export async function askQueue(
  cluster: Cluster,
  records: JobRecords,
  attempt: Attempt,
  outcome: Outcome,
): Promise<Outcome> {
  const { script, submission } = attempt;
  if (outcome.kind === 'submitted') return identify(cluster, attempt, outcome);
  if (!('since' in outcome)) return outcome;
  const { since, refusal, numbers = [] } = outcome;
  await cluster.queue.followAll(optionValue(submission.sbatchArgs, 'clusters'));
  const jobs = await cluster.jobs.refresh();
  const known = new Set((await records.of(cluster)).map(({ jobId }) => jobId));
  const job = jobs.find(
    (one) =>
      (runs(one, script) || numbers.includes(submittedId(one.id))) &&
      isNewerThan(one, since) &&
      !known.has(submittedId(one.id)),
  );
  // Much later, a job that sbatch took in silence may have come and gone.
  if (!job) return refusal?.stderr && !numbers[0] ? { kind: 'rejected', error: refusal } : outcome;
  return finish(cluster, attempt, job, since);
}

/** For a job that had to be found in the queue. */
async function finish(
  cluster: Cluster,
  { jobFolders }: Attempt,
  job: Job,
  sentAt: number,
): Promise<Outcome> {
  const jobId = submittedId(job.id);
  const stillHeld = (): string =>
    `Job ${jobId} may still be held. Create its log folders, then release it.`;
  const warnings = jobFolders
    ? await cluster.run(finishFolders(jobFolders, jobId)).catch(stillHeld)
    : '';
  await cluster.followUp();
  return { kind: 'submitted', jobId, warnings, sentAt };
}

/** A wrapper that sets SLURM_CONF sends a job to another cluster, and sbatch doesn't say so. */
async function identify(
  cluster: Cluster,
  attempt: Attempt,
  { jobId: plain, clusterName, sentAt = 0, warnings }: Outcome & { kind: 'submitted' },
): Promise<Outcome> {
  const jobId = await cluster.queue.follow(plain, clusterName);
  const hasId = (job: Job): boolean => plainId(submittedId(job.id)) === plain;
  const isIt = (job: Job): boolean =>
    hasId(job) && (runs(job, attempt.script) || isNewerThan(job, sentAt));
  const isShown = (): boolean | undefined =>
    cluster.jobs.reading.last?.value.some((job) => submittedId(job.id) === jobId && isIt(job));
  if (!isShown()) await cluster.followUp();
  const { last, error } = cluster.jobs.reading;
  const submitted = { kind: 'submitted', jobId, warnings, sentAt } as const;
  if (clusterName !== undefined || error || !last || isShown()) return submitted;

  const { user } = (await cluster.connection.resume()).account;
  const job = await cluster.queue.search(user, isIt);
  if (job) return finish(cluster, attempt, job, sentAt);
  // It may have ended and been forgotten.
  if (!last.value.some(({ id }) => submittedId(id) === jobId)) return submitted;
  const summary = `sbatch queued job ${plain} on a Slurm cluster that this login doesn't show.`;
  const nextStep = `It is not the job ${plain} in your list. Follow it from a terminal, and don't submit it again.`;
  return { kind: 'rejected', error: new HpcError('unsupported', summary, { nextStep }) };
}

function runs({ command }: Job, script: string): boolean {
  return `${command} `.startsWith(`${script} `);
}

function isNewerThan({ submitTime }: Job, time: number): boolean {
  return (submitTime ?? 0) >= time - CLOCK_SKEW_MS;
}
