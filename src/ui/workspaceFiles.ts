import { posix } from 'node:path';
import * as vscode from 'vscode';
import { HpcError, messageOf } from '../base/errors';
import { expandHome } from '../ssh/sshProgram';
import type { WorkspaceFile } from '../workflows/submit';

/** A URI, a URI's text, an absolute path, or a path from the first workspace folder. */
export function toUri(file: string | vscode.Uri): vscode.Uri {
  if (typeof file !== 'string') return file;
  // A scheme has two letters or more, which tells it from a Windows drive.
  if (/^[a-z][a-z\d+.-]+:\//i.test(file)) return vscode.Uri.parse(file, true);
  const path = expandHome(file);
  const folder = vscode.workspace.workspaceFolders?.[0];
  if (!folder || /^([/\\]|[a-z]:)/i.test(path)) return vscode.Uri.file(path);
  return vscode.Uri.joinPath(folder.uri, path);
}

/** Saves unsaved edits first, so that what is submitted is what the user sees. */
export async function openWorkspaceFile(given: vscode.Uri): Promise<WorkspaceFile> {
  const uri = given.with({ path: posix.normalize(given.path) });
  const name = posix.basename(uri.path);
  const document = vscode.workspace.textDocuments.find(
    (open) => open.uri.toString() === uri.toString(),
  );
  if (uri.scheme === 'untitled' || (document?.isDirty && !(await document.save()))) {
    throw new HpcError('bad-input', `${name} is not saved.`, { nextStep: 'Save it, then submit.' });
  }

  const unreadable = (cause: unknown): never => {
    throw new HpcError('local-file', `Can't read ${name}.`, {
      stderr: messageOf(cause),
      nextStep: 'Choose a batch script that exists.',
      cause,
    });
  };
  const { type, size } = await vscode.workspace.fs.stat(uri).then(undefined, unreadable);
  if (!(type & vscode.FileType.File)) unreadable('It is not a file.');

  const folder = vscode.workspace.getWorkspaceFolder(uri)?.uri ?? vscode.Uri.joinPath(uri, '..');
  return {
    folder: { name: posix.basename(folder.path), uri: folder.toString() },
    // By length, as a Windows drive's letter may differ in case.
    path: uri.path.slice(folder.path.length).replace(/^\//, ''),
    size,
    read: async () => vscode.workspace.fs.readFile(uri).then(undefined, unreadable),
  };
}

export function checkTrusted(): void {
  if (vscode.workspace.isTrusted) return;
  throw new HpcError('bad-input', "A script can't be submitted in Restricted Mode.", {
    nextStep: 'Run "Workspaces: Manage Workspace Trust" if you trust this folder.',
  });
}
