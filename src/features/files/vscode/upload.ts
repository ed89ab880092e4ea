import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { Cluster } from '../../../cluster/cluster';
import { hasUnsavedEdits, saveEdits } from '../../shared/vscode/documents';
import { nameOf, remoteUri } from '../../shared/vscode/uris';
import type { UploadSource } from '../upload';
import { confirmAndUpload, type UploadItem } from '../uploadQuestions';
import { transferDialogs } from './dialogs';
import { filesOnCluster, filesUnder } from './localFiles';
import type { FileCommandContext } from './start';

/** What to upload. It is looked for again when the upload resumes. */
export interface Uploadable extends UploadItem {
  /** Where it is, if an editor can have it open. */
  readonly uri?: vscode.Uri;
}

/** With `from`, it is on that cluster, and is copied by way of this computer. */
export function uploadable(uri: vscode.Uri, from?: Cluster): Uploadable {
  const name = nameOf(uri);
  const find = async (signal?: AbortSignal): Promise<UploadSource> => {
    await from?.connect(signal);
    return from ? filesOnCluster(from, uri, name, signal) : filesUnder(uri, name, signal);
  };
  return { name, uri, find };
}

/** Puts files and folders in a folder on the cluster, with its questions and progress. */
export async function uploadTo(
  context: FileCommandContext,
  cluster: Cluster,
  items: readonly Uploadable[],
  folder: string,
): Promise<void> {
  const { fileSystem, tree } = context.files;
  const uriOf = (path: string): vscode.Uri =>
    remoteUri(cluster.config.name, posix.join(folder, path));
  await cluster.connect();
  for (const { uri } of items) if (uri) await saveEdits(uri);
  await confirmAndUpload(context.workbench, transferDialogs(context), cluster, {
    items,
    folder,
    isEdited: (path) => hasUnsavedEdits(uriOf(path)),
    resume: () => uploadTo(context, cluster, items, folder),
    onDiscard: () => tree.refresh(),
  });
  // An open file may be the target of a link that was written through.
  fileSystem.reloadOpenFiles(cluster);
  const uris = items.map(({ name }) => uriOf(name));
  fileSystem.announce(vscode.FileChangeType.Created, uris);
}
