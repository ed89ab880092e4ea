import * as v from 'valibot';
import * as vscode from 'vscode';
import { answered, confirm } from '../messages';
import { editClusters, openSettings } from '../settings';
import type { Row } from '../views/row';
import { addCluster } from './addCluster';
import type { Commands, Services } from './command';
import { pickCluster } from './pickers';

async function add({ workbench }: Services): Promise<void> {
  await addCluster(workbench);
}

async function connect({ workbench }: Services, row?: Row): Promise<void> {
  const cluster = await pickCluster(workbench, row);
  await cluster.connect();
  await cluster.refresh();
}

async function disconnect({ workbench }: Services, row?: Row): Promise<void> {
  (await pickCluster(workbench, row)).connection.disconnect();
}

/** Failures show in the views. A cluster that the user disconnected stays so. */
async function refresh({ workbench }: Services): Promise<void> {
  const refreshes = workbench.clusters.all
    .filter(({ connection }) => connection.state.status !== 'disconnected')
    .map((cluster) => cluster.connect().then(() => cluster.refresh()));
  await vscode.window.withProgress({ location: { viewId: 'hpc.jobs' } }, () =>
    Promise.allSettled(refreshes),
  );
}

async function remove({ workbench }: Services, row?: Row): Promise<void> {
  const { name, host } = (await pickCluster(workbench, row)).config;
  const detail = 'Its jobs keep running, and your files on it stay.';
  await answered(confirm(`Remove ${name}?`, detail, 'Remove'));
  const isThisCluster = (entry: unknown): boolean =>
    v.is(v.object({ name: v.literal(name) }), entry);
  await editClusters((entries) => entries.filter((entry) => !isThisCluster(entry)));
  // Nothing would ever notice the end of these jobs.
  if (workbench.clusters.all.some(({ config }) => config.host === host)) return;
  await workbench.aliases.remove((alias) => alias.host === host);
}

export const clusterCommands: Commands = {
  'hpc.addCluster': { interact: add },
  'hpc.removeCluster': { interact: remove },
  'hpc.connect': { interact: connect },
  'hpc.disconnect': { interact: disconnect },
  'hpc.refresh': { interact: refresh },
  'hpc.openSettings': { interact: openSettings },
  'hpc.showOutput': { interact: ({ output }) => output.show() },
};
