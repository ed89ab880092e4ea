import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { Cluster } from '../../../cluster/cluster';
import { hasUnsavedEdits, saveEdits } from '../../shared/vscode/documents';
import { withLateProgress } from '../../shared/vscode/progress';
import { nameOf, remoteUri } from '../../shared/vscode/uris';
import { discardUpload, planUpload, upload } from '../operations';
import { subjectOf } from '../progress';
import { confirmUpload } from '../questions';
import type { UploadSource } from '../upload';
import { filesOnCluster, filesUnder } from './localFiles';
import type { FileCommandContext } from './start';
import { runTransfer, transferDialogs } from './transfers';

/** What to upload. It is looked for again when the upload resumes. */
export interface Uploadable {
  readonly name: string;
  /** Where it is, if an editor can have it open. */
  readonly uri?: vscode.Uri;
  readonly find: (signal?: AbortSignal) => Promise<UploadSource>;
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
  const subject = subjectOf(items.map(({ name }) => name));
  const uriOf = (path: string): vscode.Uri =>
    remoteUri(cluster.config.name, posix.join(folder, path));
  await cluster.connect();
  for (const { uri } of items) if (uri) await saveEdits(uri);
  const plan = await withLateProgress(`Looking at ${subject}`, async ({ signal }) =>
    planUpload(cluster, folder, await Promise.all(items.map(({ find }) => find(signal))), signal),
  );
  const { folderModes, skipped } = plan;
  const candidates = plan.candidates.map((candidate) =>
    candidate.existing && hasUnsavedEdits(uriOf(candidate.name))
      ? { ...candidate, name: `${candidate.name} (open with unsaved edits)` }
      : candidate,
  );
  const files = await confirmUpload(
    context.workbench,
    transferDialogs,
    cluster,
    candidates,
    folder,
  );

  await runTransfer(context, {
    title: `Uploading ${subject}`,
    name: `The upload of ${subject}`,
    verb: 'Uploaded',
    files,
    destination: folder,
    present: candidates.length - files.length,
    async run(options) {
      const onSkip = skipped.push.bind(skipped);
      await upload(cluster, folder, files, { ...options, folderModes, onSkip });
      return skipped;
    },
    resume: () => uploadTo(context, cluster, items, folder),
    async discard() {
      await cluster.connect();
      await discardUpload(cluster, folder, files, { folderModes });
      tree.refresh();
    },
  });
  // An open file may be the target of a link that was written through.
  fileSystem.reloadOpenFiles(cluster);
  const uris = items.map(({ name }) => uriOf(name));
  fileSystem.announce(vscode.FileChangeType.Created, uris);
}
