import * as path from 'node:path';
import * as vscode from 'vscode';
import type { Skipped } from '../../../remote/transfer/items';
import { submittedId } from '../../../slurm/job';
import { withTemporaryFolder } from '../../files/download';
import { announceEnd } from '../../files/vscode/transfers';
import type { Target } from '../../jobs/targets';
import type { Services } from '../../shared/vscode/command';
import { folderOf, freeName } from '../../shared/vscode/documents';
import { answered, runCommand } from '../../shared/vscode/messages';
import { withLateProgress } from '../../shared/vscode/progress';
import { nameOf } from '../../shared/vscode/uris';
import { codeOfTarget, restore } from '../operations';
import { setModes, wslFolderAt } from '../project/wsl';

/** It makes a new folder, so it writes over nothing. */
export async function restoreCode(services: Services, target: Target): Promise<void> {
  const { workbench } = services;
  const { origin, run, items } = await codeOfTarget(workbench, target);
  const project = vscode.Uri.parse(origin.folderUri);
  const name = `${nameOf(project)}-job-${submittedId(target.id)}`;
  const picked = vscode.window.showOpenDialog({
    title: `Where to Put ${name}?`,
    openLabel: 'Restore Here',
    canSelectFiles: false,
    canSelectFolders: true,
    // Beside the project, since in it the copy would be sent with the next job.
    defaultUri: run.isInPlace ? undefined : folderOf(project),
  });
  const folder = await freeName(await answered(picked.then((uris) => uris?.[0])), name);

  const skipped = await withLateProgress(`Restoring ${name}`, async ({ signal }) => {
    const writeTo = (fsPath: string): Promise<Skipped[]> =>
      restore(workbench.projects.versions, items, fsPath, signal);
    const left = await (folder.scheme === 'file'
      ? writeTo(folder.fsPath)
      : byWayOfDisk(folder, writeTo));
    const inWsl = wslFolderAt(folder);
    if (inWsl) await setModes(inWsl, items);
    return left;
  });
  announceEnd(services, `Restored the code of job ${target.id} to ${nameOf(folder)}.`, skipped, {
    'Open in New Window': runCommand('vscode.openFolder', folder, { forceNewWindow: true }),
  });
}

function byWayOfDisk<T>(folder: vscode.Uri, write: (fsPath: string) => Promise<T>): Promise<T> {
  return withTemporaryFolder(async (temporary) => {
    const result = await write(path.join(temporary, 'code'));
    await vscode.workspace.fs.copy(vscode.Uri.file(path.join(temporary, 'code')), folder);
    return result;
  });
}
