import { coalesce, sleep } from '../../../base/async';
import { Emitter, type Disposable } from '../../../base/emitter';
import { hasKind, toHpcError, type HpcError } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import { isInArray, rowsNamed, taskIndexes, taskOf } from '../../../slurm/arrays';
import { hasFailed, isLive, isRunning, type Job } from '../../../slurm/job';
import type { RunContext } from '../../runs/context';
import { measure, measuredNodes, type Sample } from './monitor';
import { reportOn, type Report } from './report';

/** Half an hour of one node's. */
const KEPT_SAMPLES = 600;
/** Accounting lags the queue by seconds. */
const USAGE_DELAYS_MS = [3000, 15_000];

/** Keeps what is known about a job or an array up to date, for as long as someone looks at it. */
export class JobWatch implements Disposable {
  samples: readonly Sample[] = [];
  problem: HpcError | undefined;
  private readonly changes = new Emitter();
  readonly onDidChange = this.changes.event;
  private readonly stop = new AbortController();
  private readonly subscription: Disposable;
  private isMeasuring = false;
  /** A sampler that keeps dying is started no more often than the queue is read. */
  private nextSamplerAt = 0;

  static async start(context: RunContext, cluster: Cluster, id: string): Promise<JobWatch> {
    // It may be an array's id.
    if (context.history.known(cluster, id)?.id !== id) await context.history.find(cluster, id);
    const report = await reportOn(context, cluster, subjectOf(context, cluster, id)?.id ?? id);
    return new JobWatch(context, cluster, id, report);
  }

  private constructor(
    private readonly context: RunContext,
    readonly cluster: Cluster,
    readonly id: string,
    public report: Report,
  ) {
    this.subscription = context.history.onDidChange((changed) => {
      if (changed === cluster) void this.update();
    });
    void this.keepMeasuring();
    void this.awaitUsage();
  }

  /** Undefined unless it is an array that is watched. */
  get tasks(): readonly Job[] | undefined {
    const rows = rowsNamed(this.context.history.of(this.cluster).jobs, this.id);
    return !isInArray(this.id) && isInArray(this.report.job.id) ? rows : undefined;
  }

  /** Also tries again what has failed. */
  retry(): void {
    this.nextSamplerAt = 0;
    this.problem = undefined;
    void this.update();
  }

  dispose(): void {
    this.stop.abort();
    this.subscription.dispose();
  }

  private readonly update = coalesce(async (): Promise<void> => {
    const before = this.report.job;
    const job = subjectOf(this.context, this.cluster, this.id) ?? before;
    const { record, move, notices } = this.report;
    // It moves in its first moments, if at all.
    const mayHaveMoved =
      record?.origin?.run?.spareFolder !== undefined &&
      !move &&
      job.state === 'RUNNING' &&
      (before.secondsUsed ?? 0) < 120;
    if (mayHaveMoved) await this.readReport(job.id);
    else if (isLive(job)) this.report = { job, record, move, notices };
    else if (job.id !== before.id || job.state !== before.state) {
      await this.readReport(job.id);
      void this.awaitUsage();
    }
    void this.keepMeasuring();
    this.changes.fire();
  });

  private async readReport(id: string): Promise<void> {
    try {
      this.report = await reportOn(this.context, this.cluster, id);
      this.problem = undefined;
    } catch (error) {
      this.problem = toHpcError(error);
    }
  }

  private async awaitUsage(): Promise<void> {
    for (const delay of USAGE_DELAYS_MS) {
      const { job, usage } = this.report;
      if (isLive(job) || usage || this.tasks) return;
      await sleep(delay);
      if (this.stop.signal.aborted) return;
      await this.readReport(job.id);
      this.changes.fire();
    }
  }

  private get wantsSampler(): boolean {
    const isBusy = this.isMeasuring || Date.now() < this.nextSamplerAt || this.stop.signal.aborted;
    return isRunning(this.report.job) && !this.tasks && !isBusy;
  }

  /** When a sampler ends, the queue tells whether the job has too. If not, another starts. */
  private async keepMeasuring(): Promise<void> {
    const { job } = this.report;
    const nodes = measuredNodes(job);
    if (!this.wantsSampler || !nodes[0]) return;
    this.isMeasuring = true;
    this.nextSamplerAt = Date.now() + this.cluster.site.slurm.pollSeconds * 1000;
    let count = 0;
    const onSamples = (samples: readonly Sample[]): void => {
      count++;
      this.samples = [...this.samples, ...samples].slice(-KEPT_SAMPLES * nodes.length);
      this.problem = undefined;
      this.changes.fire();
    };
    try {
      await measure(
        this.cluster,
        { rawId: job.rawId, node: nodes.join() },
        onSamples,
        this.stop.signal,
      );
    } catch (error) {
      // A sampler that worked is ended along with its job.
      if (count === 0 && hasKind(error, 'command-failed')) {
        this.nextSamplerAt = Infinity;
        this.problem = toHpcError(error);
      }
    }
    this.isMeasuring = false;
    this.changes.fire();
    if (count > 0 && !this.stop.signal.aborted) await this.cluster.jobs.tryRefresh();
  }
}

/** For an array, its first failed task stands for it. */
function subjectOf({ history }: RunContext, cluster: Cluster, id: string): Job | undefined {
  const failed = isInArray(id)
    ? undefined
    : rowsNamed(history.of(cluster).jobs, id).find(hasFailed);
  return failed ? taskOf(failed, taskIndexes(failed.id)[0] ?? 0) : history.known(cluster, id);
}
