import * as vscode from 'vscode';
import { KnownFacts } from '../../workflows/knownFacts';
import type { Workbench } from '../../workflows/workbench';
import { showError } from '../messages';
import { registerCodeActions } from './codeActions';
import { languageCommands } from './commands';
import { Diagnostics } from './diagnostics';
import { registerProviders } from './providers';
import { Target } from './target';

/** Reads no file and asks no cluster until a document of ours is open. */
export function registerLanguages(
  workbench: Workbench,
  context: vscode.ExtensionContext,
  output: vscode.LogOutputChannel,
): vscode.Disposable {
  const facts = new KnownFacts(context.globalStorageUri.fsPath, output);
  const target = new Target(workbench, facts, context.workspaceState);
  const diagnostics = new Diagnostics(target);
  return vscode.Disposable.from(
    target,
    diagnostics,
    registerProviders(target),
    registerCodeActions(diagnostics),
    ...Object.entries(languageCommands).map(([id, command]) =>
      vscode.commands.registerCommand(id, (uri?: unknown) =>
        command({ workbench, target, diagnostics }, uri).catch((error: unknown) =>
          showError(error, output),
        ),
      ),
    ),
  );
}
