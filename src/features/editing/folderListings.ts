import type { Cluster } from '../../cluster/cluster';
import { folderEntries } from '../../remote/remotePaths';

const FRESH_MS = 30_000;

/** Folders on a cluster, remembered for long enough that typing a path lists each one once. */
export class FolderListings {
  private readonly listings = new Map<string, { at: number; entries: Promise<string[]> }>();

  /** Empty unless the cluster is connected: completion never logs in. */
  async list(cluster: Cluster, folder: string): Promise<string[]> {
    if (cluster.snapshot.connection.status !== 'connected') return [];
    const now = Date.now();
    for (const [key, { at }] of this.listings) if (now - at > FRESH_MS) this.listings.delete(key);
    const key = `${cluster.config.name}\0${folder}`;
    const listing = this.listings.get(key) ?? {
      at: now,
      // The cluster has logged the failure.
      entries: cluster.run(folderEntries(folder)).catch(() => []),
    };
    this.listings.set(key, listing);
    return listing.entries;
  }
}
