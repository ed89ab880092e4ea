import { posix } from 'node:path';
import { hasKind } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { HOME, isArchive, isScratch, type Area } from '../../cluster/storage/areas';
import { expandPaths } from '../../cluster/storage/variables';
import type { Account } from '../../slurm/account';
import { inOurFolder } from '../shared/remoteFolder';
import { listAreas } from '../storage/quotas';

/** Where builds put things. All of it is off the home quota if the user has any other area. */
export interface BuildFolders {
  readonly account: Account;
  readonly areas: readonly Area[];
  readonly images: string;
  readonly environments: string;
  /** For each build's input and log. */
  readonly builds: string;
  /** With none, a build downloads to its node's own disk. */
  readonly cache?: string;
  readonly nodeTemp?: string;
}

interface Named {
  readonly folder?: string;
  readonly cache?: string;
}

const HUNG_AFTER_MS = 10_000;

export async function findBuildFolders(cluster: Cluster): Promise<BuildFolders> {
  const account = await cluster.connect();
  const { builds, nodes } = cluster.site;
  const [areas, [folder, cache, nodeTemp]] = await Promise.all([
    listAreas(cluster).then((listed) => reachable(cluster, listed)),
    cluster.run(expandPaths([builds.folder, builds.cache, nodes.temp], account)),
  ]);
  return { ...chooseBuildFolders(account, areas, { folder, cache }), nodeTemp };
}

/** A site's report also lists folders that are another cluster's, or closed to the user. */
export async function reachable(
  cluster: Pick<Cluster, 'run'>,
  areas: readonly Area[],
): Promise<Area[]> {
  const canEnter = ({ path }: Area): Promise<boolean> =>
    cluster
      .run({
        argv: ['test', '-d', `${path}/.`],
        timeoutMs: HUNG_AFTER_MS,
        parse: ({ exitCode }) => exitCode === 0,
      })
      .catch((error: unknown) => {
        if (hasKind(error, 'timeout')) return false;
        throw error;
      });
  const answers = await Promise.all(areas.map(canEnter));
  return areas.filter((_, index) => answers[index]);
}

/** What lasts goes where there is no purge, and the rest goes to scratch. */
export function chooseBuildFolders(
  account: Account,
  areas: readonly Area[],
  named: Named,
): BuildFolders {
  const usable = areas.filter((area) => area.name !== HOME && !isArchive(area));
  const own = (area: Area | undefined): string | undefined => {
    if (!area) return undefined;
    const isShared = /project/i.test(area.name) && posix.basename(area.path) !== account.user;
    return isShared ? posix.join(area.path, account.user) : area.path;
  };
  const ours = (root: string | undefined, name: string): string =>
    inOurFolder({ ...account, jobFolder: root }, name);

  const scratch =
    account.jobFolder ?? own(usable.find(isScratch)) ?? named.folder ?? own(usable[0]);
  const lasting = named.folder ?? own(usable.find((area) => !isScratch(area))) ?? scratch;
  return {
    account,
    areas,
    images: ours(lasting, 'images'),
    environments: ours(lasting, 'environments'),
    builds: ours(scratch, 'builds'),
    cache: named.cache ?? (scratch && ours(scratch, 'cache')),
  };
}
