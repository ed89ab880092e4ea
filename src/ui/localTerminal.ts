import * as os from 'node:os';
import * as vscode from 'vscode';

/** A terminal on the laptop. In a remote window, it is the `file:` folder that makes it so. */
export function openLocalTerminal(options: vscode.TerminalOptions): vscode.Terminal {
  const terminal = vscode.window.createTerminal({ ...options, cwd: vscode.Uri.file(os.homedir()) });
  terminal.show();
  return terminal;
}
