// The files that a command is about: those that were clicked, or else those that the user picks.
import { homedir } from 'node:os';
import * as vscode from 'vscode';
import type { Cluster } from '../../../cluster/cluster';
import type { Clusters } from '../../../cluster/clusters';
import type { SetupContext } from '../../setup/operations';
import { answered } from '../../shared/dialogs';
import { underHome } from '../../shared/remoteFolder';
import { askForFile, chooseOrType } from '../../shared/vscode/ask';
import { dialogs } from '../../shared/vscode/dialogs';
import { pickCluster } from '../../shared/vscode/pickers';
import { plainText } from '../../shared/vscode/plainText';
import { remotePlace, remoteUri, type RemotePlace } from '../../shared/vscode/uris';
import { pickArea } from '../../storage/questions';
import { listAreas } from '../../storage/quotas';
import { statFile } from '../operations';
import type { FileRow } from './fileRows';

/** The Explorer and the editor's tab give a URI, and our views a row. */
export type Clicked = vscode.Uri | FileRow | undefined;

export function remotePathOf(clicked: Clicked): RemotePlace | undefined {
  if (clicked instanceof vscode.Uri) return remotePlace(clicked);
  const { cluster, path } = clicked ?? {};
  return cluster === undefined || path === undefined ? undefined : { cluster, path };
}

export function pathsByCluster(
  clusters: Clusters,
  clicked: readonly Clicked[],
): [Cluster, string[]][] {
  const remote = clicked.flatMap((each) => remotePathOf(each) ?? []);
  return [...new Set(remote.map(({ cluster }) => cluster))].map((name) => [
    clusters.get(name),
    remote.filter(({ cluster }) => cluster === name).map(({ path }) => path),
  ]);
}

export async function clickedOrPicked(
  context: SetupContext,
  clicked: Clicked,
  pick: (cluster: Cluster) => Promise<string>,
): Promise<[Cluster, string]> {
  const remote = remotePathOf(clicked);
  const cluster = await pickCluster(context, remote);
  return [cluster, remote?.path ?? (await pick(cluster))];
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
    defaultUri: remoteUri(cluster.config.name, start ?? (await pickArea(dialogs, cluster, title))),
    canSelectFiles: kind !== 'folder',
    canSelectFolders: kind !== 'file',
  });
  // The dialog has a button that leads to this computer's files.
  return remotePlace(uri)?.path ?? pickPath(cluster, title, kind, start);
}

/** Takes a typed path before it browses, since the editor's dialog takes `~` for this computer's home. */
export async function pickFile(cluster: Cluster, title: string): Promise<string> {
  const account = await cluster.connect();
  const areas = await listAreas(cluster).catch(() => [{ name: 'Home', path: account.home }]);
  const answer = await chooseOrType(
    title,
    'Type a path that starts with ~/ or /, or choose where to browse',
    areas.map(({ name, path }) => ({ label: name, description: path, value: path })),
    (typed) => /^(~$|~?\/)/.test(typed),
  );
  const path = underHome(account, answer.trim());
  const { type } = await statFile(cluster, path);
  return type === 'folder' ? pickPath(cluster, title, 'file', path) : path;
}

/** Browses the files that are not a cluster's, starting in the workspace. */
export function pickLocal(options: vscode.OpenDialogOptions): Promise<vscode.Uri[]> {
  const local = vscode.workspace.workspaceFolders?.find(({ uri }) => !remotePlace(uri))?.uri;
  return answered(
    vscode.window.showOpenDialog({ ...options, defaultUri: local ?? vscode.Uri.file(homedir()) }),
  );
}

export function pickDownloadFolder(): Promise<vscode.Uri> {
  const options = { title: 'Download to Which Folder?', openLabel: 'Download Here' };
  const picked = pickLocal({ ...options, canSelectFiles: false, canSelectFolders: true });
  return answered(picked.then(([folder]) => folder));
}
