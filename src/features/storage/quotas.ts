import { unlessAborted } from '../../base/async';
import { hasKind } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { areaHolding, areasOf, type Area } from '../../cluster/storage/areas';
import { pathQuota } from '../../cluster/storage/pathQuota';
import { describeShortage, type Need } from '../../cluster/storage/room';
import { hasLimit, type Usage } from '../../cluster/storage/usage';

/** Less than this is not worth a question to a file system that had room when last asked. */
const SMALL_NEED: Need = { bytes: 1024 * 1024, files: 50 };
/** Nor is as much as a project's code, if it then had room for so many times that. */
const MODEST_NEED: Need = { bytes: 8 * 1024 * 1024, files: 1000 };
const AMPLE = 20;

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
  const isWithin = ({ bytes, files }: Need): boolean => need.bytes <= bytes && need.files <= files;
  const times = isWithin(SMALL_NEED) ? 1 : AMPLE;
  const wanted = { bytes: times * need.bytes, files: times * need.files };
  const hadRoom =
    known && areaHolding(areasOf(known), path) && !describeShortage(known, wanted, path);
  return isWithin(MODEST_NEED) && hadRoom
    ? undefined
    : measureShortage(cluster, path, need, signal);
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
