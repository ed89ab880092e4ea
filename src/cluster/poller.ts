const JITTER = 0.1;
/** After the user's own action, a job usually changes state within seconds. */
const FOLLOW_UP_MS = [3000, 5000, 10_000];

/** Calls `poll` again and again, never twice at once. */
export class Poller {
  private timer: NodeJS.Timeout | undefined;
  private followUps: number[] = [];
  private lastPollAt = Date.now();
  private isPolling = false;
  private isDisposed = false;

  constructor(
    /** Gets the time that was waited: whatever is younger was read by someone else meanwhile. */
    private readonly poll: (waitedMs: number) => Promise<void>,
    /** Undefined while there is no reason to poll. */
    private readonly intervalMs: () => number | undefined,
  ) {}

  /** Call it when the interval may have changed. */
  reschedule(): void {
    clearTimeout(this.timer);
    const interval = this.intervalMs();
    if (interval === undefined || this.isPolling || this.isDisposed) return;
    // Jitter keeps a classroom of laptops from asking in step.
    const delay = this.followUps[0] ?? interval * (1 + Math.random() * JITTER);
    const tick = (): void => void this.tick(this.followUps.shift() ?? interval);
    this.timer = setTimeout(tick, this.lastPollAt + delay - Date.now()).unref();
  }

  /** Counts the interval from now. */
  restart(): void {
    this.lastPollAt = Date.now();
    this.reschedule();
  }

  hurry(): void {
    this.followUps = [...FOLLOW_UP_MS];
    this.restart();
  }

  dispose(): void {
    this.isDisposed = true;
    this.reschedule();
  }

  private async tick(waitedMs: number): Promise<void> {
    this.isPolling = true;
    try {
      await this.poll(waitedMs);
    } finally {
      this.isPolling = false;
      this.restart();
    }
  }
}
