import * as vscode from 'vscode';
import type { Workbench } from '../../workflows/workbench';
import { showError } from '../messages';
import { CANDIDATES } from './candidates';
import type { Features } from './features';

const COMMANDS = ['newJobScript', 'checkOnCluster', 'chooseTargetCluster'] as const;

/** The parsers and their tables load when a document or a command needs them, not at activation. */
export function registerLanguages(
  workbench: Workbench,
  context: vscode.ExtensionContext,
  output: vscode.LogOutputChannel,
): vscode.Disposable {
  let features: Promise<Features> | undefined;
  const start = (): Promise<Features> =>
    (features ??= import('./features').then((loaded) => loaded.startFeatures(workbench, context)));
  const startFor = (document: vscode.TextDocument): void => {
    if (vscode.languages.match(CANDIDATES, document)) void workbench.quietly(start());
  };
  const firstLook = setTimeout(() => vscode.workspace.textDocuments.forEach(startFor));

  return vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument(startFor),
    ...COMMANDS.map((name) =>
      vscode.commands.registerCommand(`hpc.${name}`, (uri?: unknown) =>
        start()
          .then((started) => started[name](uri))
          .catch((error: unknown) => showError(error, { output, workbench })),
      ),
    ),
    new vscode.Disposable(() => {
      clearTimeout(firstLook);
      void features?.then((started) => started.dispose());
    }),
  );
}
