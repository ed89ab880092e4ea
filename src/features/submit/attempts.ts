import * as v from 'valibot';
import { isAtWork } from '../../base/processes';
import { Store } from '../../base/store';
import { planSchema } from '../attach/allocations';
import { provenance } from '../jobs/records';
import { attemptsIn } from '../shared/unfinished';

/** Longer than any attempt takes, in case its window's process id has been used again. */
const ABANDONED_AFTER_MS = 20 * 60_000;

const attemptRecord = v.object({
  host: v.string(),
  key: v.string(),
  receipt: v.string(),
  script: v.string(),
  startedAt: v.number(),
  /** The process of the window that is waiting for the outcome, while one is. */
  owner: v.optional(v.number()),
  jobFolders: v.optional(
    v.object({
      patterns: v.pipe(v.array(v.string()), v.readonly()),
      staysHeld: v.boolean(),
      array: v.optional(v.string()),
      partition: v.optional(v.string()),
    }),
  ),
  /** What the job is for, if Attach submits it. */
  plan: v.optional(planSchema),
  ...provenance,
});

export type Attempt = v.InferOutput<typeof attemptRecord>;

/** The submissions whose outcome is not known yet. */
export class Attempts {
  private readonly store: Store<Attempt>;

  constructor(folder: string) {
    this.store = new Store(attemptsIn(folder), attemptRecord);
  }

  all(): Promise<Attempt[]> {
    return this.store.read();
  }

  async begin(facts: Omit<Attempt, 'startedAt' | 'owner'>): Promise<Attempt> {
    const attempt = { ...facts, startedAt: Date.now(), owner: process.pid };
    await this.store.update((attempts) => [...attempts, attempt]);
    return attempt;
  }

  /** Leaves it to whichever window next reaches the cluster. */
  async abandon({ receipt }: Attempt): Promise<void> {
    await this.store.update((attempts) =>
      attempts.map((old) => (old.receipt === receipt ? { ...old, owner: undefined } : old)),
    );
  }

  async end({ receipt }: Attempt): Promise<void> {
    await this.store.update((attempts) => attempts.filter((old) => old.receipt !== receipt));
  }

  /** Those that no window is waiting for: it gave up, was reloaded, or crashed. */
  async abandonedOn(host: string): Promise<Attempt[]> {
    const isAbandoned = ({ owner, startedAt }: Attempt): boolean =>
      !isAtWork(owner, startedAt, ABANDONED_AFTER_MS);
    return (await this.all()).filter((old) => old.host === host && isAbandoned(old));
  }
}
