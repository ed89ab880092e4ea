import { coalesce } from '../base/async';
import { Emitter } from '../base/emitter';
import { toHpcError, type HpcError } from '../base/errors';

export interface Reading<T> {
  /** The last good answer, and when it was asked for. */
  readonly last?: { readonly value: T; readonly at: number };
  /** Why the latest attempt failed, which makes `last` stale. */
  readonly error?: HpcError;
}

/** One kind of fact about a cluster, kept as it was last read. */
export class Feed<T> {
  reading: Reading<T> = {};
  private readonly changes = new Emitter();
  readonly onDidChange = this.changes.event;

  constructor(private readonly read: () => Promise<T>) {}

  /** Reads anew. Calls that overlap share a read. */
  readonly refresh = coalesce(async (): Promise<T> => {
    const at = Date.now();
    try {
      const value = await this.read();
      this.reading = { last: { value, at } };
      return value;
    } catch (cause) {
      const error = toHpcError(cause);
      this.reading = { last: this.reading.last, error };
      throw error;
    } finally {
      this.changes.fire();
    }
  });

  /** A failure is not thrown: it shows in `reading`. */
  async refreshIfOlderThan(ageMs: number): Promise<void> {
    const { last, error } = this.reading;
    if (last && !error && Date.now() - last.at < ageMs) return;
    await this.refresh().catch(() => undefined);
  }
}
