import { HpcError } from '../../base/errors';
import { formatBytes } from '../../base/units';
import type { Mirror } from '../project/mirror';
import type { Snapshot } from '../project/snapshot';
import { isKept } from '../project/version';
import type { VersionStore } from '../project/versionStore';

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
    open(path, item) {
      if (isKept(item)) return { ...versions.source(item), path, mode: item.mode };
      const summary = `${path} has changed, and at ${formatBytes(item.size)} it was too large to keep.`;
      throw new HpcError('bad-input', summary, {
        nextStep: "Send the old file again, or resubmit with today's code.",
      });
    },
  };
}
