import * as vscode from 'vscode';
import type { Usage } from '../../../cluster/storage/usage';
import { clickedOrPicked, type Clicked } from '../../files/vscode/pickers';
import type { FileCommandContext } from '../../files/vscode/start';
import type { Row } from '../../shared/row';
import { taking, type Commands } from '../../shared/vscode/command';
import { dialogs } from '../../shared/vscode/dialogs';
import { freshOutput } from '../../shared/vscode/messages';
import { pickCluster } from '../../shared/vscode/pickers';
import { listQuotas } from '../operations';
import { pickArea } from '../questions';
import { showPurge, showSpace } from './cleanUp';

export const storageCommands: Commands<FileCommandContext> = {
  'hpc.listQuotas': {
    interact: showStorage,
    call: taking({}, async ({ workbench }, { cluster }) =>
      structuredClone(await listQuotas(workbench.clusters.get(cluster))),
    ),
  },
  'hpc.showSpace': {
    async interact(services, clicked?: Clicked) {
      const [cluster, folder] = await clickedOrPicked(services.workbench, clicked, (picked) =>
        pickArea(dialogs, picked, 'What Is Using My Space?'),
      );
      await showSpace(services, cluster, folder);
    },
  },
  'hpc.showPurge': {
    interact: async (services, row?: Row) =>
      showPurge(services, await pickCluster(services.workbench, row), row?.path),
  },
  'hpc.menu.showQuotaOutput': { interact: showQuotaOutput },
};

async function showStorage({ workbench }: FileCommandContext): Promise<readonly Usage[]> {
  const cluster = await pickCluster(workbench);
  await vscode.commands.executeCommand('hpc.storage.focus');
  return structuredClone(await listQuotas(cluster));
}

async function showQuotaOutput({ workbench }: FileCommandContext, row: Row): Promise<void> {
  const { storage } = await pickCluster(workbench, row);
  const usage = storage.reading.last?.value.find(({ path, output }) => path === row.path && output);
  freshOutput('HPC Quota').append(usage?.output ?? '');
}
