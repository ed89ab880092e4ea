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
    private readonly poll: () => Promise<void>,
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
    this.timer = setTimeout(() => void this.tick(), this.lastPollAt + delay - Date.now()).unref();
  }

  hurry(): void {
    this.followUps = [...FOLLOW_UP_MS];
    this.lastPollAt = Date.now();
    this.reschedule();
  }

  dispose(): void {
    this.isDisposed = true;
    this.reschedule();
  }

  private async tick(): Promise<void> {
    this.followUps.shift();
    this.isPolling = true;
    try {
      await this.poll();
    } finally {
      this.isPolling = false;
      this.lastPollAt = Date.now();
      this.reschedule();
    }
  }
}
