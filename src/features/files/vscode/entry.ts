// Part of activation, so it holds nothing but the way to the rest.
import * as vscode from 'vscode';
import { Tree } from '../../shared/vscode/tree';
import { toTreeItem } from '../../shared/vscode/treeItem';
import type { FileRow } from './fileRows';
import type { FileServices } from './start';

/** An editor that is restored after a reload needs its file system as soon as we are active. */
export function registerFiles(start: () => Promise<FileServices>): vscode.Disposable {
  const fileChanges = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  let loading: Promise<FileServices> | undefined;
  const load = (): Promise<FileServices> =>
    (loading ??= start().then((files) => {
      files.fileSystem.onDidChangeFile((events) => fileChanges.fire(events));
      files.tree.showIn(tree);
      return files;
    }));

  const provider: vscode.FileSystemProvider = {
    onDidChangeFile: fileChanges.event,
    // Watching would take a server on the login node, or polling its file systems.
    watch: () => vscode.Disposable.from(),
    stat: async (uri) => (await load()).fileSystem.stat(uri),
    readDirectory: async (uri) => (await load()).fileSystem.readDirectory(uri),
    createDirectory: async (uri) => (await load()).fileSystem.createDirectory(uri),
    readFile: async (uri) => (await load()).fileSystem.readFile(uri),
    writeFile: async (...args) => (await load()).fileSystem.writeFile(...args),
    copy: async (...args) => (await load()).fileSystem.copy(...args),
    delete: async (...args) => (await load()).fileSystem.delete(...args),
    rename: async (...args) => (await load()).fileSystem.rename(...args),
  };
  const tree: Tree<FileRow> = new Tree<FileRow>('hpc.files', {
    canSelectMany: true,
    showCollapseAll: true,
    load: async (row) => (await load()).tree.load(row),
    toItem,
    dragAndDropController: {
      dragMimeTypes: ['text/uri-list'],
      dropMimeTypes: ['text/uri-list', 'files'],
      handleDrag(rows, data) {
        const uris = rows.flatMap(({ uri }) => uri?.toString() ?? []);
        data.set('text/uri-list', new vscode.DataTransferItem(uris.join('\r\n')));
      },
      async handleDrop(target, data) {
        await vscode.commands.executeCommand('hpc.menu.dropFiles', target, data);
      },
    },
  });
  return vscode.Disposable.from(
    vscode.workspace.registerFileSystemProvider('hpc', provider, { isCaseSensitive: true }),
    tree,
  );
}

function toItem(row: FileRow): vscode.TreeItem {
  const { uri, isFolder } = row;
  const item = toTreeItem(row);
  item.tooltip ??= row.path;
  item.resourceUri = uri;
  if (uri && !isFolder) item.command = { command: 'vscode.open', title: '', arguments: [uri] };
  return item;
}
