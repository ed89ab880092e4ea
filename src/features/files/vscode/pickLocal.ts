import { homedir } from 'node:os';
import * as vscode from 'vscode';
import { answered } from '../../shared/vscode/messages';
import { remotePlace } from '../../shared/vscode/uris';

/** Browses the files that are not a cluster's, starting in the workspace. */
export function pickLocal(options: vscode.OpenDialogOptions): Promise<vscode.Uri[]> {
  const local = vscode.workspace.workspaceFolders?.find(({ uri }) => !remotePlace(uri))?.uri;
  return answered(
    vscode.window.showOpenDialog({ ...options, defaultUri: local ?? vscode.Uri.file(homedir()) }),
  );
}

export function pickDownloadFolder(): Promise<vscode.Uri> {
  const options = { title: 'Download to Which Folder?', openLabel: 'Download Here' };
  const picked = pickLocal({ ...options, canSelectFiles: false, canSelectFolders: true });
  return answered(picked.then(([folder]) => folder));
}
