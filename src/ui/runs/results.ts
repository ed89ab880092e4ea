// Downloading what a job has written.
import { posix } from 'node:path';
import * as vscode from 'vscode';
import { counted, firstFew, oneLine } from '../../base/text';
import { formatBytes, totalSize } from '../../base/units';
import type { Cluster } from '../../cluster/cluster';
import { submittedId } from '../../slurm/job';
import { isSameVersion } from '../../transfer/items';
import { fewAtATime } from '../../transfer/transfer';
import type { DownloadPlan, PlannedFile } from '../../workflows/files/downloadPlan';
import { recordOf } from '../../workflows/jobs/origins';
import { findWithLogs } from '../../workflows/logs/locate';
import { isSameCopy, type Downloads } from '../../workflows/project/downloads';
import { findResults, type Result, type Results } from '../../workflows/runs/results';
import { groupResults, planResults } from '../../workflows/runs/resultsPlan';
import type { Workbench } from '../../workflows/workbench';
import { chooseSome } from '../ask';
import type { Services } from '../commands/command';
import { freeName, rootOf, statOf } from '../documents';
import { candidatesIn, carryOut } from '../files/download';
import { pickDownloadFolder } from '../files/pickLocal';
import { childOf, nameOf } from '../files/uris';
import { chooseTargets } from '../jobs/targets';
import { answered, confirm, notify } from '../messages';
import { withLateProgress } from '../progress';
import { localFileOf, pathOn } from '../submit/places';
import { joinDetails, type Row } from '../views/row';

const TITLE = 'Download Results';
/** More would push a dialog's buttons off the screen. */
const MAX_NAMED = 8;

export async function downloadResults(services: Services, row?: Row): Promise<void> {
  const { workbench } = services;
  const [target] = await chooseTargets(workbench, { title: TITLE, isSingle: true }, row);
  if (!target) return;
  const { cluster } = target;
  const id = submittedId(target.id);
  await cluster.connect();
  const results = await withLateProgress(
    `Looking for the results of job ${id}`,
    async ({ signal }) => {
      const job = await findWithLogs(workbench, cluster, target.id);
      const origin = (await recordOf(workbench, cluster, job))?.origin;
      return findResults(workbench, cluster, job, origin, signal);
    },
  );
  await confirmIfOverwritten(id, results);
  if (results.files.length === 0) {
    notify('Information', `Job ${id} has left no file in ${results.folder}.`);
    return;
  }
  const twin = await localTwin(workbench, cluster, results.folder);
  const plan = await planResults(cluster, await pickResults(id, results, twin));
  const closed = results.unreadable.map((path) => ({ path, reason: 'You may not look into it.' }));
  const whole = { ...plan, skipped: [...plan.skipped, ...closed] };
  await bring(services, cluster, id, whole, twin ?? (await pickDownloadFolder()));
}

async function confirmIfOverwritten(id: string, { overwritten, files }: Results): Promise<void> {
  if (overwritten.length === 0) return;
  const lines = overwritten.map(
    ({ name, jobId }) =>
      `${oneLine(name)}: ${jobId ? `by job ${jobId}` : 'not by a job that we know of'}`,
  );
  await answered(
    confirm(
      `${counted(overwritten.length, 'result')} of job ${id} ${overwritten[1] ? 'have' : 'has'} been written over.`,
      `${firstFew(lines, MAX_NAMED).join('\n')}\n\nTo keep each job's results apart, set Own Folder in Submit with Options.`,
      ...(files[0] ? ['Download the Rest'] : []),
    ),
  );
}

/** The workspace's folder that was sent to be the job's. */
async function localTwin(
  workbench: Workbench,
  cluster: Cluster,
  remote: string,
): Promise<vscode.Uri | undefined> {
  const folder = await localFileOf(workbench, cluster, remote);
  if (!folder || !vscode.workspace.getWorkspaceFolder(folder)) return undefined;
  // In a window on the cluster, it is the job's folder itself.
  return (await pathOn(workbench, cluster, folder)) === undefined ? folder : undefined;
}

async function pickResults(
  id: string,
  { files, concurrent, later }: Results,
  twin: vscode.Uri | undefined,
): Promise<Result[]> {
  const jobs = (ids: readonly string[]): string =>
    `${ids[1] ? 'Jobs' : 'Job'} ${firstFew(ids).join(', ')}`;
  const choices = groupResults(files).map(({ label, files: group }) => ({
    label,
    icon: label.endsWith('/') ? 'folder' : 'file',
    description: joinDetails(
      (label.endsWith('/') || group.length > 1) && counted(group.length, 'file'),
      formatBytes(totalSize(group)),
    ),
    group: group[0].isCode ? 'Your own files, which it changed' : undefined,
    isTicked: !group[0].isCode,
    value: group,
  }));
  const caution = concurrent[0]
    ? ` ${jobs(concurrent)} wrote in that folder at the same time.`
    : later[0]
      ? ` ${jobs(later)} wrote in that folder afterwards.`
      : '';
  const placeholder = `What to bring${twin ? ` into ${nameOf(twin)}` : ''}.${caution}`;
  return (await chooseSome(`${TITLE} of Job ${id}`, placeholder, choices)).flat();
}

/** What is in the way may be newer code or another job's results, so by default it stays. */
async function bring(
  services: Services,
  cluster: Cluster,
  id: string,
  whole: DownloadPlan,
  folder: vscode.Uri,
): Promise<void> {
  const candidates = await withLateProgress(`Looking into ${nameOf(folder)}`, ({ signal }) =>
    candidatesIn(folder, whole, signal),
  );
  const { root, path } = rootOf(folder);
  const downloads = services.workbench.projects.downloadsInto({ uri: root.toString() });
  const known = await downloads.byPath();
  const wanted = candidates.filter(({ file, existing }) => {
    // Some clusters keep only seconds.
    const { source = file.path } = known.get(posix.join(path, file.name)) ?? {};
    return source !== file.path || !isSameCopy(file, existing);
  });
  const inTheWay = wanted.filter(({ existing }) => existing);
  const apart = inTheWay[0] && (await freeName(folder, `job-${id}`));
  const choice =
    apart &&
    (await answered(
      confirm(
        `${nameOf(folder)} has ${counted(inTheWay.length, 'other file')} by the same ${inTheWay[1] ? 'names' : 'name'}.`,
        `${firstFew(
          inTheWay.map(({ name }) => oneLine(name)),
          MAX_NAMED,
        ).join('\n')}\n\nKeep Both puts this job's results in ${nameOf(apart)}.`,
        'Keep Both',
        'Skip These',
        'Replace',
      ),
    ));
  if (apart && choice === 'Keep Both') return bring(services, cluster, id, whole, apart);

  const files = wanted
    .filter(({ existing }) => !existing || choice === 'Replace')
    .map(({ file }) => file);
  await carryOut(services, cluster, {
    subject: `the results of job ${id}`,
    plan: { ...whole, files },
    folder,
    present: candidates.length - files.length,
    resume: () => bring(services, cluster, id, whole, folder),
    onEnd: () => noteDownloads(downloads, files, folder),
  });
}

/** So that the next submit doesn't take them for new code. */
async function noteDownloads(
  downloads: Downloads,
  files: readonly PlannedFile[],
  folder: vscode.Uri,
): Promise<void> {
  if (!vscode.workspace.getWorkspaceFolder(folder)) return;
  const arrived = await fewAtATime(files, async (file) => {
    const { name, path: source } = file;
    const stat = await statOf(childOf(folder, name));
    const path = posix.join(rootOf(folder).path, name);
    const here = stat && { path, source, size: stat.size, modifiedMs: stat.mtime };
    return here && isSameVersion(file, here) ? [here] : [];
  });
  await downloads.add(arrived.flat());
}
