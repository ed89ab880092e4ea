import { randomUUID } from 'node:crypto';
import { Backlog } from '../../base/async';
import { Emitter } from '../../base/emitter';
import { HpcError, messageOf, systemCode, toHpcError } from '../../base/errors';
import type { Log } from '../../base/log';
import type { Cluster } from '../../cluster/cluster';
import type { Account } from '../../slurm/account';
import { discardReceipt, readReceipt, type Outcome, type Submission } from '../../slurm/sbatch';
import type { Allocations, Plan } from '../attach/allocations';
import type { JobRecords, Origin } from '../jobs/records';
import { withoutOptions } from '../jobs/submitLine';
import { inOurHomeFolder } from '../shared/remoteFolder';
import { Attempts, type Attempt } from './attempts';
import { askQueue, sendAttempt } from './outcomes';

const SETTLE_PAUSE_MS = 2000;

export interface Prepared extends Submission {
  readonly origin?: Origin;
}

export interface Order {
  /** The same for the same script and options. */
  readonly key: string;
  /** What the job is for, if Attach submits it. */
  readonly plan?: Plan;
}

export interface Submitted {
  readonly jobId: string;
  /** What sbatch said although it took the job. */
  readonly warnings: string;
  readonly origin?: Origin;
}

export interface Settled {
  readonly cluster: Cluster;
  readonly script: string;
  readonly outcome: Outcome;
  readonly origin?: Origin;
}

/**
 * Submits each job exactly once. An attempt is noted on the laptop before sbatch runs and leaves a
 * receipt on the cluster, so that its outcome can be learned after any failure in between.
 */
export class Submitter {
  readonly attempts: Attempts;
  private readonly backlog = new Backlog();
  private readonly settling = new Map<string, Promise<Outcome>>();
  private readonly settled = new Emitter<Settled>();
  /** Fires when we learn what came of a submission that had to be left unconfirmed. */
  readonly onDidSettle = this.settled.event;

  constructor(
    folder: string,
    private readonly records: JobRecords,
    private readonly allocations: Allocations,
    private readonly log: Log,
  ) {
    this.attempts = new Attempts(folder);
  }

  /** Both steps, for a caller who has nothing to do between them but `prepare` the job's files. */
  async submit(
    cluster: Cluster,
    order: Order & { readonly prepare: (account: Account) => Promise<Prepared> },
    signal?: AbortSignal,
  ): Promise<Submitted> {
    const earlier = await this.findEarlier(cluster, order.key, signal);
    if (earlier) return earlier;
    return this.send(cluster, order, await order.prepare(await cluster.connect(signal)), signal);
  }

  /** The job of an unconfirmed attempt with this key. It throws while that is still in doubt. */
  async findEarlier(
    cluster: Cluster,
    key: string,
    signal?: AbortSignal,
  ): Promise<Submitted | undefined> {
    await this.backlog.catchUp();
    const abandoned = await this.attempts.abandonedOn(cluster.config.host);
    const earlier = abandoned.find((attempt) => attempt.key === key);
    await cluster.connect(signal);
    if (!earlier) return undefined;
    const outcome = await this.settle(cluster, earlier);
    if (outcome.kind === 'running') throw unconfirmed(outcome.stderr);
    if (outcome.kind === 'unknown') throw mayHaveRun();
    return outcome.kind === 'submitted' ? { ...outcome, origin: earlier.origin } : undefined;
  }

  /**
   * Runs sbatch and records the job. `signal` counts until sbatch starts. From then on the caller
   * has to learn the job's id.
   */
  async send(
    cluster: Cluster,
    order: Order,
    prepared: Prepared,
    signal?: AbortSignal,
  ): Promise<Submitted> {
    // With --wait, sbatch would hold its answer back until the job has ended.
    const submission = { ...prepared, sbatchArgs: withoutOptions(prepared.sbatchArgs, ['wait']) };
    const { script, cwd, sbatchArgs, args, origin, jobFolders } = submission;
    const account = await cluster.connect(signal);
    signal?.throwIfAborted();
    const receipt = inOurHomeFolder(account, 'receipts', randomUUID());
    const attempt = await this.attempts.begin({
      host: cluster.config.host,
      key: order.key,
      plan: order.plan,
      receipt,
      script,
      submission: { script, cwd, sbatchArgs, args },
      origin,
      jobFolders,
    });
    const outcome = await sendAttempt(cluster, this.records, attempt, submission);
    if ('since' in outcome) {
      await this.nowOrLater(() => this.attempts.abandon(attempt));
      throw unconfirmed(outcome.stderr);
    }
    // An abandoned attempt keeps its receipt, which stops a late sbatch, and so does an open one.
    if (await this.close(cluster, attempt, outcome, process.pid)) {
      cluster.run(discardReceipt(receipt)).catch(this.warn);
    }
    if (outcome.kind === 'submitted') return { ...outcome, origin };
    throw outcome.kind === 'rejected' ? outcome.error : neverRan();
  }

  async settleAbandoned(cluster: Cluster): Promise<void> {
    await this.backlog.catchUp();
    for (const attempt of await this.attempts.abandonedOn(cluster.config.host)) {
      await this.settle(cluster, attempt);
    }
  }

  /** Learns what came of an abandoned attempt, and ends it unless sbatch may still be running. */
  private settle(cluster: Cluster, attempt: Attempt): Promise<Outcome> {
    const work = async (): Promise<Outcome> => {
      const receipt = await cluster.run(readReceipt(attempt.receipt));
      const outcome = await askQueue(cluster, this.records, attempt, receipt);
      if (outcome.kind === 'running') return outcome;
      await this.close(cluster, attempt, outcome);
      this.settled.fire({ cluster, script: attempt.script, outcome, origin: attempt.origin });
      return outcome;
    };
    // Our own reading of the queue asks for a settling too. It must not start another.
    const askAgainLater = (): void => {
      setTimeout(() => this.settling.delete(attempt.receipt), SETTLE_PAUSE_MS).unref();
    };
    let result = this.settling.get(attempt.receipt);
    if (!result) {
      result = work();
      this.settling.set(attempt.receipt, result);
      result.then(({ kind }) => {
        if (kind === 'running') askAgainLater();
      }, askAgainLater);
    }
    return result;
  }

  /** The attempt ends last, so that a window that dies on the way leaves the job to the next. */
  private async close(
    cluster: Cluster,
    attempt: Attempt,
    outcome: Outcome,
    waiter?: number,
  ): Promise<boolean> {
    return this.nowOrLater(async (isLate) => {
      if (outcome.kind === 'submitted') {
        const { jobId } = outcome;
        const { plan } = attempt;
        await this.records.add(cluster, jobId, attempt).catch((error: unknown) => {
          // A full disk may pass. A damaged file won't, and must not stop every later job.
          if (systemCode(toHpcError(error).cause)) throw error;
          this.warn(error);
        });
        if (plan) await this.allocations.add(cluster, jobId, plan, isLate ? undefined : waiter);
      }
      await this.attempts.end(attempt);
    });
  }

  /** Never throws: a job that may exist must not look like a failure, or it is submitted again. */
  private async nowOrLater(write: (isLate: boolean) => Promise<void>): Promise<boolean> {
    try {
      await write(false);
      return true;
    } catch (error) {
      this.warn(error);
      this.backlog.add(() => write(true));
      return false;
    }
  }

  private readonly warn = (error: unknown): void => this.log.warn(messageOf(error));
}

function unconfirmed(stderr: string): HpcError {
  return new HpcError('submit-unconfirmed', 'It is not known yet whether Slurm took the job.', {
    stderr,
    nextStep: 'You will be told once the cluster answers. Submitting it again checks first.',
  });
}

function mayHaveRun(): HpcError {
  return new HpcError(
    'submit-unconfirmed',
    'The last try is not in the queue, but it may have run.',
    {
      nextStep: 'Look for it with sacct. If it is not there, submit once more.',
    },
  );
}

function neverRan(): HpcError {
  return new HpcError('connection-lost', 'The job did not reach Slurm.', {
    nextStep: 'Submit it again.',
  });
}
