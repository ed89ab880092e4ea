// Creating, renaming, moving and deleting, from the Files view.
import * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import { oneLine } from '../../../base/text';
import { sum } from '../../../base/units';
import type { Cluster } from '../../../cluster/cluster';
import { entriesAt } from '../../../remote/files/look';
import { measure, remove, type Measured } from '../../../remote/files/removal';
import { confirmIfLiveCode } from '../../runs/liveCode';
import { askText } from '../../shared/vscode/ask';
import type { Services } from '../../shared/vscode/command';
import { dialogs } from '../../shared/vscode/dialogs';
import { answered, confirm, notify } from '../../shared/vscode/messages';
import { plainText } from '../../shared/vscode/plainText';
import { withLateProgress, withStatusProgress } from '../../shared/vscode/progress';
import { childOf, nameOf, placeOf, remoteUri } from '../../shared/vscode/uris';
import { describeAmount, describeRemoval } from '../../storage/vscode/amounts';
import { confirmVital } from './confirmVital';
import { subjectOf } from './transfers';

/** Every path is shown before it goes, and a dialog has room for no more. */
const MAX_DELETED_AT_ONCE = 15;

async function connectTo({ workbench }: Services, uri: vscode.Uri): Promise<Cluster> {
  const cluster = workbench.clusters.get(placeOf(uri).cluster);
  await cluster.connect();
  return cluster;
}

async function checkFree(cluster: Cluster, uris: readonly vscode.Uri[]): Promise<void> {
  const [taken] = (await cluster.run(entriesAt(uris.map((uri) => placeOf(uri).path)))).keys();
  if (taken === undefined) return;
  throw new HpcError('file-exists', `${taken} exists already.`, {
    nextStep: 'Choose another name.',
  });
}

async function askName(title: string, value = ''): Promise<string> {
  const stem = value.lastIndexOf('.') > 0 ? value.lastIndexOf('.') : value.length;
  const options = { title: plainText(title), prompt: 'Its name', value };
  return askText({ ...options, valueSelection: [0, stem] }, (name) =>
    /^\.{0,2}$|[/\0]/.test(name) ? 'Type a name, with no slash.' : undefined,
  );
}

export async function createIn(
  services: Services,
  folder: vscode.Uri,
  kind: 'File' | 'Folder',
): Promise<void> {
  const { fileSystem } = services.files;
  const uri = childOf(folder, await askName(`New ${kind} in ${folder.path}`));
  await checkFree(await connectTo(services, folder), [uri]);
  if (kind === 'Folder') await fileSystem.createDirectory(uri);
  else {
    await fileSystem.writeFile(uri, new Uint8Array(), { create: true, overwrite: false });
    await vscode.commands.executeCommand('vscode.open', uri);
  }
}

export async function rename(services: Services, uri: vscode.Uri): Promise<void> {
  const name = await askName(`Rename ${uri.path}`, nameOf(uri));
  if (name !== nameOf(uri).trim())
    await move(services, new Map([[uri, childOf(uri, `../${name}`)]]));
}

export async function moveInto(
  services: Services,
  uris: readonly vscode.Uri[],
  folder: vscode.Uri,
): Promise<void> {
  const moved = uris.filter(
    (uri) =>
      childOf(uri, '..').path !== folder.path && !`${folder.path}/`.startsWith(`${uri.path}/`),
  );
  if (moved.length === 0) return;
  await answered(
    confirm(`Move ${subjectOf(moved.map(nameOf))}?`, `To ${oneLine(folder.path)}`, 'Move'),
  );
  await move(services, new Map(moved.map((uri) => [uri, childOf(folder, nameOf(uri))])));
}

/** As an edit, so that open editors follow their files. */
async function move(services: Services, moves: ReadonlyMap<vscode.Uri, vscode.Uri>): Promise<void> {
  const edit = new vscode.WorkspaceEdit();
  for (const [from, to] of moves) {
    await checkFree(await connectTo(services, to), [to]);
    edit.renameFile(from, to);
  }
  if (await withStatusProgress('Moving', Promise.resolve(vscode.workspace.applyEdit(edit)))) return;
  throw new HpcError('command-failed', "Can't move it.", {
    nextStep: 'Check that you may write in both folders, and that your quota has room.',
  });
}

/** Shows each real path with its size, and asks. `onChange` follows any deletion, even in part. */
export async function confirmAndDelete(
  services: Services,
  cluster: Cluster,
  paths: readonly string[],
  onChange?: () => void,
): Promise<void> {
  await confirmIfLiveCode(services.workbench, cluster, paths, dialogs);
  await cluster.connect();
  const outermost = paths.filter((path) => !paths.some((other) => path.startsWith(`${other}/`)));
  const all = await withLateProgress('Measuring', ({ signal }) =>
    cluster.run(measure([...new Set(outermost)]), signal),
  );
  const announce = (gone: readonly string[]): void =>
    services.files.fileSystem.announce(
      vscode.FileChangeType.Deleted,
      gone.map((path) => remoteUri(cluster.config.name, path)),
    );
  if (all.length === 0) notify('Information', 'There is nothing left to delete.');

  let hasBegun = all.length === 0;
  try {
    for (let start = 0; start < all.length; start += MAX_DELETED_AT_ONCE) {
      const some = all.slice(start, start + MAX_DELETED_AT_ONCE);
      const part =
        some.length < all.length
          ? ` (${start + 1} to ${start + some.length} of ${all.length})`
          : '';
      await confirmRemoval(cluster, some, part);
      hasBegun = true;
      const realPaths = some.map(({ realPath }) => realPath);
      await withLateProgress('Deleting', ({ signal }) => cluster.run(remove(realPaths), signal));
      announce(realPaths);
    }
    announce(outermost);
  } finally {
    if (hasBegun) {
      services.files.tree.refresh();
      void cluster.storage.tryRefresh();
      onChange?.();
    }
  }
}

async function confirmRemoval(
  cluster: Cluster,
  some: readonly Measured[],
  part: string,
): Promise<void> {
  const total = {
    bytes: sum(some.map(({ bytes }) => bytes)),
    files: sum(some.map(({ files }) => files)),
  };
  await confirmVital(
    cluster,
    some.map(({ realPath }) => realPath),
  );
  const question = `Delete ${describeAmount(total)} from ${cluster.config.name} for good?${part}`;
  await answered(confirm(question, some.map(describeRemoval).join('\n'), 'Delete'));
}
