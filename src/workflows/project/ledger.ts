import * as v from 'valibot';
import { Store } from '../../base/store';

/** A hash holds for as long as the file's stamp, its size and time, stays the same. */
const version = v.object({ stamp: v.string(), hash: v.string() });

const line = v.object({
  path: v.string(),
  /** The local content that was last sent, or that the user chose not to send. */
  base: v.optional(v.string()),
  local: v.optional(version),
  remote: v.optional(version),
  /** It is an ignored file, and the user does not want it sent. */
  isDeclined: v.optional(v.boolean()),
});

export type Line = v.InferOutput<typeof line>;

/** What was sent to one folder on a cluster, by which we know on which side a file has changed. */
export class Ledger {
  private isChanged = false;

  private constructor(
    private readonly store: Store<Line>,
    private readonly lines: Map<string, Line>,
  ) {}

  static async open(file: string): Promise<Ledger> {
    const store = new Store(file, line);
    return new Ledger(store, new Map((await store.read()).map((entry) => [entry.path, entry])));
  }

  get sentPaths(): string[] {
    return [...this.lines.values()].filter(({ base }) => base).map(({ path }) => path);
  }

  get(path: string): Line {
    return this.lines.get(path) ?? { path };
  }

  note(path: string, facts: Omit<Line, 'path'>): void {
    this.lines.set(path, { ...this.get(path), ...facts });
    this.isChanged = true;
  }

  forget(paths: readonly string[]): void {
    for (const path of paths) if (this.lines.delete(path)) this.isChanged = true;
  }

  async save(): Promise<void> {
    if (this.isChanged) await this.store.update(() => [...this.lines.values()]);
    this.isChanged = false;
  }
}
