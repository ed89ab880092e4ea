import * as vscode from 'vscode';
import type { Usage } from '../../../cluster/storage/usage';
import type { Row } from '../../shared/row';
import { taking, type Commands, type Services } from '../../shared/vscode/command';
import { freshOutput } from '../../shared/vscode/messages';
import { pickCluster } from '../../shared/vscode/pickers';
import { listQuotas } from '../quotas';

async function showStorage({ workbench }: Services): Promise<readonly Usage[]> {
  const cluster = await pickCluster(workbench);
  await vscode.commands.executeCommand('hpc.storage.focus');
  return structuredClone(await listQuotas(cluster));
}

async function showQuotaOutput({ workbench }: Services, row: Row): Promise<void> {
  const { storage } = await pickCluster(workbench, row);
  const usage = storage.reading.last?.value.find(({ path, output }) => path === row.path && output);
  freshOutput('HPC Quota').append(usage?.output ?? '');
}

export const storageCommands: Commands = {
  'hpc.listQuotas': {
    interact: showStorage,
    call: taking({}, async ({ workbench }, { cluster }) =>
      structuredClone(await listQuotas(workbench.clusters.get(cluster))),
    ),
  },
  'hpc.menu.showQuotaOutput': { interact: showQuotaOutput },
};
