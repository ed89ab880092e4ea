// Downloading what a job has left in its folder.
import { posix } from 'node:path';
import * as vscode from 'vscode';
import { formatBytes } from '../../base/units';
import type { Cluster } from '../../cluster/cluster';
import type { Job } from '../../slurm/job';
import { entriesAt, namesIn, type Entry } from '../../storage/files/look';
import { FROZEN_COPIES } from '../../workflows/project/paths';
import type { Workbench } from '../../workflows/workbench';
import { chooseSome } from '../ask';
import type { Services } from '../commands/command';
import { downloadTo } from '../files/download';
import { pickDownloadFolder } from '../files/pickLocal';
import { notify } from '../messages';
import { withStatusProgress } from '../progress';
import { localFileOf, pathOn } from '../submit/places';
import { joinDetails, type Row } from '../views/row';
import { formatTime } from './describe';
import { chooseTargets, MAX_PICKS } from './targets';

const TITLE = 'Download Results';

export async function downloadResults(services: Services, row?: Row): Promise<void> {
  const { workbench } = services;
  const [target] = await chooseTargets(workbench, { title: TITLE, isSingle: true }, row);
  const job = target?.rows[0] ?? row?.job;
  if (!target || !job) return;
  const { cluster } = target;
  await cluster.connect();
  const entries = await withStatusProgress('Reading its folder', newestIn(cluster, job.workDir));
  if (entries.length === 0) {
    notify('Information', `${job.workDir} is empty.`);
    return;
  }
  const twin = await localTwin(workbench, cluster, job);
  const paths = await pickEntries(entries, job, twin);
  await downloadTo(services, cluster, paths, twin ?? (await pickDownloadFolder()));
}

async function newestIn(cluster: Cluster, folder: string): Promise<Entry[]> {
  const paths = (await cluster.run(namesIn(folder)))
    .filter(({ path }) => path !== FROZEN_COPIES)
    .map(({ path }) => posix.join(folder, path));
  const entries = [...(await cluster.run(entriesAt(paths))).values()];
  return entries.sort((a, b) => b.modifiedMs - a.modifiedMs).slice(0, MAX_PICKS);
}

/** The workspace's folder that was sent to be the job's. */
async function localTwin(
  workbench: Workbench,
  cluster: Cluster,
  job: Job,
): Promise<vscode.Uri | undefined> {
  const folder = await localFileOf(workbench, cluster, job.workDir);
  if (!folder || !vscode.workspace.getWorkspaceFolder(folder)) return undefined;
  // In a window on the cluster, it is the job's folder itself.
  return (await pathOn(workbench, cluster, folder)) === undefined ? folder : undefined;
}

function pickEntries(
  entries: readonly Entry[],
  { workDir }: Job,
  twin: vscode.Uri | undefined,
): Promise<string[]> {
  const choices = entries.map(({ path, type, size, modifiedMs }) => ({
    label: posix.basename(path),
    icon: type === 'folder' ? 'folder' : 'file',
    description: joinDetails(type === 'file' && formatBytes(size), formatTime(modifiedMs)),
    value: path,
  }));
  return chooseSome(
    `${TITLE} from ${posix.basename(workDir)}`,
    `Tick what to bring${twin ? ` into ${posix.basename(twin.path)}` : ''}. The newest come first.`,
    choices,
  );
}
