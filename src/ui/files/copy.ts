// Copying from one cluster to another, by way of this computer.
import type * as vscode from 'vscode';
import { HpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { entriesAt } from '../../storage/files/look';
import type { Services } from '../commands/command';
import { chooseCluster } from '../commands/pickers';
import { filesUnder } from './localFiles';
import { pickPath } from './pickPath';
import { uploadTo, type Uploadable } from './upload';
import { childOf, nameOf, placeOf, remoteUri } from './uris';

/** The editor tells no modes, so the cluster is asked: a private file has to stay private. */
export function copyable(cluster: Cluster, uri: vscode.Uri): Uploadable {
  const name = nameOf(uri);
  const sourceOf = ({ path }: { path: string }): string => placeOf(childOf(uri, `../${path}`)).path;
  return {
    name,
    async find(signal) {
      await cluster.connect(signal);
      const found = await filesUnder(uri, name, signal);
      const entries = await cluster.run(entriesAt(found.files.map(sourceOf)), signal);
      const files = found.files.map((file) => ({
        ...file,
        mode: (entries.get(sourceOf(file))?.mode ?? 0o600) & 0o777,
      }));
      return { ...found, files };
    },
  };
}

/** What a drag between clusters does, for those who use no mouse. */
export async function copyToCluster(
  services: Services,
  from: Cluster,
  paths: readonly string[],
): Promise<void> {
  const [first, ...more] = services.workbench.clusters.all.filter((cluster) => cluster !== from);
  if (!first) {
    throw new HpcError('bad-setting', 'There is no other cluster to copy to.', {
      nextStep: 'Add one first.',
    });
  }
  const to = more[0] ? await chooseCluster([first, ...more], 'Copy to Another Cluster') : first;
  const folder = await pickPath(to, `Copy to Which Folder on ${to.config.name}?`, 'folder');
  const items = paths.map((path) => copyable(from, remoteUri(from.config.name, path)));
  await uploadTo(services, to, items, folder);
}
