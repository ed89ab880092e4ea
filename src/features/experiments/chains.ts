// A chain's jobs are submitted held, and released once the last is in the queue. If that fails half
// way, they are cancelled before any has run, be it after a dropped link or by another window.
import { randomUUID } from 'node:crypto';
import * as v from 'valibot';
import { isAtWork } from '../../base/processes';
import { Store } from '../../base/store';
import type { Cluster } from '../../cluster/cluster';
import { isPending, submittedId } from '../../slurm/job';
import { cancelJobs, controlJobs } from '../jobs/operations';
import type { RunContext } from '../runs/context';
import { chainsIn } from '../shared/unfinished';

/** Longer than a question stays open, in case its window's process id has been used again. */
const ABANDONED_AFTER_MS = 24 * 3600_000;

const chainRecord = v.object({
  host: v.string(),
  id: v.string(),
  startedAt: v.number(),
  /** The process that is submitting it, while one is. */
  owner: v.optional(v.number()),
  /** Set once all of its jobs are in the queue. */
  toRelease: v.optional(v.array(v.string())),
});

type Chain = v.InferOutput<typeof chainRecord>;

/** The chains that are neither released nor cancelled yet. */
export class Chains {
  private readonly store: Store<Chain>;
  private readonly settling = new Map<string, Promise<void>>();

  constructor(storageFolder: string) {
    this.store = new Store(chainsIn(storageFolder), chainRecord);
  }

  all(): Promise<Chain[]> {
    return this.store.read();
  }

  async begin({ config: { host } }: Cluster): Promise<string> {
    const chain = { host, id: randomUUID(), startedAt: Date.now(), owner: process.pid };
    await this.store.update((chains) => [...chains, chain]);
    return chain.id;
  }

  /** Leaves it to `settle`. With nothing `toRelease`, that cancels its jobs. */
  async end(id: string, toRelease?: string[]): Promise<void> {
    await this.store.update((chains) =>
      chains.map((old) => (old.id === id ? { ...old, owner: undefined, toRelease } : old)),
    );
  }

  /** Releases or cancels those that nobody is submitting any more. */
  async settle(context: RunContext, cluster: Cluster): Promise<void> {
    for (const chain of await this.all()) {
      const { id, host, owner, startedAt } = chain;
      if (host !== cluster.config.host || isAtWork(owner, startedAt, ABANDONED_AFTER_MS)) continue;
      // Our own reading of the queue asks for a settling too. It must not start another.
      const work =
        this.settling.get(id) ??
        this.settleOne(context, cluster, chain).finally(() => this.settling.delete(id));
      this.settling.set(id, work);
      await work;
    }
  }

  private async settleOne(context: RunContext, cluster: Cluster, chain: Chain): Promise<void> {
    const { submitter, jobRecords } = context;
    await submitter.settleAbandoned(cluster);
    // In this order, since an attempt ends only once its job has a record.
    const isOpen = (await submitter.attempts.all()).some(
      ({ origin }) => origin?.run?.chain === chain.id,
    );
    const ids =
      chain.toRelease ??
      (await jobRecords.of(cluster))
        .filter(({ origin }) => origin?.run?.chain === chain.id)
        .map(({ jobId }) => jobId);
    const queue = ids[0] ? await cluster.jobs.refresh() : [];
    const waiting = new Set(queue.filter(isPending).map(({ id }) => submittedId(id)));
    const jobIds = ids.filter((id) => waiting.has(id));
    if (!chain.toRelease) await cancelJobs(context, cluster, jobIds);
    else if (jobIds[0]) await controlJobs(context, cluster, jobIds, { kind: 'release' });
    if (!isOpen) await this.store.update((chains) => chains.filter(({ id }) => id !== chain.id));
  }
}
