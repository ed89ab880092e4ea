import * as path from 'node:path';
import * as vscode from 'vscode';
import { hasLab } from './lab';
import { resetLab } from './reset';

export const extension = vscode.extensions.getExtension('hpc-workbench.hpc-workbench')!;
export const workspace = vscode.workspace.workspaceFolders![0]!.uri;
export const sample = (name: string): string => path.join(workspace.fsPath, name);

export async function call<T = unknown>(command: string, argument: unknown): Promise<T> {
  return vscode.commands.executeCommand<T>(command, argument);
}

export async function setSetting(key: string, value: unknown): Promise<void> {
  await vscode.workspace.getConfiguration().update(key, value, vscode.ConfigurationTarget.Global);
}

export async function resetSettings(): Promise<void> {
  for (const key of Object.keys(extension.packageJSON.contributes.configuration.properties)) {
    await setSetting(key, undefined);
  }
}

export const describeInLab = hasLab ? describe : describe.skip;

/** Leaves the editor and the cluster as a suite found them. */
export async function tidyUp(): Promise<void> {
  await vscode.commands.executeCommand('workbench.action.closeAllEditors');
  await resetSettings();
  await resetLab();
}
