// Downloads to a folder that only the editor can reach, as in a WSL or attached window.
import { randomUUID } from 'node:crypto';
import * as path from 'node:path';
import * as vscode from 'vscode';
import { localError } from '../../../base/errors';
import { firstFew, oneLine } from '../../../base/text';
import type { Cluster } from '../../../cluster/cluster';
import type { Skipped, TransferOptions } from '../../../remote/transfer/items';
import { fewAtATime } from '../../../remote/transfer/transfer';
import { statOf } from '../../shared/vscode/documents';
import { answered, confirm } from '../../shared/vscode/messages';
import { childOf, nameOf } from '../../shared/vscode/uris';
import { download } from '../download';
import type { DownloadPlan } from '../downloadPlan';
import { withStopover } from './stopover';

const OTHERS_READ = 0o004;
const MAX_NAMED = 10;

/** The editor can set no mode, so what is private is not made anew without the user's word. */
export async function confirmLossOfModes(plan: DownloadPlan, folder: vscode.Uri): Promise<void> {
  const modes = [
    ...(plan.folderModes ?? []),
    ...plan.files.map(({ name, mode }) => [name, mode] as const),
  ];
  const guarded = modes.filter(([, mode]) => !(mode & OTHERS_READ));
  const fresh = await fewAtATime(guarded, async ([name]) =>
    (await statOf(childOf(folder, name))) ? [] : [oneLine(name)],
  );
  const names = fresh.flat();
  if (names.length === 0) return;
  const detail = [
    `This window can't set permissions, so whoever can enter ${oneLine(nameOf(folder))} may be able to read:`,
    ...firstFew(names, MAX_NAMED),
  ];
  await answered(confirm('Download private files here?', detail.join('\n'), 'Download'));
}

/** The editor can't append to a file, so each comes by way of this computer's disk. */
export function downloadElsewhere(
  cluster: Cluster,
  plan: DownloadPlan,
  folder: vscode.Uri,
  options: TransferOptions,
): Promise<Skipped[]> {
  return withStopover(async (stopover) => {
    // A read-only folder could not be cleared away.
    const failed = await download(cluster, { ...plan, folderModes: undefined }, stopover, options);
    const lost = new Set(failed.map((each) => each.path));
    for (const name of plan.folders)
      await vscode.workspace.fs.createDirectory(childOf(folder, name));
    await fewAtATime(
      plan.files.filter((file) => !lost.has(file.path)),
      async ({ name }) => {
        options.signal?.throwIfAborted();
        await copyWhole(vscode.Uri.file(path.join(stopover, name)), childOf(folder, name));
      },
    );
    return failed;
  });
}

export async function copyWhole(from: vscode.Uri, to: vscode.Uri): Promise<void> {
  const { fs: files } = vscode.workspace;
  const draft = childOf(to, `../.hpc-workbench.${randomUUID()}`);
  try {
    // A rename would delete a folder that is in its way.
    const existing = await statOf(to);
    if (existing && existing.type & vscode.FileType.Directory) throw new Error('It is a folder.');
    if (existing?.type === vscode.FileType.File) {
      // A copy of the old file is the one way to a draft with its mode.
      await files.copy(to, draft);
      await files.writeFile(draft, await files.readFile(from));
    } else await files.copy(from, draft);
    await files.rename(draft, to, { overwrite: true });
  } catch (cause) {
    await files.delete(draft).then(undefined, () => undefined);
    throw localError(`write ${to.path}`, cause);
  }
}
