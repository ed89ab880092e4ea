import { posix } from 'node:path';
import * as vscode from 'vscode';
import { totalSize } from '../../../base/units';
import type { Cluster } from '../../../cluster/cluster';
import { entriesAt } from '../../../remote/files/look';
import { isDraft } from '../../../remote/transfer/drafts';
import { confirmIfLiveCode } from '../../runs/liveCode';
import type { Services } from '../../shared/vscode/command';
import { dialogs } from '../../shared/vscode/dialogs';
import { hasUnsavedEdits, saveEdits } from '../../shared/vscode/documents';
import { withLateProgress, withTransferProgress } from '../../shared/vscode/progress';
import { nameOf, remoteUri } from '../../shared/vscode/uris';
import { confirmRoom } from '../../storage/questions';
import { discardUpload, upload } from '../upload';
import { filesUnder, type Found } from './localFiles';
import {
  announceEnd,
  chooseFiles,
  confirmIfLarge,
  offerResume,
  subjectOf,
  summarise,
} from './transfers';

/** What to upload. It is looked for again when the upload resumes. */
export interface Uploadable {
  readonly name: string;
  /** Where it is, if an editor can have it open. */
  readonly uri?: vscode.Uri;
  readonly find: (signal?: AbortSignal) => Promise<Found>;
}

export function uploadable(uri: vscode.Uri): Uploadable {
  const name = nameOf(uri);
  return { name, uri, find: (signal) => filesUnder(uri, name, signal) };
}

/** Puts files and folders in a folder on the cluster, with its questions and progress. */
export async function uploadTo(
  services: Services,
  cluster: Cluster,
  items: readonly Uploadable[],
  folder: string,
): Promise<void> {
  const subject = subjectOf(items.map(({ name }) => name));
  const inFolder = (path: string): string => posix.join(folder, path);
  const uriOf = (path: string): vscode.Uri => remoteUri(cluster.config.name, inFolder(path));
  await cluster.connect();
  for (const { uri } of items) if (uri) await saveEdits(uri);
  const { found, candidates } = await withLateProgress(
    `Looking at ${subject}`,
    async ({ signal }) => {
      const found = await Promise.all(items.map(({ find }) => find(signal)));
      const all = found.flatMap(({ files }) => files).filter(({ path }) => !isDraft(path));
      const existing = await cluster.run(entriesAt(all.map(({ path }) => inFolder(path))), signal);
      const candidates = all.map((file) => {
        const there = existing.get(inFolder(file.path));
        const note = there && hasUnsavedEdits(uriOf(file.path)) ? ' (open with unsaved edits)' : '';
        return { name: file.path + note, file, existing: there };
      });
      return { found, candidates };
    },
  );
  const files = await chooseFiles(candidates, folder);
  await confirmIfLiveCode(
    services.workbench,
    cluster,
    files.map(({ path }) => inFolder(path)),
    dialogs,
  );
  await confirmIfLarge(cluster, files);
  await confirmRoom(dialogs, cluster, folder, {
    bytes: totalSize(files),
    files: files.length,
  });

  const skipped = found.flatMap((each) => each.skipped);
  const folderModes = new Map(
    found.flatMap((each) => [...each.folderModes]).filter(([path]) => !isDraft(path)),
  );
  try {
    await withTransferProgress(`Uploading ${subject}`, (options) =>
      upload(cluster, folder, files, {
        ...options,
        folderModes,
        onSkip: (each) => skipped.push(each),
      }),
    );
    const lost = new Set(skipped.map(({ path }) => path));
    const moved = files.filter(({ path }) => !lost.has(path));
    announceEnd(
      services,
      summarise('Uploaded', moved, folder, candidates.length - files.length),
      skipped,
    );
  } catch (error) {
    offerResume(services, `The upload of ${subject}`, error, {
      resume: () => uploadTo(services, cluster, items, folder),
      async discard() {
        await cluster.connect();
        await discardUpload(cluster, folder, files, { folderModes });
        services.files.tree.refresh();
      },
    });
  }
  // An open file may be the target of a link that was written through.
  services.files.fileSystem.reloadOpenFiles(cluster);
  services.files.fileSystem.announce(
    vscode.FileChangeType.Created,
    items.map(({ name }) => uriOf(name)),
  );
}
