import * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import type { Command, Commands } from '../../shared/vscode/command';
import { dialogs } from '../../shared/vscode/dialogs';
import { pickCluster } from '../../shared/vscode/pickers';
import { nameOf, remoteUri } from '../../shared/vscode/uris';
import { pickOtherCluster } from '../questions';
import { downloadTo } from './download';
import { drop } from './drop';
import type { FileRow } from './fileRows';
import { createIn, deleteFrom, moveInto, rename } from './manage';
import {
  clickedOrPicked,
  pathsByCluster,
  pickDownloadFolder,
  pickFile,
  pickLocal,
  pickPath,
  remotePathOf,
  type Clicked,
} from './pickers';
import type { FileCommandContext } from './start';
import { uploadable, uploadTo } from './upload';

export const fileCommands: Commands<FileCommandContext> = {
  'hpc.openFile': { interact: openFile },
  'hpc.addFolder': { interact: addFolder },
  'hpc.uploadFiles': upload('Files'),
  'hpc.uploadFolder': upload('Folder'),
  'hpc.download': { interact: download },
  'hpc.menu.upload': upload('Files'),
  'hpc.menu.dropFiles': { interact: drop },
  'hpc.menu.newFile': onFile(({ files }, ...folder) =>
    createIn(files.fileSystem, ...folder, 'File'),
  ),
  'hpc.menu.newFolder': onFile(({ files }, ...folder) =>
    createIn(files.fileSystem, ...folder, 'Folder'),
  ),
  'hpc.menu.renameFile': {
    // F2 reaches every row, and an area is not to be renamed.
    interact({ workbench }, row?: FileRow) {
      const remote = isEntry(row) ? remotePathOf(row) : undefined;
      return remote && rename(workbench.clusters.get(remote.cluster), remote.path);
    },
  },
  // These two do what a drag does, for those who use no mouse.
  'hpc.menu.moveFiles': onSelection(async (_services, cluster, paths) =>
    moveInto(cluster, paths, await pickPath(cluster, 'Move to Which Folder?', 'folder')),
  ),
  'hpc.menu.copyToCluster': onSelection(copyToCluster),
  'hpc.menu.deleteFiles': onSelection(deleteFrom),
  'hpc.menu.copyPath': onFile((_services, _cluster, path) => vscode.env.clipboard.writeText(path)),
  'hpc.menu.addToWorkspace': onFile((_services, cluster, path) => addToWorkspace(cluster, path)),
  'hpc.menu.removeFolder': onFile(({ files }, { config }, path) =>
    files.tree.setAdded({ cluster: config.name, path }, false),
  ),
  'hpc.menu.refreshFiles': {
    interact({ files }) {
      files.tree.refresh();
      files.fileSystem.reloadOpenFiles();
    },
  },
  'hpc.menu.showAllFiles': { interact: ({ files }, row: FileRow) => files.tree.showAll(row) },
};

/** A command of a row's menu. */
function onFile(
  run: (services: FileCommandContext, cluster: Cluster, path: string) => unknown,
): Command<FileCommandContext> {
  return {
    interact(services, row?: FileRow) {
      const remote = remotePathOf(row);
      return remote && run(services, services.workbench.clusters.get(remote.cluster), remote.path);
    },
  };
}

function isEntry(row: FileRow | undefined): boolean {
  return row?.tags?.includes('entry') ?? false;
}

/** A command for the selected files and folders of each cluster. */
function onSelection(
  run: (services: FileCommandContext, cluster: Cluster, paths: string[]) => Promise<void>,
): Command<FileCommandContext> {
  return {
    async interact(services, row?: FileRow, selection?: FileRow[]) {
      // An area or an added folder may be selected along with files, and is not meant.
      const entries = (selection ?? services.files.tree.selectionAt(row)).filter(isEntry);
      for (const [cluster, paths] of pathsByCluster(services.workbench.clusters, entries)) {
        await run(services, cluster, paths);
      }
    },
  };
}

/** An editor's menu gives its group where a view gives its selection. */
function selected(clicked: Clicked, selection: unknown): Clicked[] {
  return Array.isArray(selection) && selection.length > 0 ? (selection as Clicked[]) : [clicked];
}

/** On Windows and Linux one dialog can't offer both files and folders. */
function upload(kind: 'Files' | 'Folder'): Command<FileCommandContext> {
  const [canSelectFiles, canSelectFolders] = [kind === 'Files', kind === 'Folder'];
  const options = { title: `Upload ${kind}`, openLabel: 'Upload', canSelectMany: true };
  return {
    async interact(services, clicked?: Clicked, selection?: unknown) {
      const local = remotePathOf(clicked) ? [] : selected(clicked, selection);
      const given = local.flatMap((each) =>
        each instanceof vscode.Uri ? each : (each?.uri ?? []),
      );
      const uris = given[0]
        ? given
        : await pickLocal({ ...options, canSelectFiles, canSelectFolders });
      const [cluster, folder] = await clickedOrPicked(services.workbench, clicked, (picked) =>
        pickPath(picked, 'Upload to Which Folder?', 'folder'),
      );
      const items = uris.map((uri) => uploadable(uri));
      await uploadTo(services, cluster, items, folder);
    },
  };
}

async function download(
  services: FileCommandContext,
  clicked?: Clicked,
  selection?: unknown,
): Promise<void> {
  const sources = pathsByCluster(services.workbench.clusters, selected(clicked, selection));
  if (sources.length === 0) {
    const cluster = await pickCluster(services.workbench);
    sources.push([cluster, [await pickPath(cluster, 'Download What?', 'either')]]);
  }
  const folder = await pickDownloadFolder();
  for (const [cluster, paths] of sources) await downloadTo(services, cluster, paths, folder);
}

async function copyToCluster(
  services: FileCommandContext,
  from: Cluster,
  paths: string[],
): Promise<void> {
  const to = await pickOtherCluster(dialogs, services.workbench.clusters.all, from);
  const folder = await pickPath(to, `Copy to Which Folder on ${to.config.name}?`, 'folder');
  const items = paths.map((path) => uploadable(remoteUri(from.config.name, path), from));
  await uploadTo(services, to, items, folder);
}

async function openFile({ workbench }: FileCommandContext): Promise<void> {
  const cluster = await pickCluster(workbench);
  const path = await pickFile(cluster, 'Open File on Cluster');
  await vscode.commands.executeCommand('vscode.open', remoteUri(cluster.config.name, path));
}

async function addFolder({ workbench, files }: FileCommandContext): Promise<void> {
  const cluster = await pickCluster(workbench);
  const path = await pickPath(cluster, 'Add Folder to Files View', 'folder');
  await files.tree.setAdded({ cluster: cluster.config.name, path }, true);
  await vscode.commands.executeCommand('hpc.files.focus');
}

function addToWorkspace({ config }: Cluster, path: string): void {
  const count = vscode.workspace.workspaceFolders?.length ?? 0;
  const uri = remoteUri(config.name, path);
  const name = `${nameOf(uri)} (${config.name})`;
  if (vscode.workspace.updateWorkspaceFolders(count, 0, { uri, name })) return;
  throw new HpcError('bad-input', `Can't add ${name} to the workspace.`, {
    nextStep: 'See whether it is in the Explorer already.',
  });
}
