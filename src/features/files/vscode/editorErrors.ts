// What the editor makes of a failure of our file system.
import * as vscode from 'vscode';
import { hasKind, type HpcError } from '../../../base/errors';
import { fullMessageOf, nextStepOf } from '../../shared/vscode/nextStep';
import { plainText } from '../../shared/vscode/plainText';

const { FileSystemError } = vscode;

/** A workspace edit tells only that it failed, and not why. */
export const failedRenames = new vscode.EventEmitter<HpcError>();

/** With `isNamed`, the editor itself says which file it could not read or write. */
export function editorError(error: HpcError, isNamed: boolean): vscode.FileSystemError {
  const text = plainText(wordsFor(error, isNamed));
  if (error.kind === 'file-missing') return FileSystemError.FileNotFound(text);
  if (error.kind === 'file-exists') return FileSystemError.FileExists(text);
  const code = error.kind === 'file-forbidden' ? 'NoPermissions' : 'Unavailable';
  // The editor would print "Unavailable (FileSystemError)". It acts only on the two names above.
  return Object.assign(FileSystemError[code](text), { name: '' });
}

function wordsFor(error: HpcError, isNamed: boolean): string {
  if (isNamed && error.reason) return `${error.reason} ${nextStepOf(error)}`;
  const isOffline = hasKind(error, 'unreachable', 'connection-lost');
  return isOffline ? `${error.summary} ${nextStepOf(error)}` : fullMessageOf(error);
}

/** Its tab would only say "an unexpected error". A missing file has a page of the editor's. */
export function leavesTabUnexplained(uri: vscode.Uri, error: HpcError): boolean {
  const isAt = (other: vscode.Uri): boolean => other.toString() === uri.toString();
  return (
    error.kind !== 'file-missing' &&
    !vscode.workspace.textDocuments.some((document) => isAt(document.uri)) &&
    vscode.window.tabGroups.all.some(
      ({ activeTab }) =>
        activeTab?.input instanceof vscode.TabInputText && isAt(activeTab.input.uri),
    )
  );
}
