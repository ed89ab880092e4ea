import * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import { HPC_TOML } from '../../../languages/hpcToml/schema';
import { pickLiveJob } from '../../attach/jobQuestions';
import { portViews } from '../../attach/vscode/ports';
import { readRunsFile } from '../../experiments/operations';
import { asShown } from '../../experiments/vscode/runsFiles';
import { pickTargets, selectedTargets } from '../../jobs/targets';
import type { RunContext } from '../../runs/context';
import type { Row } from '../../shared/row';
import { onRow, type Command, type Commands, type Services } from '../../shared/vscode/command';
import { dialogs } from '../../shared/vscode/dialogs';
import { statOf } from '../../shared/vscode/documents';
import { notify, runCommand, showError } from '../../shared/vscode/messages';
import { pickCluster } from '../../shared/vscode/pickers';
import { currentFolder, sendProject } from '../../submit/vscode/sendProject';
import { checkTrusted } from '../../submit/vscode/workspaceFiles';
import { mayOpenByAddress } from '../gate/safari';
import { addressOf, hasEnded, linkToOpen, logOf, reachApp } from '../operations';
import type { ServingContext } from '../operations';
import { askToStop, openInProject, openTensorBoard, pickAppName } from '../questions';
import type { AppProject } from '../questions';
import type { AppRecord, ReadyApp } from '../records';
import type { AppNews } from '../served';
import { titleOf } from '../table';

export type AppServices = Services<ServingContext & RunContext>;

export const appCommands: Commands<AppServices> = {
  'hpc.openJupyter': onRow(async (services: AppServices, row?: Row) =>
    show(await startInProject(services, 'jupyter', row)),
  ),
  'hpc.startApp': onRow(async (services: AppServices, row?: Row) =>
    show(await startInProject(services, undefined, row)),
  ),
  'hpc.openTensorBoard': onRow(startTensorBoard),
  'hpc.openApp': onApp(async ({ workbench }, cluster, { id }) => {
    await cluster.connect();
    await open(await reachApp(workbench, cluster, id));
  }),
  'hpc.copyAppAddress': onApp(async ({ workbench }, cluster, { id }) => {
    await vscode.env.clipboard.writeText(addressOf(await reachApp(workbench, cluster, id)));
    notify('Information', 'Copied. The address holds the secret that opens the app.');
  }),
  'hpc.showAppLog': onApp(async ({ workbench }, cluster, app) => {
    const log = logOf(workbench, cluster, app);
    const content = await dialogs.withStatusProgress(`Reading the log of ${titleOf(app)}`, log);
    const document = await vscode.workspace.openTextDocument({ language: 'log', content });
    await vscode.window.showTextDocument(document);
  }),
  'hpc.stopApp': onApp(async ({ workbench }, cluster, app) => {
    const { hasEndedJob } = await askToStop(workbench, dialogs, cluster, app);
    if (hasEndedJob || !(await workbench.allocations.find(cluster, app.jobId))) return;
    const row = { cluster: cluster.config.name, job: { id: app.jobId } };
    notify('Information', `${titleOf(app)} has stopped. Job ${app.jobId} is still running.`, {
      'Cancel Job': runCommand('hpc.menu.cancel', row),
    });
  }),
};

/** With no name, it asks which app. */
export async function startInProject(
  { workbench }: AppServices,
  given: string | undefined,
  row?: Row,
): Promise<ReadyApp> {
  const project = await openProject(workbench);
  const name = given ?? (await pickAppName(dialogs, project?.file ?? {}));
  const cluster = await pickCluster(workbench, row);
  const job = row?.job && (await pickLiveJob(workbench, dialogs, cluster, row.job.id));
  return openInProject(workbench, dialogs, cluster, { name, project, job });
}

async function startTensorBoard({ workbench }: AppServices, row?: Row): Promise<void> {
  const project = await openProject(workbench);
  const request = { title: 'Open TensorBoard', takesSeveral: false };
  const [selected] = selectedTargets(workbench, [row]);
  const [target] = selected
    ? [selected]
    : await pickTargets(workbench, await pickCluster(workbench, row), request, dialogs);
  // A launch stays in the Runs view when its jobs are forgotten.
  const first = target?.rows[0] ?? row?.job;
  if (!target || !first) return;
  const { cluster, id, isArray } = target;
  const job = { ...first, id };
  await show(await openTensorBoard(workbench, dialogs, cluster, { job, isArray, project }));
}

async function openProject(workbench: AppServices['workbench']): Promise<AppProject | undefined> {
  const folder = currentFolder();
  if (!folder) return undefined;
  checkTrusted();
  const uri = folder.toString();
  const hasFile = await statOf(vscode.Uri.joinPath(folder, HPC_TOML));
  return {
    name: vscode.workspace.getWorkspaceFolder(folder)?.name ?? folder.path,
    uri,
    file: hasFile ? (await readRunsFile(await asShown(uri))).content : {},
    send: (cluster) => sendProject(workbench, cluster, folder),
  };
}

async function open(app: ReadyApp): Promise<void> {
  // An editor in a browser would send the usual spelling through its proxy, and drop the ticket.
  const loopback = vscode.env.uiKind === vscode.UIKind.Web ? '127.1' : portViews.loopback();
  await portViews.openInBrowser(linkToOpen(app, (await mayOpenByAddress()) ? loopback : undefined));
}

/** A model server may have no page, so one of the user's is opened only on request. */
async function show(app: ReadyApp): Promise<void> {
  const isOurs = titleOf(app) !== app.name;
  announceReady(app);
  if (isOurs) await open(app);
}

function announceReady(app: AppRecord, news = `is ready in job ${app.jobId}`): void {
  notify('Information', `${titleOf(app)} ${news}.`, {
    Open: runCommand('hpc.openApp', { app: app.id }),
    'Copy Address': runCommand('hpc.copyAppAddress', { app: app.id }),
  });
}

export function announceApp(services: AppServices, { app, what }: AppNews): void {
  if (what === 'ready') announceReady(app);
  else if (what === 'moved')
    announceReady(app, 'has a new address, as another program may have had its port');
  else if (what === 'ended')
    notify('Information', `${titleOf(app)} in job ${app.jobId} has ended.`);
  else showError(what, services);
}

export function clusterOf({ workbench }: AppServices, { host }: AppRecord): Cluster | undefined {
  return workbench.clusters.all.find(({ config }) => config.host === host);
}

/** The row's app, or else the only one, or the one that the user picks. */
function onApp(
  action: (services: AppServices, cluster: Cluster, app: AppRecord) => Promise<void>,
): Command<AppServices> {
  return onRow(async (services: AppServices, row?: Pick<Row, 'app'>) => {
    const choices = (await services.workbench.apps.all()).flatMap((app) => {
      const cluster = app.id === (row?.app ?? app.id) && clusterOf(services, app);
      if (!cluster) return [];
      const description = `job ${app.jobId} on ${cluster.config.name}`;
      return { label: titleOf(app), description, value: { cluster, app } };
    });
    const picked = choices[1]
      ? await dialogs.choose('Apps', 'Which app?', choices)
      : choices[0]?.value;
    if (picked) return action(services, picked.cluster, picked.app);
    if (row?.app) throw hasEnded();
    throw new HpcError('bad-input', 'No app is running.', {
      nextStep: 'Choose Open Jupyter on a Node, Open TensorBoard or Start App.',
    });
  });
}
