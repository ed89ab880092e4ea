import type { Cluster } from '../../cluster/cluster';
import { CUSTOMARY, HOME, isArchive, type Area } from '../../cluster/storage/areas';
import { cleanScript } from '../../languages/sbatch/clean';
import { fillTemplate, type Template } from '../../languages/sbatch/templates';
import { withFolders, type Starter } from '../../languages/starters';
import { pathStates, type PathState } from '../../remote/remotePaths';
import { testOnly, type Estimate } from '../../slurm/sbatch';
import type { Context } from '../shared/context';
import { fromJobFolder } from '../shared/remoteFolder';
import type { KnownFacts } from './knownFacts';

export interface EditingContext extends Pick<Context, 'sites'> {
  readonly facts: KnownFacts;
}

/** In snippet syntax. A template is not worth a login: offline, it has what was last known. */
export async function newJobScript(
  { facts, sites }: EditingContext,
  template: Template,
  cluster?: Cluster,
): Promise<string> {
  return cluster
    ? fillTemplate(template, cluster.site, await facts.get(cluster))
    : fillTemplate(template, sites.get());
}

/** In snippet syntax. It mounts the areas that the site has, and home only if there is no other. */
export async function newEdf({ text }: Starter, cluster?: Cluster): Promise<string> {
  if (!cluster) return text;
  const pathsOf = (areas: readonly Area[]): string[] =>
    areas
      .filter((area) => area.name !== HOME && !isArchive(area) && /^[\w$/.{}-]+$/.test(area.path))
      .map(({ path }) => path.replace(/\$(\w+)/g, '${$1}'));
  const [named, customary] = [pathsOf(cluster.site.storage), pathsOf(CUSTOMARY)];
  const isConnected = cluster.snapshot.connection.status === 'connected';
  // The cluster has logged any failure, and the profile will do.
  const states = isConnected
    ? await lookUpPaths(cluster, [...named, ...customary]).catch(() => undefined)
    : undefined;
  const isThere = (path: string): boolean => states?.get(path) === 'present';
  const choices = states ? [named.filter(isThere), customary.filter(isThere)] : [named];
  return withFolders(text, choices.find((paths) => paths[0]) ?? ['${HOME}']);
}

/** Rejects if sbatch would refuse the script. Nothing is queued. */
export async function estimateStart(cluster: Cluster, script: string): Promise<Estimate> {
  const { account } = await cluster.connection.resume();
  return cluster.run(fromJobFolder(account, testOnly(cleanScript(Buffer.from(script)))));
}

/** As the login node sees them, with its variables filled in. */
export function lookUpPaths(
  cluster: Cluster,
  paths: readonly string[],
): Promise<ReadonlyMap<string, PathState>> {
  return cluster.run(pathStates(paths));
}
