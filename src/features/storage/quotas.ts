import * as path from 'node:path';
import * as v from 'valibot';
import { unlessAborted } from '../../base/async';
import { hasKind } from '../../base/errors';
import { distinctBy } from '../../base/lists';
import { Store } from '../../base/store';
import type { Cluster } from '../../cluster/cluster';
import { areaHolding, areasOf, type Area } from '../../cluster/storage/areas';
import { pathQuota } from '../../cluster/storage/pathQuota';
import { describeShortage, type Need } from '../../cluster/storage/room';
import { fullness, hasLimit, NEAR, type Usage } from '../../cluster/storage/usage';

/** Usage that hovers about the threshold is warned of once, not at each crossing. */
const CALM = NEAR - 0.05;

/** Less than this is not worth a question to a file system that had room when last asked. */
const TRIFLE: Need = { bytes: 1024 * 1024, files: 50 };

/** Freshly read, for a user's action: a jump host that has the quota command may prompt too. */
export async function listQuotas(cluster: Cluster): Promise<readonly Usage[]> {
  await cluster.connect();
  return cluster.jumpHost.asUser(cluster.storage.refresh);
}

/** The areas that exist, home first. */
export async function listAreas(cluster: Cluster): Promise<Area[]> {
  return areasOf(await cluster.storage.latest());
}

/** Says why so much won't fit under a path. Undefined if it will, or if there is no telling. */
export async function findShortage(
  cluster: Cluster,
  path: string,
  need: Need,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const known = cluster.storage.reading.last?.value;
  const isTrifle = need.bytes <= TRIFLE.bytes && need.files <= TRIFLE.files;
  const hadRoom =
    known && areaHolding(areasOf(known), path) && !describeShortage(known, need, path);
  return isTrifle && hadRoom ? undefined : measureShortage(cluster, path, need, signal);
}

/** The same, but it asks the cluster however little is needed. */
export async function measureShortage(
  cluster: Cluster,
  path: string,
  need: Need,
  signal?: AbortSignal,
): Promise<string | undefined> {
  try {
    const here = await cluster.run(pathQuota(path, cluster.site.quota.reader), signal);
    const check = (usages: readonly Usage[]): string | undefined => {
      const area = areaHolding(areasOf(usages), here.realPath);
      // A site's report may know a quota of which the file system says nothing.
      const reported = usages.filter((u) => u.path === area?.path && u.scope !== 'filesystem');
      const quotas = here.quotas.some(hasLimit) ? here.quotas : reported;
      return describeShortage([...quotas, here.fileSystem], need, area?.path ?? path);
    };
    const shortage = check(await unlessAborted(cluster.storage.latest(), signal));
    // The user may have made room since the last reading.
    return shortage && check(await unlessAborted(cluster.storage.refresh(), signal));
  } catch (error) {
    if (hasKind(error, 'cancelled')) throw error;
    return undefined;
  }
}

const warning = v.object({ host: v.string(), path: v.string(), state: v.string() });

/** The areas that the user has been told are filling up, in whichever window. */
export class QuotaWarnings {
  private readonly store: Store<v.InferOutput<typeof warning>>;

  constructor(folder: string) {
    this.store = new Store(path.join(folder, 'quota-warnings.json'), warning);
  }

  /** The usages to warn of now. An area is due once when nearly full, and once more when full. */
  async takeDue(host: string, usages: readonly Usage[]): Promise<Usage[]> {
    const fullest = distinctBy(usages, (usage) => usage.path);
    const tight = fullest.filter(({ state }) => state === 'near' || state === 'over');
    const calm = fullest.filter((usage) => usage.state === 'ok' && fullness(usage) < CALM);
    if (tight.length === 0 && (await this.store.read()).length === 0) return [];

    let due: Usage[] = [];
    await this.store.update((all) => {
      const given = all.filter((old) => old.host === host);
      due = tight.filter(
        (usage) =>
          !given.some(
            (old) => old.path === usage.path && [usage.state, 'over'].includes(old.state),
          ),
      );
      const outdated = given.filter((old) => [...calm, ...due].some((u) => u.path === old.path));
      const added = due.map((usage) => ({ host, path: usage.path, state: usage.state }));
      return [...all.filter((old) => !outdated.includes(old)), ...added];
    });
    return due;
  }
}
