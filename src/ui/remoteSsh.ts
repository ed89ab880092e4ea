import * as vscode from 'vscode';
import { HpcError } from '../base/errors';
import { parseDestination } from '../ssh/config/resolve';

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

export async function openRemoteWindow(host: string, folder: string): Promise<void> {
  const authority = `ssh-remote+${encodeHost(host)}`;
  const uri = vscode.Uri.from({ scheme: 'vscode-remote', authority, path: folder });
  await vscode.commands.executeCommand('vscode.openFolder', uri, { forceNewWindow: true });
}

/** A URI's authority loses its case, so anything but a plain alias goes as JSON in hex. */
function encodeHost(destination: string): string {
  if (/^[a-z0-9._-]+$/.test(destination)) return destination;
  const { host, user, port } = parseDestination(destination);
  const json = JSON.stringify({ hostName: host, user, port: port && Number(port) });
  return Buffer.from(json).toString('hex');
}
