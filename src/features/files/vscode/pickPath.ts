import type { Cluster } from '../../../cluster/cluster';
import { askForFile, choose } from '../../shared/vscode/ask';
import { plainText } from '../../shared/vscode/plainText';
import { remotePlace, remoteUri } from '../../shared/vscode/uris';
import { listAreas } from '../../storage/quotas';

export async function pickArea(cluster: Cluster, title: string): Promise<string> {
  const { home } = await cluster.connect();
  const areas = await listAreas(cluster).catch(() => []);
  if (areas.length < 2) return home;
  const choices = areas.map(({ name, path }) => ({ label: name, description: path, value: path }));
  return choose(title, 'In which storage area?', choices);
}

/** Browses the cluster in the editor's own dialog, which also takes a typed path. */
export async function pickPath(
  cluster: Cluster,
  title: string,
  kind: 'file' | 'folder' | 'either',
  start?: string,
): Promise<string> {
  const uri = await askForFile({
    title: plainText(title),
    defaultUri: remoteUri(cluster.config.name, start ?? (await pickArea(cluster, title))),
    canSelectFiles: kind !== 'folder',
    canSelectFolders: kind !== 'file',
  });
  // The dialog has a button that leads to this computer's files.
  return remotePlace(uri)?.path ?? pickPath(cluster, title, kind, start);
}
