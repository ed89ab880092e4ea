import * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import { renamed } from '../../../cluster/settings';
import type { AppContext } from '../../apps/context';
import { undoChanges } from '../../attach/remoteSettings';
import { attachHost } from '../../attach/vscode/host';
import { checkRemoteSsh, openRemoteWindow, remoteSsh } from '../../attach/vscode/remoteSsh';
import type { FileCommandContext } from '../../files/vscode/start';
import type { RunContext } from '../../runs/context';
import type { Context } from '../../shared/context';
import { pickAccount } from '../../shared/pickers';
import type { Row } from '../../shared/row';
import { terminalCommand } from '../../shared/terminal';
import type { Command, Commands, Services } from '../../shared/vscode/command';
import { dialogs } from '../../shared/vscode/dialogs';
import { runInTerminal } from '../../shared/vscode/localTerminal';
import { notify, runCommand } from '../../shared/vscode/messages';
import { pickCluster } from '../../shared/vscode/pickers';
import { withStatusProgress } from '../../shared/vscode/progress';
import { openSettings, reloadClusters, setUserValue } from '../../shared/vscode/settings';
import { moveChoices } from '../../submit/choices';
import { pickKey } from '../loginQuestions';
import { hostForLoginWindow } from '../loginWindow';
import * as operations from '../operations';
import { askChange, confirmLogOut, confirmRemoval, confirmRemoveAll } from '../questions';
import { askToInclude } from '../sshInclude';
import { runAddCluster, runImport } from './addCluster';
import { runKeySetup, runRenewal } from './keys';

type SetupServices = Services<AppContext> & FileCommandContext;

const WALKTHROUGH = 'hpc-workbench.hpc-workbench#start';

export const clusterCommands: Commands<SetupServices> = {
  'hpc.getStarted': { interact: runCommand('workbench.action.openWalkthrough', WALKTHROUGH) },
  'hpc.addCluster': {
    async interact({ workbench }) {
      await runAddCluster(workbench);
    },
  },
  'hpc.editCluster': { interact: editCluster },
  'hpc.removeCluster': onCluster(async (context, cluster) => {
    await confirmRemoval(dialogs, cluster);
    await operations.removeCluster(context, cluster);
  }),
  'hpc.connect': onCluster((_context, cluster) => operations.connect(cluster)),
  'hpc.disconnect': onCluster((_context, cluster) =>
    cluster.connection.logOut(() => confirmLogOut(dialogs, cluster)),
  ),
  'hpc.openTerminal': onCluster(openTerminal),
  'hpc.openLoginWindow': onCluster(openLoginWindow),
  'hpc.renewCertificate': onCluster(runRenewal),
  'hpc.setUpKey': onCluster(runKeySetup),
  'hpc.chooseKey': onCluster(async (context, cluster) => {
    const key = await pickKey(context, dialogs, cluster);
    await operations.chooseKey(context, cluster, key, askToInclude(dialogs));
  }),
  'hpc.submitTestJob': onCluster(submitTestJob),
  'hpc.importSite': { interact: importSite },
  'hpc.refresh': { interact: refresh },
  'hpc.removeAll': { interact: removeAll },
  'hpc.openSettings': { interact: () => openSettings() },
  'hpc.showOutput': { interact: ({ output }) => output.show() },
};

/** A command for the cluster of a row, or else one that the user picks. */
function onCluster(
  run: (context: SetupServices['workbench'], cluster: Cluster) => unknown,
): Command<SetupServices> {
  return {
    interact: async ({ workbench }, row?: Row) => run(workbench, await pickCluster(workbench, row)),
  };
}

async function editCluster({ workbench, files, memory }: SetupServices, row?: Row): Promise<void> {
  const cluster = await pickCluster(workbench, row);
  const change = await askChange(workbench, dialogs, cluster);
  if ('user' in change) return operations.changeUserName(workbench, cluster, change.user);
  if ('login' in change) {
    return operations.changeLogin(workbench, cluster, change.login, askToInclude(dialogs));
  }
  const { name } = change;
  if (name === undefined) return operations.changeCluster(workbench, cluster, change);

  const former = cluster.config.name;
  await operations.changeCluster(workbench, cluster, renamed(cluster.config, name));
  // What is stored under its name goes with it, since another cluster may take that name.
  await files.tree.moveAdded(former, name);
  await moveChoices(memory, former, name);
  await workbench.settings.editPresets((all) =>
    all.map((old) => (old?.cluster === former ? { ...old, cluster: name } : old)),
  );
}

async function refresh({ workbench, files }: SetupServices): Promise<void> {
  const options = { location: { viewId: 'hpc.jobs' } };
  await vscode.window.withProgress(options, () => operations.refreshAll(workbench));
  files.fileSystem.reloadOpenFiles();
}

async function importSite({ workbench }: SetupServices, uri?: vscode.Uri): Promise<void> {
  const id = await runImport(workbench, uri);
  reloadClusters(workbench);
  notify('Information', `Imported the site profile "${id}".`, {
    'Add Cluster': runCommand('hpc.addCluster'),
  });
}

async function submitTestJob(context: RunContext, cluster: Cluster): Promise<void> {
  const submitting = operations.submitTestJob(
    context,
    cluster,
    await pickAccount(dialogs, cluster),
  );
  const { jobId } = await withStatusProgress('Submitting', submitting);
  await vscode.commands.executeCommand('hpc.openLog', { cluster: cluster.config.name, jobId });
}

async function openTerminal(context: Context, cluster: Cluster): Promise<void> {
  runInTerminal(await terminalCommand(context, cluster), {
    name: cluster.config.name,
    iconPath: new vscode.ThemeIcon('server'),
  });
}

async function openLoginWindow(context: Context, cluster: Cluster): Promise<void> {
  const { name, rules } = cluster.site;
  if (rules.editorOnLoginNode === 'forbidden') {
    throw new HpcError('unsupported', `${name} allows no editor on its login nodes.`, {
      nextStep: 'Use Attach to Compute Node.',
    });
  }
  checkRemoteSsh();
  const host = await hostForLoginWindow(context, dialogs, cluster, remoteSsh());
  await openRemoteWindow(host, (await cluster.connect()).home);
}

/** Takes out all that we added, on each cluster and then here. */
async function removeAll({ workbench, memory }: SetupServices): Promise<void> {
  const questions = await confirmRemoveAll(workbench, dialogs);
  await operations.clearClusters(workbench, questions, withStatusProgress);
  await undoChanges(attachHost(workbench, memory));
  await operations.clearLaptop(workbench);
  for (const key of memory.keys()) await memory.update(key, undefined);
  for (const key of ['hpc.presets', 'hpc.clusters']) await setUserValue(key, undefined);
  notify('Information', 'All that HPC Workbench added is removed. You can now uninstall it.');
}
