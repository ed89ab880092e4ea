// Copying from one cluster to another, by way of this computer.
import type * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import type { Services } from '../../shared/vscode/command';
import { chooseCluster } from '../../shared/pickers';
import { dialogs } from '../../shared/vscode/dialogs';
import { nameOf, remoteUri } from '../../shared/vscode/uris';
import { filesOn } from './clusterFiles';
import { pickPath } from './pickPath';
import { uploadTo, type Uploadable } from './upload';

export function copyable(cluster: Cluster, uri: vscode.Uri): Uploadable {
  const name = nameOf(uri);
  return {
    name,
    uri,
    async find(signal) {
      await cluster.connect(signal);
      return filesOn(cluster, uri, name, signal);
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
  const to = more[0]
    ? await chooseCluster(dialogs, [first, ...more], 'Copy to Another Cluster')
    : first;
  const folder = await pickPath(to, `Copy to Which Folder on ${to.config.name}?`, 'folder');
  const items = paths.map((path) => copyable(from, remoteUri(from.config.name, path)));
  await uploadTo(services, to, items, folder);
}
