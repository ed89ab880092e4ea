// Part of activation, so it holds nothing but the way to the rest.
import * as vscode from 'vscode';

export const CODE_SCHEME = 'hpc-code';

/** The files of stored versions, for the editor's diff, which may be restored after a reload. */
export function registerCodeFiles(
  read: (uri: vscode.Uri) => Promise<Uint8Array>,
): vscode.Disposable {
  const changes = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  const refuse = (uri: vscode.Uri): never => {
    throw vscode.FileSystemError.NoPermissions(uri);
  };
  const provider: vscode.FileSystemProvider = {
    onDidChangeFile: changes.event,
    watch: () => vscode.Disposable.from(),
    stat: ({ query }) => {
      const size = Number(new URLSearchParams(query).get('size'));
      return { type: vscode.FileType.File, ctime: 0, mtime: 0, size };
    },
    readFile: read,
    readDirectory: refuse,
    createDirectory: refuse,
    writeFile: refuse,
    delete: refuse,
    rename: refuse,
  };
  const options = { isCaseSensitive: true, isReadonly: true };
  return vscode.workspace.registerFileSystemProvider(CODE_SCHEME, provider, options);
}
