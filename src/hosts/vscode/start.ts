import * as vscode from 'vscode';
import type { Disposable } from '../../base/emitter';
import { announceApp } from '../../features/apps/vscode/commands';
import { offerServers } from '../../features/apps/vscode/jupyterServers';
import { announceArrival } from '../../features/attach/vscode/arrivals';
import { followForwards } from '../../features/attach/vscode/ports';
import { AttachStatus } from '../../features/attach/vscode/statusBar';
import { followQueues, resumeWork } from '../../features/background';
import type { Debugger } from '../../features/debug/vscode/debugger';
import type { Features } from '../../features/editing/vscode/features';
import { bringSavesHome } from '../../features/edits/vscode/saves';
import { startEdits } from '../../features/edits/vscode/start';
import type { RestorePage, RunsEntry } from '../../features/experiments/vscode/entry';
import { ResultsPages } from '../../features/experiments/vscode/page/pages';
import { RunPreviews } from '../../features/experiments/vscode/previews';
import { feedRunsView } from '../../features/experiments/vscode/runsBoard';
import { startFiles, type FileServices } from '../../features/files/vscode/start';
import { announceWhenReady } from '../../features/images/vscode/follow';
import { ViewOptions } from '../../features/jobs/arrangement';
import { ClearedJobs } from '../../features/jobs/cleared';
import { JobDocuments } from '../../features/jobs/vscode/documents';
import { JobBoard } from '../../features/jobs/vscode/jobBoard';
import { LogDocuments } from '../../features/jobs/vscode/logDocuments';
import { JobPages } from '../../features/jobs/vscode/page/pages';
import { keepTabs } from '../../features/jobs/vscode/tabs';
import { askBeforeLiveEdits } from '../../features/runs/vscode/liveEdits';
import { readCode } from '../../features/runs/vscode/compare';
import { storageFolderFor } from '../../features/shared/homes';
import { onUnreadable } from '../../features/shared/remembered';
import { dialogs } from '../../features/shared/vscode/dialogs';
import { notify, runCommand, showingErrors } from '../../features/shared/vscode/messages';
import { followSettings, settings } from '../../features/shared/vscode/settings';
import type { Trees } from '../../features/shared/vscode/tree';
import { watchQuotas } from '../../features/storage/warnings';
import { announceSettled } from '../../features/submit/questions';
import { Workbench } from '../../features/workbench';
import { ourSshFolder } from '../../remote/config/ourFiles';
import { dispatch, type AllServices } from './dispatch';
import { createPrompters } from './loginPrompts';
import { shareWithCommand } from './sharing';
import { feedSidebar } from './sidebar';

export interface Started {
  readonly files: FileServices;
  readonly firstDraw: Promise<void>;
  readonly readCode: (uri: vscode.Uri) => Promise<Uint8Array>;
  readonly restoreResults: RestorePage;
  readonly restoreJobPage: RestorePage;
  readonly runCommand: (id: string, args: never[]) => Promise<unknown>;
  readonly startLanguages: () => Promise<Features>;
  readonly offerKernels: () => Promise<void>;
  readonly startDebugger: () => Promise<Debugger>;
}

/** Wires the editor to the workbench. */
export function start(context: vscode.ExtensionContext, trees: Trees, runs: RunsEntry): Started {
  const output = vscode.window.createOutputChannel('HPC Workbench', { log: true });
  const workbench = new Workbench({
    settings,
    log: output,
    secrets: context.secrets,
    prompterFor: createPrompters(),
    storageFolder: storageFolderFor(context.globalStorageUri.fsPath),
    sshFolder: ourSshFolder(),
    askpassClient: context.asAbsolutePath('dist/askpass.js'),
  });
  context.subscriptions.push(reportUnreadable(context.globalState));
  const logs = new LogDocuments(workbench);
  const jobDocuments = new JobDocuments(workbench);
  const runPreviews = new RunPreviews(workbench);
  const jobViewOptions = new ViewOptions(context.globalState);
  const clearedJobs = new ClearedJobs(context.globalState);
  const jobBoard = new JobBoard(workbench, trees.jobs.view, jobViewOptions, clearedJobs);
  const pages = new JobPages(context.extensionUri);
  const resultsPages = new ResultsPages(context.extensionUri);
  const files = startFiles({ workbench, output }, context);

  let features: Promise<Features> | undefined;
  const startLanguages = (): Promise<Features> =>
    (features ??= import('../../features/editing/vscode/features').then((loaded) => {
      const started = new loaded.Features(workbench, context.workspaceState);
      context.subscriptions.push(started);
      return started;
    }));

  context.subscriptions.push(
    workbench,
    logs,
    jobDocuments,
    runPreviews,
    jobBoard,
    pages,
    followQueues(workbench),
    followForwards(workbench),
    followSettings(workbench),
    askBeforeLiveEdits(workbench),
    shareWithCommand(workbench, context),
  );
  // Only now are there clusters to recall.
  const sidebar = feedSidebar(workbench, trees, jobBoard, runs.tree.view);
  context.subscriptions.push(
    sidebar,
    feedRunsView(workbench, runs),
    watchQuotas(workbench, (message) =>
      notify('Warning', message, { 'Show Storage': runCommand('hpc.storage.focus') }),
    ),
    workbench.submitter.onDidSettle((settled) => announceSettled(dialogs, settled)),
    output,
  );
  void workbench.quietly(resumeWork(workbench));

  const services: AllServices = {
    workbench,
    files,
    edits: startEdits(workbench, context),
    logs,
    jobDocuments,
    runPreviews,
    jobViewOptions,
    clearedJobs,
    output,
    openJobPage: (cluster, id) => pages.open(services, cluster, id),
    openResults: (cluster, id) => resultsPages.open(services, cluster, id),
    startLanguages,
    memory: context.globalState,
  };
  context.subscriptions.push(
    new AttachStatus(services),
    keepTabs(context.workspaceState, (work) => workbench.quietly(work)),
    bringSavesHome(services),
    workbench.servedApps.onNews((news) => announceApp(services, news)),
    workbench.attachments.onDidArrive(
      (arrival) => void workbench.quietly(announceArrival(services, arrival)),
    ),
    workbench.builds.onDidAdopt(
      (build) => void showingErrors(services, announceWhenReady(services, build)),
    ),
  );
  let kernels: Promise<void> | undefined;
  const offerKernels = (): Promise<void> =>
    (kernels ??= workbench.quietly(
      offerServers(services).then((offer) => context.subscriptions.push(offer)),
    ));
  return {
    files,
    firstDraw: sidebar.firstDraw,
    offerKernels,
    readCode: (uri) => readCode(workbench, uri),
    restoreResults: (panel, state) => resultsPages.restore(services, panel, state),
    restoreJobPage: (panel, state) => pages.restore(services, panel, state),
    runCommand: (id, args) => dispatch(services, id, args),
    startLanguages,
    startDebugger: async () =>
      new (await import('../../features/debug/vscode/debugger')).Debugger(services),
  };
}

/** Once for each key. The editor's state has no file that the user could repair. */
function reportUnreadable(memory: vscode.Memento): Disposable {
  const told = new Set<string>();
  return onUnreadable((key) => {
    if (told.has(key)) return;
    told.add(key);
    const message = `Can't read the saved "${key}", so it is neither used nor changed. If a newer HPC Workbench saved it, update. Otherwise discard it.`;
    notify('Warning', message, { 'Discard It': () => memory.update(key, undefined) });
  });
}
