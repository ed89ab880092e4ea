import { randomUUID } from 'node:crypto';
import * as path from 'node:path';
import * as vscode from 'vscode';
import { localError } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import type { Skipped, TransferOptions } from '../../../remote/transfer/items';
import { fewAtATime } from '../../../remote/transfer/transfer';
import { statOf } from '../../shared/vscode/documents';
import { childOf, nameOf } from '../../shared/vscode/uris';
import { withTemporaryFolder } from '../download';
import type { DownloadPlan, PlannedFile } from '../downloadPlan';
import {
  candidatesAt,
  confirmAndDownload,
  downloadChosen,
  folderOnDisk,
  type Destination,
  type Download,
} from '../downloadQuestions';
import { download } from '../operations';
import type { Candidate } from '../candidates';
import { transferDialogs } from './dialogs';
import type { FileCommandContext } from './start';

const OTHERS_READ = 0o004;

/** Brings files and folders into a folder, each under its own name, with questions and progress. */
export async function downloadTo(
  context: FileCommandContext,
  cluster: Cluster,
  paths: readonly string[],
  folder: vscode.Uri,
): Promise<void> {
  const resume = (): Promise<void> => downloadTo(context, cluster, paths, folder);
  const destination = destinationAt(folder);
  await confirmAndDownload(transferDialogs(context), cluster, paths, { destination, resume });
  context.files.tree.refresh();
}

export function candidatesIn(
  folder: vscode.Uri,
  plan: DownloadPlan,
  signal: AbortSignal,
): Promise<Candidate<PlannedFile>[]> {
  return candidatesAt(destinationAt(folder), plan, signal);
}

export async function runDownload(
  context: FileCommandContext,
  cluster: Cluster,
  { folder, ...rest }: Omit<Download, 'destination'> & { readonly folder: vscode.Uri },
): Promise<void> {
  const destination = destinationAt(folder);
  await downloadChosen(transferDialogs(context), cluster, { ...rest, destination });
  context.files.tree.refresh();
}

function destinationAt(folder: vscode.Uri): Destination {
  if (folder.scheme === 'file') return folderOnDisk(folder.fsPath, nameOf(folder));
  return {
    name: nameOf(folder),
    async find(name) {
      const stat = await statOf(childOf(folder, name));
      return stat && { size: stat.size, modifiedMs: stat.mtime };
    },
    exposedBy: (plan) => exposedBy(plan, folder),
    receive: (cluster, plan, options) => downloadThroughEditor(cluster, plan, folder, options),
  };
}

/** The editor can set no mode, and can't tell that of a file that is replaced, so others may read these. */
export async function exposedBy(plan: DownloadPlan, folder: vscode.Uri): Promise<string[]> {
  const closed = [...(plan.folderModes ?? [])].filter(([, mode]) => !(mode & OTHERS_READ));
  const newFolders = await fewAtATime(closed, async ([name]) =>
    (await statOf(childOf(folder, name))) ? [] : [name],
  );
  const files = plan.files.filter(({ mode }) => !(mode & OTHERS_READ));
  return [...newFolders.flat(), ...files.map(({ name }) => name)];
}

/**
 * For a folder that only the editor can reach, as in a WSL or attached window. The editor can't
 * append to a file, so each comes by way of this computer's disk.
 */
function downloadThroughEditor(
  cluster: Cluster,
  plan: DownloadPlan,
  folder: vscode.Uri,
  options: TransferOptions,
): Promise<Skipped[]> {
  return withTemporaryFolder(async (temporary) => {
    // A read-only folder could not be cleared away.
    const failed = await download(cluster, { ...plan, folderModes: undefined }, temporary, options);
    const lost = new Set(failed.map((each) => each.path));
    for (const name of plan.folders)
      await vscode.workspace.fs.createDirectory(childOf(folder, name));
    await fewAtATime(
      plan.files.filter((file) => !lost.has(file.path)),
      async ({ name }) => {
        options.signal?.throwIfAborted();
        await copyThroughEditor(vscode.Uri.file(path.join(temporary, name)), childOf(folder, name));
      },
    );
    return failed;
  });
}

export async function copyThroughEditor(from: vscode.Uri, to: vscode.Uri): Promise<void> {
  const { fs: files } = vscode.workspace;
  const draft = childOf(to, `../.hpc-workbench.${randomUUID()}`);
  try {
    // A rename would delete a folder that is in its way.
    const existing = await statOf(to);
    if (existing && existing.type & vscode.FileType.Directory) throw new Error('It is a folder.');
    if (existing?.type === vscode.FileType.File) {
      // The editor can give no other file this one's group and access list, so it is written over.
      const content = await files.readFile(from);
      // A full disk must stop us before the old content goes.
      await files.writeFile(draft, new Uint8Array(Math.max(0, content.length - existing.size)));
      await files.delete(draft);
      await files.writeFile(to, content);
      return;
    }
    await files.copy(from, draft);
    await files.rename(draft, to, { overwrite: true });
  } catch (cause) {
    await files.delete(draft).then(undefined, () => undefined);
    throw localError(`write ${to.path}`, cause);
  }
}
