import * as vscode from 'vscode';
import type { Cluster } from '../../cluster/cluster';
import type { Usage } from '../../storage/usage';
import { taking, type Commands, type Services } from './command';
import { pickCluster } from './pickers';

async function listQuotas(cluster: Cluster): Promise<readonly Usage[]> {
  await cluster.connect();
  return structuredClone(await cluster.storage.refresh());
}

async function showStorage({ workbench }: Services): Promise<readonly Usage[]> {
  const cluster = await pickCluster(workbench);
  await vscode.commands.executeCommand('hpc.storage.focus');
  return listQuotas(cluster);
}

export const storageCommands: Commands = {
  'hpc.listQuotas': {
    interact: showStorage,
    call: taking({}, ({ workbench }, { cluster }) => listQuotas(workbench.clusters.get(cluster))),
  },
};
