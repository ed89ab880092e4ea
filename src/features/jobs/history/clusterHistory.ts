import * as v from 'valibot';
import { coalesce } from '../../../base/async';
import { messageOf } from '../../../base/errors';
import type { Log } from '../../../base/log';
import { Store } from '../../../base/store';
import type { Cluster } from '../../../cluster/cluster';
import { staleOn } from '../../../cluster/queue';
import { familiesOf, familyId, isRange, type Family } from '../../../slurm/arrays';
import { withComponentIds } from '../../../slurm/components';
import { isLive, isPending, type Job } from '../../../slurm/job';
import { readSeconds } from '../../../slurm/setup';
import { readFinished, withRules, type Which } from './accounted';
import { asGone, fold, newest, without, withoutEmptyRanges, withWhatWasSeen } from './merge';
import { movedOn } from './phases';

const WEEK_MS = 7 * 24 * 3600_000;
/** Slurm's default MinJobAge: a job that came and went in a longer gap was never in our sight. */
const QUEUE_MEMORY_MS = 300_000;

const jobShape = v.object({ id: v.string(), state: v.string(), nodes: v.array(v.string()) });
const stored = v.object({
  /** When the queue was read, and when accounting was last asked for all that had ended. */
  readAt: v.number(),
  accountedAt: v.number(),
  jobs: v.array(v.custom<Job>((job) => v.is(jobShape, job))),
});

export interface Listeners {
  readonly onChange: () => void;
  /** Gets the jobs and arrays that have started or ended. */
  readonly onMove: (families: readonly Family[]) => void;
}

/** One cluster's queue, together with the jobs that Slurm's controller has forgotten. */
export class ClusterHistory {
  jobs: readonly Job[] = [];
  /** What to draw until `hasQueue`. */
  lastKnown: readonly Job[] = [];
  /** Whether accounting has been asked, and the site has none. */
  lacksAccounting = false;
  private readonly store: Store<v.InferOutput<typeof stored>>;
  private readonly createdAt = Date.now();
  private loading: Promise<void> | undefined;
  private queue: readonly Job[] | undefined;
  private readAt = 0;
  private accountedAt = 0;
  private hasGap = true;
  private accounted: readonly Job[] = [];
  private saved = '';
  private minJobAge: number | undefined;

  constructor(
    private readonly cluster: Cluster,
    file: string,
    private readonly log: Log,
    private readonly listeners: Listeners,
  ) {
    this.store = new Store(file, stored);
  }

  get hasQueue(): boolean {
    return this.queue !== undefined;
  }

  /** Fills `lastKnown` from the disk. It changes nothing else, so no job seems to start or end. */
  async recall(): Promise<void> {
    if (this.hasQueue) return;
    // A damaged file is reported by the first update.
    const [[record]] = await Promise.all([
      this.store.read().catch(() => []),
      this.cluster.jobs.recall(),
    ]);
    const queue = this.cluster.shown.jobs.last?.value ?? [];
    const finished = record?.jobs.filter((job) => !isLive(job)) ?? [];
    this.lastKnown = [...queue, ...(await without(finished, queue))];
  }

  /** Takes in the latest reading of the queue. `jobs` is up to date once it resolves. */
  readonly update = coalesce(async (): Promise<void> => {
    await (this.loading ??= this.load().catch(this.warn));
    const { last } = this.cluster.jobs.reading;
    // Another window may have recorded more than this reading knows.
    const isNew = last && last.value !== this.queue && !this.isBehind(last.at);
    const queue = isNew ? last.value : this.queue;
    if (!queue || (!isNew && this.accounted.length === 0)) return;

    const before = withComponentIds(this.jobs, queue);
    const answer = withComponentIds(this.accounted, queue.concat(before));
    this.accounted = [];
    const accounted = await withWhatWasSeen(await without(answer, queue), before);
    const unseen = await without(await without(before, queue), accounted);
    const stale = (last?.silent ?? [])
      .flatMap(({ cluster }) => staleOn(cluster, unseen))
      .filter(isLive);
    const forgotten = stale[0] ? await without(unseen, stale) : unseen;
    const gone = await this.asEnded(forgotten, queue, isNew ? last.at : this.readAt);
    const finished = await newest(await fold([...accounted, ...gone]));
    // What the user has just asked for is kept for now, however old it is.
    const asked = await without(accounted, finished);
    this.jobs = await withoutEmptyRanges([...queue, ...stale, ...finished, ...asked]);

    if (isNew) {
      const since = this.queue ? -Infinity : this.createdAt;
      const moved = await movedOn(before, this.jobs, queue, since);
      void this.announce(moved, forgotten.some(isLive) ? this.readAt : undefined);
      const { hiddenPollSeconds } = this.cluster.site.slurm;
      this.hasGap ||= last.at - this.readAt > Math.max(QUEUE_MEMORY_MS, 2000 * hiddenPollSeconds);
      this.queue = queue;
      this.readAt = last.at;
    }
    this.listeners.onChange();
    await this.save().catch(this.warn);
  });

  /** Asks accounting for what ended while no window was looking, if there was such a time. */
  async catchUp(): Promise<void> {
    if (!this.hasGap || !this.queue || this.cluster.connection.state.status !== 'connected') return;
    this.hasGap = false;
    const [since, now] = [this.accountedAt, Date.now()];
    if ((await this.readSince(since).catch(this.warn)) !== true) return;
    this.accountedAt = now;
    await this.save().catch(this.warn);
  }

  /** False where the site has no accounting. */
  async read(which: Which): Promise<boolean> {
    const jobs = await readFinished(this.cluster, which);
    this.lacksAccounting = !jobs;
    if (jobs) await this.add(await withRules(this.cluster, await fold(jobs), this.jobs));
    return !this.lacksAccounting;
  }

  /** Takes in jobs that have ended. */
  async add(jobs: Iterable<Job>): Promise<void> {
    const rows = await fold(jobs);
    const waiting = this.accounted;
    this.accounted = [...rows, ...(await without(waiting, rows))];
    await this.update();
  }

  /**
   * Slurm keeps no trace of a task that is cancelled out of a waiting range. One that had run
   * since the last reading would still be in the queue.
   */
  private async asEnded(jobs: readonly Job[], queue: readonly Job[], now: number): Promise<Job[]> {
    const wasWaiting = (job: Job): boolean =>
      isPending(job) && isRange(job.id) && familiesOf(queue).has(familyId(job.id));
    if (!jobs.some(wasWaiting)) return jobs.map(asGone);
    this.minJobAge ??= await this.cluster.run(readSeconds('MinJobAge')).catch(() => undefined);
    const isRecent = now - this.readAt < 1000 * (this.minJobAge ?? 0);
    return jobs.map((job) =>
      isRecent && wasWaiting(job) ? { ...asGone(job), state: 'CANCELLED' } : asGone(job),
    );
  }

  private readSince(time: number): Promise<boolean> {
    return this.read({ seconds: Math.min(Date.now() - time + QUEUE_MEMORY_MS, WEEK_MS) / 1000 });
  }

  /** If a job has left the queue unseen since `lostSince`, accounting is first asked how it ended. */
  private async announce(ids: readonly string[], lostSince: number | undefined): Promise<void> {
    if (lostSince !== undefined) await this.readSince(lostSince).catch(this.warn);
    const families = familiesOf(this.jobs);
    const moved = ids.map((id) => families.get(id)).filter((family) => family !== undefined);
    if (moved.length > 0) this.listeners.onMove(moved);
  }

  /** After the clock is put back, every reading would seem so. */
  private isBehind(readAt: number): boolean {
    return readAt < this.readAt && this.readAt <= Date.now();
  }

  private async load(): Promise<void> {
    const [record] = await this.store.read();
    if (record) ({ jobs: this.jobs, readAt: this.readAt, accountedAt: this.accountedAt } = record);
  }

  private async save(): Promise<void> {
    const { readAt, accountedAt } = this;
    const jobs = await newest(await fold(this.jobs));
    const summary = `${accountedAt} ${jobs.map(({ id, state }) => id + state).join()}`;
    if (summary === this.saved) return;
    this.saved = summary;
    await this.store.update(async ([other]) => {
      if (other && other.readAt > readAt && other.readAt <= Date.now()) return [other];
      const theirs = await without(other?.jobs.filter((job) => !isLive(job)) ?? [], jobs);
      return [{ readAt, accountedAt, jobs: await newest([...jobs, ...theirs]) }];
    });
  }

  private readonly warn = (error: unknown): void => this.log.warn(messageOf(error));
}
