import { coalesce, sleep } from '../base/async';
import { Emitter, type Disposable } from '../base/emitter';
import { toHpcError, type HpcError } from '../base/errors';
import { GLANCE_MS, type Answer, type SharedReading } from './sharedReading';

/** After this, the window that took a request up has failed or gone. */
const ANSWER_MS = 3000;

export interface Reading<T> {
  /** The last good answer. */
  readonly last?: Answer<T>;
  /** Why `last` is stale. */
  readonly error?: HpcError;
  /** Whether `last` is from an earlier time, and only stands in until there is a new one. */
  readonly isOld?: boolean;
}

export type Found<T> = T[] | Omit<Answer<T>, 'at'>;

/** One kind of fact about a cluster, as this window or another last read it. */
export class Feed<T> {
  reading: Reading<T> = {};
  private recalled: Answer<T> | undefined;
  /** How old the last answer was when this window got it. */
  private lateByMs = 0;
  private isRefreshing = false;
  private sharing: Promise<void> | undefined;
  private watcher: Promise<Disposable | undefined> | undefined;
  private readonly changes = new Emitter();
  readonly onDidChange = this.changes.event;

  constructor(
    private readonly read: () => Promise<Found<T>>,
    private readonly shared: SharedReading<T>,
    /** Whether it can read at once, and so for others. */
    private readonly isConnected: () => boolean = () => false,
  ) {}

  /** Asks the cluster. Calls that overlap share an answer. */
  readonly refresh = coalesce(async (): Promise<readonly T[]> => {
    this.watchOtherWindows();
    const at = Date.now();
    this.isRefreshing = true;
    try {
      const found = await this.read();
      const last = Array.isArray(found) ? { value: found, at } : { ...found, at };
      this.reading = { last };
      this.lateByMs = 0;
      // Whoever waits for the answer has it first.
      setImmediate(() => this.changes.fire());
      this.sharing = this.share();
      return last.value;
    } catch (cause) {
      const error = toHpcError(cause);
      this.markStale(error);
      throw error;
    } finally {
      this.isRefreshing = false;
    }
  });

  /** The last answer however old it is, or else a first one. */
  async latest(): Promise<readonly T[]> {
    return this.reading.last?.value ?? this.refresh();
  }

  /** The last answer, which may be from before this window opened. It asks nothing. */
  async lastKnown(): Promise<readonly T[]> {
    return (this.reading.last ?? (await this.shared.read()))?.value ?? [];
  }

  /** Reads the stored answer for `shown` alone. It is no reading, so nothing follows from it. */
  async recall(): Promise<void> {
    if (!this.reading.last) this.recalled = await this.shared.read();
  }

  /** For a view: the reading or else what was recalled. One that came later than this is old too. */
  shown(maxAgeMs: number): Reading<T> {
    const { last, error } = this.reading;
    if (last) return { last, error, isOld: this.lateByMs > maxAgeMs };
    return { last: this.recalled, error, isOld: this.recalled !== undefined };
  }

  /** Like `refresh`, but a failure shows in `reading` alone. */
  async tryRefresh(): Promise<void> {
    await this.refresh().catch(() => undefined);
  }

  /** Asks the cluster only if no window has done so lately, or is doing so now. */
  async poll(maxAgeMs: number): Promise<void> {
    const isDue = async (): Promise<boolean> => {
      await this.adopt();
      const { last, error } = this.reading;
      if (this.isRefreshing) return false;
      return !last || error !== undefined || Date.now() - last.at >= maxAgeMs;
    };
    if (!(await isDue())) return;
    await this.shared.claim(async () => {
      if (await isDue()) await this.tryRefresh();
      await this.sharing;
    });
  }

  /**
   * Has a window that is connected ask the cluster, which takes one round trip where a session of
   * our own would take four. False if none has.
   */
  async refreshElsewhere(): Promise<boolean> {
    const askedAt = Date.now();
    if (!(await this.shared.request())) return false;
    while (Date.now() - askedAt < ANSWER_MS) {
      await this.adopt();
      if ((this.reading.last?.at ?? 0) >= askedAt) return true;
      await sleep(GLANCE_MS);
    }
    return false;
  }

  /** Unless the last answer is younger than `afterMs`. */
  markStale(error: HpcError, afterMs = 0): void {
    const { last } = this.reading;
    if (!last || Date.now() - last.at >= afterMs) this.set({ last, error });
  }

  /** Takes over another window's answer if it is newer. */
  async adopt(): Promise<void> {
    this.watchOtherWindows();
    const last = await this.shared.read(this.reading.last?.at);
    if (!last || last.at <= (this.reading.last?.at ?? 0)) return;
    this.lateByMs = Date.now() - last.at;
    this.set({ last });
  }

  async untilShared(): Promise<void> {
    await this.sharing;
  }

  dispose(): void {
    void this.watcher?.then((watcher) => watcher?.dispose());
    this.watcher = Promise.resolve(undefined);
  }

  private readonly share = coalesce(async (): Promise<void> => {
    if (this.reading.last) await this.shared.write(this.reading.last);
  });

  watchOtherWindows(): void {
    this.watcher ??= this.shared.watch(
      () => void this.adopt(),
      () => void this.answerRequest(),
    );
  }

  private async answerRequest(): Promise<void> {
    if (this.isConnected() && (await this.shared.takeRequest())) await this.tryRefresh();
  }

  private set(reading: Reading<T>): void {
    this.reading = reading;
    this.changes.fire();
  }
}
