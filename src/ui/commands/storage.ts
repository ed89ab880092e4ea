import * as vscode from 'vscode';
import type { Usage } from '../../storage/usage';
import { listQuotas } from '../../workflows/storage/quotas';
import { freshOutput } from '../messages';
import type { Row } from '../views/row';
import { taking, type Commands, type Services } from './command';
import { pickCluster } from './pickers';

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
