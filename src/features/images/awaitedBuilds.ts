import * as v from 'valibot';
import { Emitter } from '../../base/emitter';
import { isAlive } from '../../base/processes';
import { Store } from '../../base/store';
import type { Cluster } from '../../cluster/cluster';
import type { ImageKind } from '../../cluster/storage/images';
import { buildsIn } from '../shared/unfinished';

const buildRecord = v.object({
  host: v.string(),
  jobId: v.string(),
  kind: v.picklist<ImageKind[]>(['sif', 'sqsh', 'venv', 'conda']),
  output: v.string(),
  /** The process of the window that is waiting for it, while one is. */
  waiter: v.optional(v.number()),
});

type BuildRecord = v.InferOutput<typeof buildRecord>;

export interface AwaitedBuild extends Omit<BuildRecord, 'host' | 'waiter'> {
  readonly cluster: Cluster;
}

/** The builds whose end has yet to be told, so that any window can take over from one that closed. */
export class AwaitedBuilds {
  private readonly store: Store<BuildRecord>;
  private readonly adoptions = new Emitter<AwaitedBuild>();
  /** Fires in the one window that waits for a build from now on. */
  readonly onDidAdopt = this.adoptions.event;

  constructor(folder: string) {
    this.store = new Store(buildsIn(folder), buildRecord);
  }

  all(): Promise<BuildRecord[]> {
    return this.store.read();
  }

  async add({ cluster, ...build }: AwaitedBuild): Promise<void> {
    const record = { host: cluster.config.host, ...build, waiter: process.pid };
    await this.store.update((records) => [...records, record]);
  }

  async remove({ config }: Cluster, id: string): Promise<void> {
    await this.store.update((records) =>
      records.filter(({ host, jobId }) => host !== config.host || jobId !== id),
    );
  }

  /** Stops waiting for a build, and leaves it to whichever window reads the queue next. */
  async release({ config }: Cluster, id: string): Promise<void> {
    await this.store.update((records) =>
      records.map((old) =>
        old.host === config.host && old.jobId === id ? { ...old, waiter: undefined } : old,
      ),
    );
  }

  /** Takes over the builds that no window waits for. */
  async adopt(cluster: Cluster): Promise<void> {
    const isOrphan = ({ host, waiter }: BuildRecord): boolean =>
      host === cluster.config.host && (waiter === undefined || !isAlive(waiter));
    if (!(await this.all()).some(isOrphan)) return;
    let orphans: BuildRecord[] = [];
    await this.store.update((records) => {
      orphans = records.filter(isOrphan);
      return records.map((old) => (orphans.includes(old) ? { ...old, waiter: process.pid } : old));
    });
    for (const { jobId, kind, output } of orphans) {
      this.adoptions.fire({ cluster, jobId, kind, output });
    }
  }
}
