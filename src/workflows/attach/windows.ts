import type { Cluster } from '../../cluster/cluster';
import { parseDestination } from '../../ssh/config/resolve';
import type { Workbench } from '../workbench';

const PREFIX = 'ssh-remote+';

/** A URI's authority loses its case, so anything but a plain alias goes as JSON in hex. */
export function authorityOf(destination: string): string {
  if (/^[a-z0-9._-]+$/.test(destination)) return PREFIX + destination;
  const { host, user, port } = parseDestination(destination);
  const json = JSON.stringify({ hostName: host, user, port: port && Number(port) });
  return PREFIX + Buffer.from(json).toString('hex');
}

/** The SSH host of a Remote-SSH window. Undefined for any other kind of window. */
export function hostOfAuthority(authority: string): string | undefined {
  if (!authority.startsWith(PREFIX)) return undefined;
  const name = authority.slice(PREFIX.length);
  const json = /^7b22([\da-f]{2})+$/.test(name) ? Buffer.from(name, 'hex').toString() : '';
  return /"hostName":"([^"]+)"/.exec(json)?.[1] ?? parseDestination(name).host;
}

/** The cluster that a Remote-SSH window is on, be it in a job or on the login node. */
export async function clusterOfAuthority(
  { clusters, sshConfig }: Workbench,
  authority: string,
): Promise<Cluster | undefined> {
  const alias = hostOfAuthority(authority);
  if (alias === undefined) return undefined;
  const entry = (await sshConfig.entries('job')).find((candidate) => candidate.alias === alias);
  return clusters.all.find(({ config }) =>
    entry ? config.host === entry.host : parseDestination(config.host).host === alias,
  );
}
