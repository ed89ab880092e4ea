import { fingerprint } from '../../base/text';
import { totalSize } from '../../base/units';
import type { Cluster } from '../../cluster/cluster';
import type { Need } from '../../storage/room';
import type { Mirror } from './mirror';
import { newFrozenCopy } from './paths';
import { pathsOf, type Plan } from './plan';
import type { LocalFile } from './reader';
import { freeze, readStamps, roomToFreeze } from './remote';

interface Made {
  readonly folder: string;
  /** Fingerprints of what went into it, and of how its files looked then. */
  readonly contents: string;
  readonly stamps: string;
}

/** The last copy that may be shared, by the project's folder. */
const lastCopies = new WeakMap<Cluster, Map<string, Made>>();

export interface Order {
  readonly mirror: Mirror;
  readonly plan: Plan;
  readonly files: readonly LocalFile[];
  readonly leftOut: readonly string[];
  /** Whether jobs with the same files may have one copy, as a sweep's do. */
  readonly isShared: boolean;
  readonly signal?: AbortSignal;
}

export interface FrozenCopy {
  readonly folder: string;
  readonly needs: readonly Need[];
  /** Call it once the plan has been carried out. */
  make(): Promise<void>;
}

/** Nothing on the cluster changes yet. */
export async function planFrozenCopy(cluster: Cluster, order: Order): Promise<FrozenCopy> {
  const { mirror, plan, leftOut, isShared, signal } = order;
  const { toSend, heldBack } = plan;
  const hashes = new Map([...toSend, ...heldBack].map(({ path, hash }) => [path, hash]));
  const files = order.files.filter(({ path }) => mirror.has(path) || hashes.has(path));
  const paths = pathsOf(files).sort();
  const contents = fingerprint(
    paths.map((path) => [path, hashes.get(path) ?? mirror.remoteHash(path)]),
  );
  const stampsIn = async (folder: string): Promise<string> =>
    fingerprint([...(await cluster.run(readStamps(folder, paths), signal))]);

  const copies = lastCopies.get(cluster) ?? new Map<string, Made>();
  lastCopies.set(cluster, copies);
  const last = isShared ? copies.get(mirror.folder) : undefined;
  if (last?.contents === contents && last.stamps === (await stampsIn(last.folder))) {
    const linkWhatIsNew = freeze(mirror.folder, last.folder, [], leftOut);
    return { folder: last.folder, needs: [], make: () => cluster.run(linkWhatIsNew, signal) };
  }

  const folder = newFrozenCopy(mirror.folder);
  const own = new Set(pathsOf(heldBack));
  const takenOver = files.filter(({ path }) => !own.has(path));
  return {
    folder,
    needs: [roomToFreeze(takenOver), { bytes: totalSize(heldBack), files: heldBack.length }],
    async make() {
      await mirror.sendTo(folder, heldBack);
      await cluster.run(freeze(mirror.folder, folder, takenOver, leftOut), signal);
      if (isShared) copies.set(mirror.folder, { folder, contents, stamps: await stampsIn(folder) });
    },
  };
}
