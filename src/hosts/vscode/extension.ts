import * as vscode from 'vscode';
import { registerDebugger } from '../../features/debug/vscode/entry';
import { offerServer } from '../../features/agents/vscode/offerServer';
import { wantsServers } from '../../features/apps/vscode/jupyterExtension';
import { CANDIDATES } from '../../features/editing/vscode/candidates';
import { shareUnsaved } from '../../features/edits/vscode/unsaved';
import { RunsEntry } from '../../features/experiments/vscode/entry';
import { registerFiles } from '../../features/files/vscode/entry';
import { restoreJobTabs } from '../../features/jobs/vscode/entry';
import { registerCodeFiles } from '../../features/runs/vscode/codeFiles';
import { hasSettingsToAdopt, storageFolderFor } from '../../features/shared/homes';
import {
  attemptsIn,
  buildsIn,
  chainsIn,
  hasUnfinishedWork,
} from '../../features/shared/unfinished';
import { setContext } from '../../features/shared/vscode/contextKeys';
import { createTrees } from '../../features/shared/vscode/tree';
import { allocationsIn, entriesIn, ourSshFolder } from '../../remote/config/ourFiles';
import type { Started } from './start';
import { offerCommand } from './terminals';

const AFTER_START_UP_MS = 2000;

interface Manifest {
  readonly contributes: { readonly commands: readonly { readonly command: string }[] };
}

/** Every window activates us, and most never need us. So the rest loads on the first sign of use. */
export function activate(context: vscode.ExtensionContext): void {
  let started: Promise<Started> | undefined;
  const start = (): Promise<Started> =>
    (started ??= import('./start').then((loaded) => loaded.start(context, trees, runs)));
  const trees = createTrees(async () => (await start()).firstDraw);
  const runs: RunsEntry = new RunsEntry(start);
  const startFor = (document: vscode.TextDocument): void => {
    if (!vscode.languages.match(CANDIDATES, document)) return;
    void start().then(({ startLanguages }) => startLanguages());
  };
  const startForNotebook = (notebook: vscode.NotebookDocument): void => {
    if (wantsServers(notebook)) void start().then(({ offerKernels }) => offerKernels());
  };

  context.subscriptions.push(
    ...Object.values(trees),
    runs,
    registerFiles(async () => (await start()).files),
    restoreJobTabs(context.workspaceState, start),
    registerDebugger(async () => (await start()).startDebugger()),
    registerCodeFiles(async (uri) => (await start()).readCode(uri)),
    ...(context.extension.packageJSON as Manifest).contributes.commands.map(({ command }) =>
      vscode.commands.registerCommand(command, async (...args: never[]) =>
        (await start()).runCommand(command, args),
      ),
    ),
    vscode.workspace.onDidOpenTextDocument(startFor),
    vscode.workspace.onDidOpenNotebookDocument(startForNotebook),
    offerCommand(context),
    offerServer(context),
    shareUnsaved(() => storageFolderFor(context.globalStorageUri.fsPath)),
  );
  // Until now the views said "Loading…", where the editor would say that they have no data provider.
  setContext('hpc.isActive', true);
  void hasWorkToFollow(context).then((hasWork) => {
    if (hasWork) void start();
    else if (clustersInSettings().length > 0) context.subscriptions.push(loadSoon());
    vscode.workspace.textDocuments.forEach(startFor);
    vscode.workspace.notebookDocuments.forEach(startForNotebook);
  });
}

function clustersInSettings(): object[] {
  const clusters = vscode.workspace.getConfiguration('hpc').get<object[]>('clusters');
  return Array.isArray(clusters) ? clusters : [];
}

/** Loads the rest and starts nothing, so that the first click on the sidebar need not wait for it. */
function loadSoon(): vscode.Disposable {
  const timer = setTimeout(() => void import('./start'), AFTER_START_UP_MS);
  return new vscode.Disposable(() => clearTimeout(timer));
}

/** Aliases, builds and the status bar follow their jobs whether or not the sidebar is open. */
async function hasWorkToFollow({ globalStorageUri }: vscode.ExtensionContext): Promise<boolean> {
  const [folder] = vscode.workspace.workspaceFolders ?? [];
  if (folder?.uri.authority.startsWith('ssh-remote+')) return true;
  if (hasSettingsToAdopt(globalStorageUri.fsPath)) return true;
  const clusters = clustersInSettings();
  if (clusters.length === 0) return false;
  if (vscode.workspace.getConfiguration('hpc').get<unknown[]>('presets')?.length) return true;
  const [ssh, storage] = [ourSshFolder(), storageFolderFor(globalStorageUri.fsPath)];
  const files = [
    entriesIn(ssh),
    allocationsIn(ssh),
    attemptsIn(storage),
    buildsIn(storage),
    chainsIn(storage),
  ];
  return hasUnfinishedWork(files, clusters);
}
