import type { SiteProfile } from '../sites/profile';
import { isTransient, type ConnectionState } from './connection';

const FIRST_RETRY_MS = 1000;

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

export interface PollConditions {
  readonly site: SiteProfile;
  readonly isVisible: boolean;
  readonly state: ConnectionState;
  readonly failures: number;
}

/** The time until the next poll, which is also the next try to reconnect. Undefined for none. */
export function pollInterval({
  site,
  isVisible,
  state,
  failures,
}: PollConditions): number | undefined {
  if (state.status === 'disconnected' || (state.status === 'idle' && !isVisible)) return undefined;
  const { pollSeconds, hiddenPollSeconds } = site.slurm;
  const slowest = Math.max(pollSeconds, hiddenPollSeconds) * 1000;
  if (state.status === 'failed' && isTransient(state.error)) {
    return Math.min(FIRST_RETRY_MS * 2 ** (failures - 1), slowest);
  }
  return isVisible ? pollSeconds * 1000 : slowest;
}
