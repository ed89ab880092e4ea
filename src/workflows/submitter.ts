import { randomUUID } from 'node:crypto';
import * as path from 'node:path';
import * as v from 'valibot';
import { sleep } from '../base/async';
import { Emitter } from '../base/emitter';
import { hasKind, HpcError, messageOf, toHpcError } from '../base/errors';
import type { Log } from '../base/log';
import { Store } from '../base/store';
import type { Cluster } from '../cluster/cluster';
import type { Account } from '../slurm/account';
import { submittedId } from '../slurm/job';
import {
  discardReceipt,
  readReceipt,
  sbatch,
  type Outcome,
  type Submission,
} from '../slurm/sbatch';
import type { JobRecords } from './jobRecords';
import { inOurFolder } from './remoteFolder';

const RECOVERY_DELAYS_MS = [500, 1000, 2000, 4000, 8000];
/** An attempt this old belongs to a window that was closed. */
const ABANDONED_AFTER_MS = 10 * 60_000;
/** Between the login node's clock and the controller's. */
const CLOCK_SKEW_MS = 5000;

const attemptRecord = v.object({
  host: v.string(),
  key: v.string(),
  receipt: v.string(),
  script: v.string(),
  /** From when on any window may settle it. */
  abandonedAt: v.number(),
});

type Attempt = v.InferOutput<typeof attemptRecord>;

export interface Order {
  /** The same for the same script and options. */
  readonly key: string;
  /** Puts what the job needs on the cluster. */
  readonly prepare: (account: Account) => Promise<Submission>;
}

export interface Submitted {
  readonly jobId: string;
  /** What sbatch said although it took the job. */
  readonly warnings: string;
}

export interface Settled {
  readonly cluster: Cluster;
  readonly script: string;
  /** Undefined if no job came of it. */
  readonly jobId: string | undefined;
}

/**
 * Submits each job exactly once. An attempt is noted on the laptop before sbatch runs and leaves a
 * receipt on the cluster, so that its outcome can be learned after any failure in between.
 */
export class Submitter {
  private readonly attempts: Store<Attempt>;
  private readonly settling = new Map<string, Promise<string | undefined>>();
  private readonly settled = new Emitter<Settled>();
  /** Fires when we learn what came of a submission that had to be left unconfirmed. */
  readonly onDidSettle = this.settled.event;

  constructor(
    folder: string,
    private readonly records: JobRecords,
    private readonly log: Log,
  ) {
    this.attempts = new Store(path.join(folder, 'submissions.json'), attemptRecord);
  }

  /** `signal` counts until sbatch starts. From then on the caller has to learn the job's id. */
  async submit(cluster: Cluster, order: Order, signal?: AbortSignal): Promise<Submitted> {
    // Someone who tries again after an unconfirmed submission wants one job, not two.
    const earlier = (await this.abandoned(cluster)).find(({ key }) => key === order.key);
    const account = await cluster.connect(signal);
    const earlierJob = earlier && (await this.settle(cluster, earlier));
    if (earlierJob !== undefined) return { jobId: earlierJob, warnings: '' };

    const submission = await order.prepare(account);
    signal?.throwIfAborted();
    const attempt = {
      host: cluster.config.host,
      key: order.key,
      receipt: inOurFolder(account, 'receipts', randomUUID()),
      script: submission.script,
      abandonedAt: Date.now() + ABANDONED_AFTER_MS,
    };
    await this.attempts.update((attempts) => [...attempts, attempt]);
    const outcome = await this.send(cluster, attempt, submission);
    if (outcome.kind === 'unknown') {
      await this.attempts.update((attempts) =>
        attempts.map((old) => (old.receipt === attempt.receipt ? { ...old, abandonedAt: 0 } : old)),
      );
      throw unconfirmed(outcome.stderr);
    }
    await this.close(cluster, attempt, outcome);
    if (outcome.kind === 'submitted') return outcome;
    throw outcome.kind === 'rejected' ? outcome.error : neverRan();
  }

  async settleAbandoned(cluster: Cluster): Promise<void> {
    for (const attempt of await this.abandoned(cluster)) await this.settle(cluster, attempt);
  }

  private async abandoned(cluster: Cluster): Promise<Attempt[]> {
    return (await this.attempts.read()).filter(
      ({ host, abandonedAt }) => host === cluster.config.host && abandonedAt <= Date.now(),
    );
  }

  private async send(cluster: Cluster, attempt: Attempt, submission: Submission): Promise<Outcome> {
    let outcome: Outcome | undefined;
    let failure = '';
    for (const delay of [0, ...RECOVERY_DELAYS_MS]) {
      await sleep(delay);
      try {
        outcome ??= await cluster.run(sbatch(attempt.receipt, submission));
        outcome = await this.askQueueIfUnknown(cluster, attempt, outcome);
        if (outcome.kind !== 'unknown') return outcome;
      } catch (cause) {
        const error = toHpcError(cause);
        if (hasKind(error, 'submit-rejected', 'bad-input')) return { kind: 'rejected', error };
        failure = error.summary;
      }
    }
    return outcome ?? { kind: 'unknown', since: 0, stderr: failure };
  }

  private async askQueueIfUnknown(
    cluster: Cluster,
    { script }: Attempt,
    outcome: Outcome,
  ): Promise<Outcome> {
    if (outcome.kind !== 'unknown') return outcome;
    const jobs = await cluster.jobs.refresh();
    const known = new Set((await this.records.of(cluster)).map(({ jobId }) => jobId));
    const job = jobs.find(
      ({ id, command, submitTime }) =>
        `${command} `.startsWith(`${script} `) &&
        (submitTime ?? 0) >= outcome.since - CLOCK_SKEW_MS &&
        !known.has(submittedId(id)),
    );
    return job ? { kind: 'submitted', jobId: submittedId(job.id), warnings: '' } : outcome;
  }

  /** The id of the job that an abandoned attempt made, if it made one. */
  private settle(cluster: Cluster, attempt: Attempt): Promise<string | undefined> {
    const work = async (): Promise<string | undefined> => {
      const receipt = await cluster.run(readReceipt(attempt.receipt));
      const outcome = await this.askQueueIfUnknown(cluster, attempt, receipt);
      await this.close(cluster, attempt, outcome);
      const jobId = outcome.kind === 'submitted' ? outcome.jobId : undefined;
      this.settled.fire({ cluster, script: attempt.script, jobId });
      return jobId;
    };
    const result = this.settling.get(attempt.receipt) ?? work();
    this.settling.set(attempt.receipt, result);
    result.catch(() => this.settling.delete(attempt.receipt));
    return result;
  }

  /** Never throws: a job that exists must not look like a failure, or it is submitted again. */
  private async close(cluster: Cluster, attempt: Attempt, outcome: Outcome): Promise<void> {
    const warn = (error: unknown): void => this.log.warn(messageOf(error));
    await this.attempts
      .update((attempts) => attempts.filter(({ receipt }) => receipt !== attempt.receipt))
      .catch(warn);
    if (outcome.kind === 'submitted') {
      await cluster.followUp();
      await this.records.add(cluster, outcome.jobId).catch(warn);
    }
    // An abandoned attempt keeps its receipt: it stops a late sbatch, and another window may ask.
    if (attempt.abandonedAt > Date.now()) cluster.run(discardReceipt(attempt.receipt)).catch(warn);
  }
}

function unconfirmed(stderr: string): HpcError {
  return new HpcError('submit-unconfirmed', 'It is not known yet whether Slurm took the job.', {
    stderr,
    nextStep: 'You will be told once the cluster answers. Submitting it again checks first.',
  });
}

function neverRan(): HpcError {
  return new HpcError('connection-lost', 'The job did not reach Slurm.', {
    nextStep: 'Submit it again.',
  });
}
