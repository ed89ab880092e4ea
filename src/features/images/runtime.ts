import type { Cluster } from '../../cluster/cluster';
import { findSoftware } from '../attach/software';
import type { RunContext } from '../runs/context';
import { isSameRegistry } from './reference';

/** Whether a cluster runs SquashFS images, through EDFs or Pyxis, in place of .sif files. */
export async function usesEnroot(cluster: Cluster): Promise<boolean> {
  const { runtime } = cluster.site.containers;
  if (runtime !== undefined) return runtime === 'edf' || runtime === 'pyxis';
  await cluster.connect();
  const { hasEdf, hasPyxis } = await cluster.run(findSoftware());
  return hasEdf || hasPyxis;
}

/** The name of the user's login for a registry. No other registry is ever shown it. */
export async function tokenFor(
  { tokens }: Pick<RunContext, 'tokens'>,
  registry: string | undefined,
): Promise<string | undefined> {
  const logins = (await tokens.list()).filter(({ user }) => user !== undefined);
  return logins.find(({ name }) => isSameRegistry(name, registry))?.name;
}
