import * as os from 'node:os';
import * as path from 'node:path';
import * as vscode from 'vscode';
import { registerCommands } from './ui/commands/register';
import { announceSettled } from './ui/commands/submit';
import { registerLanguages } from './ui/languages/register';
import { LogDocuments } from './ui/logDocuments';
import { createPrompters } from './ui/loginPrompts';
import { followSettings, settings } from './ui/settings';
import { createSidebar } from './ui/views/sidebar';
import { Workbench } from './workflows/workbench';

export function activate(context: vscode.ExtensionContext): void {
  const output = vscode.window.createOutputChannel('HPC Workbench', { log: true });
  const workbench = new Workbench({
    settings,
    log: output,
    prompterFor: createPrompters(),
    storageFolder: context.globalStorageUri.fsPath,
    sshFolder: path.join(os.homedir(), '.ssh', 'hpc-workbench'),
    askpassClient: context.asAbsolutePath('dist/askpass.js'),
  });
  const logs = new LogDocuments(workbench);

  context.subscriptions.push(
    workbench,
    logs,
    followSettings(workbench),
    createSidebar(workbench),
    registerCommands({ workbench, logs, output, memory: context.globalState }),
    registerLanguages(workbench, context, output),
    workbench.submitter.onDidSettle(announceSettled),
    output,
  );
  void workbench.quietly(workbench.resume());
}
