import * as vscode from 'vscode';
import type { Cluster } from '../../cluster/cluster';
import { submitTestJob } from '../../workflows/setUp/testJob';
import type { Workbench } from '../../workflows/workbench';
import { notify, runCommand } from '../messages';
import { withStatusProgress } from '../progress';
import { openSettings, reloadClusters } from '../settings';
import type { Row } from '../views/row';
import { addCluster } from './addCluster';
import type { Command, Commands, Services } from './command';
import { editCluster, removeCluster } from './editCluster';
import { importSite } from './importSite';
import { chooseKey, setUpKey } from './keys';
import { openLoginWindow, openTerminal } from './loginNode';
import { pickAccount, pickCluster } from './pickers';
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
  const account = await pickAccount(cluster);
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
