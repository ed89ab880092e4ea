import * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import { checkRemoteSsh, openRemoteWindow } from '../../attach/vscode/remoteSsh';
import type { Row } from '../../shared/row';
import { terminalCommand } from '../../shared/terminal';
import type { Command, Commands, Services } from '../../shared/vscode/command';
import { ASKS_AGAIN, runInTerminal } from '../../shared/vscode/localTerminal';
import { answered, confirm, notify, runCommand } from '../../shared/vscode/messages';
import { pickAccount } from '../../shared/pickers';
import { dialogs } from '../../shared/vscode/dialogs';
import { pickCluster } from '../../shared/vscode/pickers';
import { withStatusProgress } from '../../shared/vscode/progress';
import { openSettings, reloadClusters } from '../../shared/vscode/settings';
import type { Workbench } from '../../workbench';
import { submitTestJob } from '../testJob';
import { addCluster } from './addCluster';
import { editCluster, removeCluster } from './editCluster';
import { importSite } from './importSite';
import { chooseKey, setUpKey } from './keys';
import { renewCertificate } from './renewCertificate';

const WALKTHROUGH = 'hpc-workbench.hpc-workbench#start';

/** A command for the cluster of a row, or else one that the user picks. */
function onCluster(action: (workbench: Workbench, cluster: Cluster) => Promise<void>): Command {
  return {
    interact: async ({ workbench }, row?: Row) =>
      action(workbench, await pickCluster(workbench, row)),
  };
}

async function add({ workbench }: Services): Promise<void> {
  await addCluster(workbench);
}

async function edit(services: Services, row?: Row): Promise<void> {
  await editCluster(services, await pickCluster(services.workbench, row));
}

async function connect(_workbench: Workbench, cluster: Cluster): Promise<void> {
  await cluster.connect();
  await cluster.refresh();
}

/** Failures show in the views. Among several clusters, one click must not set off every prompt. */
async function refresh({ workbench, files }: Services): Promise<void> {
  const { all } = workbench.clusters;
  const refreshes = all.map((cluster) => {
    const { status } = cluster.connection.state;
    const isMeant = status === 'connected' || (all.length === 1 && status !== 'disconnected');
    return isMeant ? connect(workbench, cluster) : cluster.poll(0);
  });
  await vscode.window.withProgress({ location: { viewId: 'hpc.jobs' } }, () =>
    Promise.allSettled(refreshes),
  );
  files.fileSystem.reloadOpenFiles();
}

async function importProfile({ workbench }: Services, uri?: vscode.Uri): Promise<void> {
  const id = await importSite(workbench, uri);
  reloadClusters(workbench);
  notify('Information', `Imported the site profile "${id}".`, {
    'Add Cluster': runCommand('hpc.addCluster'),
  });
}

async function tryOut(workbench: Workbench, cluster: Cluster): Promise<void> {
  const account = await pickAccount(dialogs, cluster);
  const { jobId } = await withStatusProgress(
    'Submitting',
    submitTestJob(workbench, cluster, account),
  );
  await vscode.commands.executeCommand('hpc.openLog', { cluster: cluster.config.name, jobId });
}

export const clusterCommands: Commands = {
  'hpc.getStarted': { interact: runCommand('workbench.action.openWalkthrough', WALKTHROUGH) },
  'hpc.addCluster': { interact: add },
  'hpc.editCluster': { interact: edit },
  'hpc.removeCluster': onCluster(removeCluster),
  'hpc.connect': onCluster(connect),
  'hpc.disconnect': onCluster((_workbench, { connection }) => connection.disconnect()),
  'hpc.openTerminal': onCluster(openTerminal),
  'hpc.openLoginWindow': onCluster(openLoginWindow),
  'hpc.renewCertificate': onCluster(renewCertificate),
  'hpc.setUpKey': onCluster(setUpKey),
  'hpc.chooseKey': onCluster(chooseKey),
  'hpc.submitTestJob': onCluster(tryOut),
  'hpc.importSite': { interact: importProfile },
  'hpc.refresh': { interact: refresh },
  'hpc.openSettings': { interact: () => openSettings() },
  'hpc.showOutput': { interact: ({ output }) => output.show() },
};

async function openTerminal(workbench: Workbench, cluster: Cluster): Promise<void> {
  runInTerminal(await terminalCommand(workbench, cluster), {
    name: cluster.config.name,
    iconPath: new vscode.ThemeIcon('server'),
  });
}

async function openLoginWindow(_workbench: Workbench, cluster: Cluster): Promise<void> {
  const { name, rules } = cluster.site;
  if (rules.editorOnLoginNode === 'forbidden') {
    throw new HpcError('unsupported', `${name} allows no editor on its login nodes.`, {
      nextStep: 'Use Attach to Compute Node.',
    });
  }
  checkRemoteSsh();
  if (rules.editorOnLoginNode === 'discouraged') {
    const detail = rules.editorNote ?? `${name} would rather you used a compute node.`;
    await answered(confirm('Open a window on the login node?', detail, 'Open Anyway'));
  }
  const { account, needsUser, transport } = await cluster.connection.connect();
  if (needsUser && !transport.shared?.isUsers) {
    await answered(confirm('Open a window on the login node?', `Remote-SSH ${ASKS_AGAIN}`, 'Open'));
  }
  await openRemoteWindow(cluster.config.host, account.home);
}
