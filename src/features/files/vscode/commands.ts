import * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import type { Command, Commands, Services } from '../../shared/vscode/command';
import { pickCluster } from '../../shared/vscode/pickers';
import { nameOf, remotePlace, remoteUri, type RemotePlace } from '../../shared/vscode/uris';
import { showPurge } from '../../storage/vscode/purge';
import { showSpace } from '../../storage/vscode/space';
import { copyToCluster } from './copy';
import { downloadTo } from './download';
import { drop } from './drop';
import type { FileRow } from './fileRows';
import { confirmAndDelete, createIn, moveInto, rename } from './manage';
import { pickDownloadFolder, pickLocal } from './pickLocal';
import { pickArea, pickPath } from './pickPath';
import { uploadable, uploadTo } from './upload';

/** The Explorer and the editor's tab give a URI, and our views a row. */
type Clicked = vscode.Uri | FileRow | undefined;

function placeAt(clicked: Clicked): RemotePlace | undefined {
  if (clicked instanceof vscode.Uri) return remotePlace(clicked);
  const { cluster, path } = clicked ?? {};
  return cluster === undefined || path === undefined ? undefined : { cluster, path };
}

function uriAt(clicked: Clicked): vscode.Uri | undefined {
  return clicked instanceof vscode.Uri ? clicked : clicked?.uri;
}

/** An editor's menu gives its group where a view gives its selection. */
function selected(clicked: Clicked, selection: unknown): Clicked[] {
  return Array.isArray(selection) && selection.length > 0 ? (selection as Clicked[]) : [clicked];
}

/** The paths that were clicked, by cluster. With none, `ask` names one. */
async function pathsFor(
  { workbench }: Services,
  clicked: readonly Clicked[],
  ask?: (cluster: Cluster) => Promise<string>,
): Promise<[Cluster, string[]][]> {
  const places = clicked.flatMap((each) => placeAt(each) ?? []);
  if (places.length === 0 && ask) {
    const cluster = await pickCluster(workbench);
    return [[cluster, [await ask(cluster)]]];
  }
  return [...new Set(places.map(({ cluster }) => cluster))].map((name) => [
    workbench.clusters.get(name),
    places.filter(({ cluster }) => cluster === name).map(({ path }) => path),
  ]);
}

async function placeFor(
  { workbench }: Services,
  clicked: Clicked,
  ask: (cluster: Cluster) => Promise<string>,
): Promise<[Cluster, string]> {
  const place = placeAt(clicked);
  const cluster = place ? workbench.clusters.get(place.cluster) : await pickCluster(workbench);
  return [cluster, place?.path ?? (await ask(cluster))];
}

/** On Windows and Linux one dialog can't offer both files and folders. */
function uploading(kind: 'Files' | 'Folder'): Command['interact'] {
  return async (services, clicked?: Clicked, selection?: unknown) => {
    const given = placeAt(clicked)
      ? []
      : selected(clicked, selection).flatMap((each) => uriAt(each) ?? []);
    const [canSelectFiles, canSelectFolders] = [kind === 'Files', kind === 'Folder'];
    const options = { title: `Upload ${kind}`, openLabel: 'Upload', canSelectMany: true };
    const uris =
      given.length > 0 ? given : await pickLocal({ ...options, canSelectFiles, canSelectFolders });
    const [cluster, folder] = await placeFor(services, clicked, (picked) =>
      pickPath(picked, 'Upload to Which Folder?', 'folder'),
    );
    await uploadTo(services, cluster, uris.map(uploadable), folder);
  };
}

async function download(services: Services, clicked?: Clicked, selection?: unknown): Promise<void> {
  const sources = await pathsFor(services, selected(clicked, selection), (cluster) =>
    pickPath(cluster, 'Download What?', 'either'),
  );
  const folder = await pickDownloadFolder();
  for (const [cluster, paths] of sources) await downloadTo(services, cluster, paths, folder);
}

/** A command for the selected files and folders of each cluster. */
function onEntries(
  run: (services: Services, cluster: Cluster, paths: string[]) => Promise<void>,
): Command {
  return {
    async interact(services, row?: FileRow, selection?: FileRow[]) {
      // An area or an added folder may be selected along with files, and is not meant.
      const entries = (selection ?? [row]).filter((each) => each?.tags?.includes('entry'));
      for (const [cluster, paths] of await pathsFor(services, entries)) {
        await run(services, cluster, paths);
      }
    },
  };
}

/** What a drag does, for those who use no mouse. */
async function moveFiles(services: Services, cluster: Cluster, paths: string[]): Promise<void> {
  const uriOf = (path: string): vscode.Uri => remoteUri(cluster.config.name, path);
  const folder = await pickPath(cluster, 'Move to Which Folder?', 'folder');
  await moveInto(services, paths.map(uriOf), uriOf(folder));
}

async function openFile({ workbench }: Services): Promise<void> {
  const cluster = await pickCluster(workbench);
  const path = await pickPath(cluster, 'Open File on Cluster', 'file');
  await vscode.commands.executeCommand('vscode.open', remoteUri(cluster.config.name, path));
}

async function addFolder({ workbench, files }: Services): Promise<void> {
  const cluster = await pickCluster(workbench);
  const path = await pickPath(cluster, 'Add Folder to Files View', 'folder');
  await files.tree.setAdded({ cluster: cluster.config.name, path }, true);
  await vscode.commands.executeCommand('hpc.files.focus');
}

function addToWorkspace(uri: vscode.Uri, { cluster }: RemotePlace): void {
  const count = vscode.workspace.workspaceFolders?.length ?? 0;
  const name = `${nameOf(uri)} (${cluster})`;
  if (vscode.workspace.updateWorkspaceFolders(count, 0, { uri, name })) return;
  throw new HpcError('bad-input', `Can't add ${name} to the workspace.`, {
    nextStep: 'See whether it is in the Explorer already.',
  });
}

/** A command of a row's menu. */
function onFileRow(
  run: (services: Services, uri: vscode.Uri, place: RemotePlace) => unknown,
): Command {
  return {
    interact(services, row?: FileRow) {
      const place = placeAt(row);
      return place && run(services, remoteUri(place.cluster, place.path), place);
    },
  };
}

export const fileCommands: Commands = {
  'hpc.openFile': { interact: openFile },
  'hpc.addFolder': { interact: addFolder },
  'hpc.uploadFiles': { interact: uploading('Files') },
  'hpc.uploadFolder': { interact: uploading('Folder') },
  'hpc.download': { interact: download },
  'hpc.showSpace': {
    async interact(services, clicked?: Clicked) {
      const ask = (cluster: Cluster): Promise<string> =>
        pickArea(cluster, 'What Is Using My Space?');
      await showSpace(services, ...(await placeFor(services, clicked, ask)));
    },
  },
  'hpc.showPurge': {
    interact: async (services, row?: FileRow) =>
      showPurge(services, await pickCluster(services.workbench, row), row?.path),
  },
  'hpc.menu.upload': { interact: uploading('Files') },
  'hpc.menu.dropFiles': { interact: drop },
  'hpc.menu.newFile': onFileRow((services, uri) => createIn(services, uri, 'File')),
  'hpc.menu.newFolder': onFileRow((services, uri) => createIn(services, uri, 'Folder')),
  'hpc.menu.renameFile': onFileRow(rename),
  'hpc.menu.moveFiles': onEntries(moveFiles),
  'hpc.menu.copyToCluster': onEntries(copyToCluster),
  'hpc.menu.deleteFiles': onEntries(confirmAndDelete),
  'hpc.menu.copyPath': onFileRow((_services, _uri, { path }) =>
    vscode.env.clipboard.writeText(path),
  ),
  'hpc.menu.addToWorkspace': onFileRow((_services, uri, place) => addToWorkspace(uri, place)),
  'hpc.menu.removeFolder': onFileRow(({ files }, _uri, place) => files.tree.setAdded(place, false)),
  'hpc.menu.refreshFiles': {
    interact({ files }) {
      files.tree.refresh();
      files.fileSystem.reloadOpenFiles();
    },
  },
  'hpc.menu.showAllFiles': { interact: ({ files }, row: FileRow) => files.tree.showAll(row) },
};
