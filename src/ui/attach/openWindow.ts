import * as vscode from 'vscode';
import { LOST_WITH_NODE_SSHD } from '../../attach/routes';
import type { Cluster } from '../../cluster/cluster';
import { makeFolders } from '../../ssh/remoteFiles';
import type { Attached } from '../../workflows/attach/attach';
import { wouldAskAgain } from '../../workflows/attach/enter';
import { underHome } from '../../workflows/remoteFolder';
import type { Services } from '../commands/command';
import { ASKS_AGAIN } from '../commands/loginNode';
import { notify } from '../messages';
import { openRemoteWindow } from '../remoteSsh';
import { clusterFolderOf } from '../submit/places';
import { offerHostSettings } from './remoteSettings';

/** The cluster's folder for the project in this window. Undefined where there is no project. */
export async function projectFolder(
  { workbench }: Services,
  cluster: Cluster,
): Promise<string | undefined> {
  const active = vscode.window.activeTextEditor?.document.uri;
  const project =
    (active && vscode.workspace.getWorkspaceFolder(active)) ??
    vscode.workspace.workspaceFolders?.[0];
  return project && clusterFolderOf(workbench, cluster, project.uri);
}

export function sayWhatIsLost({ route }: Attached): void {
  if (route === 'node-sshd') notify('Warning', LOST_WITH_NODE_SSHD);
}

/** On the preset's alias where there is one, so that the window's entry in Open Recent lasts. */
export async function openWindow(
  { memory, workbench }: Services,
  cluster: Cluster,
  attached: Attached,
  folder = '~',
): Promise<void> {
  const path = underHome(await cluster.connect(), folder);
  const alias = attached.presetAlias ?? attached.alias;
  await workbench.quietly(cluster.run(makeFolders([path])));
  if (await wouldAskAgain(cluster)) notify('Information', `The new window ${ASKS_AGAIN}`);
  await offerHostSettings(memory, alias);
  await openRemoteWindow(alias, path);
}
