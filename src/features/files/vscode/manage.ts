// Creating, renaming, moving and deleting, from the Files view.
import { posix } from 'node:path';
import * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import { dialogs } from '../../shared/vscode/dialogs';
import { withStatusProgress } from '../../shared/vscode/progress';
import { remoteUri } from '../../shared/vscode/uris';
import { confirmAndDelete } from '../deleteQuestions';
import { checkFree } from '../operations';
import { askName, confirmMove } from '../questions';
import { failedRenames } from './editorErrors';
import type { RemoteFileSystem } from './fileSystem';
import type { FileCommandContext } from './start';

export async function createIn(
  fileSystem: RemoteFileSystem,
  cluster: Cluster,
  folder: string,
  kind: 'File' | 'Folder',
): Promise<void> {
  const path = posix.join(folder, await askName(dialogs, `New ${kind} in ${folder}`));
  await cluster.connect();
  await checkFree(cluster, path);
  const uri = remoteUri(cluster.config.name, path);
  if (kind === 'Folder') return fileSystem.createDirectory(uri);
  await fileSystem.writeFile(uri, new Uint8Array(), { create: true, overwrite: false });
  await vscode.commands.executeCommand('vscode.open', uri);
}

export async function rename(cluster: Cluster, path: string): Promise<void> {
  const former = posix.basename(path);
  const name = await askName(dialogs, `Rename ${path}`, former);
  if (name !== former.trim()) await move(cluster, [path], () => posix.join(path, '..', name));
}

export async function moveInto(
  cluster: Cluster,
  paths: readonly string[],
  folder: string,
): Promise<void> {
  const moved = await confirmMove(dialogs, paths, folder);
  if (moved[0]) await move(cluster, moved, (path) => posix.join(folder, posix.basename(path)));
}

/** As an edit, so that open editors follow their files. */
async function move(
  cluster: Cluster,
  paths: readonly string[],
  targetOf: (path: string) => string,
): Promise<void> {
  const { name } = cluster.config;
  const edit = new vscode.WorkspaceEdit();
  await cluster.connect();
  for (const path of paths) {
    await checkFree(cluster, targetOf(path));
    edit.renameFile(remoteUri(name, path), remoteUri(name, targetOf(path)));
  }
  const failures: HpcError[] = [];
  const listening = failedRenames.event((error) => failures.push(error));
  const moving = Promise.resolve(vscode.workspace.applyEdit(edit));
  if (await withStatusProgress('Moving', moving).finally(() => void listening.dispose())) return;
  if (failures[0]) throw failures[0];
  throw new HpcError('command-failed', "Can't move it.", {
    nextStep: 'Check that you may write in both folders, and that your quota has room.',
  });
}

/** `onChange` follows any deletion, even in part. */
export function deleteFrom(
  { workbench, files }: FileCommandContext,
  cluster: Cluster,
  paths: readonly string[],
  onChange?: () => void,
): Promise<void> {
  return confirmAndDelete(workbench, dialogs, cluster, paths, {
    onDeleted(gone) {
      const uris = gone.map((path) => remoteUri(cluster.config.name, path));
      files.fileSystem.announce(vscode.FileChangeType.Deleted, uris);
    },
    onEnd() {
      files.tree.refresh();
      onChange?.();
    },
  });
}
