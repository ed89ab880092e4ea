import * as vscode from 'vscode';
import { HpcError } from '../base/errors';

/** VS Code's, VSCodium's, Cursor's, Windsurf's and Antigravity's. */
const EXTENSION_IDS = [
  'ms-vscode-remote.remote-ssh',
  'jeanp413.open-remote-ssh',
  'anysphere.remote-ssh',
  'codeium.windsurf-remote-openssh',
  'google.antigravity-remote-openssh',
];

export function checkRemoteSsh(): void {
  if (EXTENSION_IDS.some((id) => vscode.extensions.getExtension(id))) return;
  throw new HpcError('no-remote-ssh', 'Attaching needs a Remote-SSH extension. None is enabled.', {
    nextStep: 'Install "Remote - SSH", or "Open Remote - SSH" in VSCodium. No job was started.',
  });
}

export async function openRemoteWindow(alias: string, folder: string): Promise<void> {
  const authority = `ssh-remote+${alias}`;
  const uri = vscode.Uri.from({ scheme: 'vscode-remote', authority, path: folder });
  await vscode.commands.executeCommand('vscode.openFolder', uri, { forceNewWindow: true });
}
