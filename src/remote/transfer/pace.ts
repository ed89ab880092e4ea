const KIB = 1024;
const SMALLEST_PIECE = 16 * KIB;
const LARGEST_PIECE = 24 * KIB * KIB;
/** A file up to this size always travels whole. */
export const SMALL_FILE_BYTES = 128 * KIB;
/** How long another request may have to wait behind our pieces. */
const QUEUE_MS = 250;
/** The slowest disk that we wait for reads 10 MB in a second. */
const SLOWEST_BYTES_PER_MS = 10_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** How long a command may take that reads or writes so much on the cluster. */
export function timeoutFor(bytes: number): number {
  return Math.min(LONGEST_TIMER_MS, 120_000 + bytes / SLOWEST_BYTES_PER_MS);
}

/**
 * Sizes pieces so that the link is busy and its queue short. SSH would otherwise buffer megabytes,
 * on any channel, and on a slow link a poll would wait seconds behind them.
 */
export class Pace {
  pieceBytes = 64 * KIB;
  /** Stands for what a request takes on an idle link. */
  private quickestMs = Infinity;

  get wholeFileBytes(): number {
    return Math.max(this.pieceBytes, SMALL_FILE_BYTES);
  }

  note(bytes: number, elapsedMs: number): void {
    this.quickestMs = Math.min(this.quickestMs, elapsedMs);
    const factor = Math.min(2, (this.quickestMs + QUEUE_MS) / elapsedMs);
    // The short last piece of a file is no reason to slow down.
    const next =
      factor >= 1 ? Math.max(this.pieceBytes, bytes * factor) : this.slower(bytes, factor);
    this.pieceBytes = Math.round(Math.min(LARGEST_PIECE, Math.max(SMALLEST_PIECE, next)));
  }

  private slower(bytes: number, factor: number): number {
    return Math.min(this.pieceBytes, Math.max(bytes, this.pieceBytes / 2) * factor);
  }
}
