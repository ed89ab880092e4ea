// Part of activation, since a window that never uses us may still hold a project's unsaved edits.
import * as vscode from 'vscode';
import { pathOnWindows, wslFolderAt } from '../../runs/project/wslPaths';

/** Tells the other windows which of the laptop's files have unsaved edits in this one. */
export function shareUnsaved(storageFolder: () => string): vscode.Disposable {
  const { workspace } = vscode;
  let told = '';
  let telling = Promise.resolve();
  function update(): void {
    const files = [...workspace.textDocuments, ...workspace.notebookDocuments]
      .filter(({ isDirty, isClosed }) => isDirty && !isClosed)
      .flatMap(({ uri }) => {
        const inWsl = wslFolderAt(uri);
        if (inWsl) return pathOnWindows(inWsl);
        return uri.scheme === 'file' ? uri.fsPath : [];
      });
    if (files.join('\0') === told) return;
    if (!told && !workspace.getConfiguration('hpc').get<unknown[]>('clusters')?.length) return;
    told = files.join('\0');
    telling = telling
      .then(async () => (await import('../unsaved')).tellUnsaved(storageFolder(), files))
      // The editor itself still refuses to save over a file that has changed.
      .catch(() => undefined);
  }
  update();
  return vscode.Disposable.from(
    workspace.onDidChangeTextDocument(update),
    workspace.onDidSaveTextDocument(update),
    workspace.onDidCloseTextDocument(update),
    workspace.onDidChangeNotebookDocument(update),
    workspace.onDidSaveNotebookDocument(update),
    workspace.onDidCloseNotebookDocument(update),
    // A notebook's own events don't tell when it becomes unsaved, and its tab does.
    vscode.window.tabGroups.onDidChangeTabs(update),
  );
}
