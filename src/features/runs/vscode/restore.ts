// Writing a job's code into a new folder.
import { homedir } from 'node:os';
import * as path from 'node:path';
import * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import type { Skipped } from '../../../remote/transfer/items';
import { submittedId } from '../../../slurm/job';
import { withTemporaryFolder } from '../../files/download';
import { announceEnd } from '../../files/transfers';
import { transferDialogs } from '../../files/vscode/dialogs';
import type { Target } from '../../jobs/targets';
import { askForFile } from '../../shared/vscode/ask';
import { folderOf, freeName } from '../../shared/vscode/documents';
import { runCommand, type Reporter } from '../../shared/vscode/messages';
import { withLateProgress } from '../../shared/vscode/progress';
import { childOf, nameOf } from '../../shared/vscode/uris';
import type { RunContext } from '../context';
import { codeOfTarget, restore } from '../operations';
import type { Items } from '../project/version';
import type { VersionStore } from '../project/versionStore';
import { writeInPrivate } from '../project/wsl';
import { wslFolderAt } from '../project/wslPaths';

/** It makes a new folder, so it writes over nothing. */
export async function restoreCode(
  services: Reporter & { readonly workbench: RunContext },
  target: Target,
): Promise<void> {
  const { workbench } = services;
  const { origin, run, items } = await codeOfTarget(workbench, target);
  const project = vscode.Uri.parse(origin.folderUri);
  const name = `${nameOf(project)}-job-${submittedId(target.id)}`;
  // Beside the project, since in it the copy would be sent with the next job.
  const isBeside = !run.isInPlace && canSetModes(project);
  const parent = await askForFile({
    title: `Where to Put ${name}?`,
    openLabel: 'Restore Here',
    canSelectFiles: false,
    canSelectFolders: true,
    defaultUri: isBeside ? folderOf(project) : vscode.Uri.file(homedir()),
  });
  const folder = await freeName(parent, name);
  const skipped = await withLateProgress(`Restoring ${name}`, ({ signal }) =>
    restoreTo(workbench.projects.versions, items, folder, signal),
  );
  announceEnd(
    transferDialogs(services),
    `Restored the code of job ${target.id} to ${nameOf(folder)}.`,
    skipped,
    {
      'Open in New Window': runCommand('vscode.openFolder', folder, { forceNewWindow: true }),
    },
  );
}

/** The editor's own file API sets none. */
function canSetModes(folder: vscode.Uri): boolean {
  return folder.scheme === 'file' || wslFolderAt(folder) !== undefined;
}

export async function restoreTo(
  versions: VersionStore,
  items: Items,
  folder: vscode.Uri,
  signal?: AbortSignal,
): Promise<Skipped[]> {
  if (!canSetModes(folder)) {
    const summary = `This window can't set permissions in ${folderOf(folder).path}, so private files would become readable there, and scripts would not run.`;
    throw new HpcError('bad-input', summary, {
      nextStep: 'Nothing was restored. Choose a folder on this computer.',
    });
  }
  const writeTo = (fsPath: string): Promise<Skipped[]> => restore(versions, items, fsPath, signal);
  const inWsl = wslFolderAt(folder);
  if (!inWsl) return writeTo(folder.fsPath);
  return writeInPrivate(inWsl, items, (name) => {
    const draft = childOf(folderOf(folder), name);
    return draft.scheme === 'file' ? writeTo(draft.fsPath) : byWayOfDisk(draft, writeTo);
  });
}

function byWayOfDisk<T>(folder: vscode.Uri, write: (fsPath: string) => Promise<T>): Promise<T> {
  return withTemporaryFolder(async (temporary) => {
    const result = await write(path.join(temporary, 'code'));
    await vscode.workspace.fs.copy(vscode.Uri.file(path.join(temporary, 'code')), folder);
    return result;
  });
}
