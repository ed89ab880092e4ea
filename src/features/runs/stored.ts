import type { Mirror } from './project/mirror';
import type { Snapshot } from './project/snapshot';
import type { VersionStore } from './project/versionStore';

/** A version that an earlier job ran, in the place of a snapshot of the project as it is now. */
export async function storedSnapshot(
  versions: VersionStore,
  mirror: Mirror,
  id: string,
): Promise<Snapshot> {
  const items = new Map(await versions.load(id));
  const stale = mirror.ledger.sentPaths.filter((path) => !items.has(path));
  await mirror.look([...items.keys(), ...stale]);
  return {
    items,
    stale,
    notSent: [],
    notes: [],
    save: () => Promise.resolve(id),
    open: (path, item) => versions.open(path, item),
  };
}
