// Downloading what a job has written.
import { posix } from 'node:path';
import * as vscode from 'vscode';
import { counted, firstFew, oneLine } from '../../../base/text';
import { formatBytes, totalSize } from '../../../base/units';
import type { Cluster } from '../../../cluster/cluster';
import { isSameVersion } from '../../../remote/transfer/items';
import { fewAtATime } from '../../../remote/transfer/transfer';
import { submittedId } from '../../../slurm/job';
import type { DownloadPlan, PlannedFile } from '../../files/downloadPlan';
import { candidatesIn, runDownload } from '../../files/vscode/download';
import { pickDownloadFolder } from '../../files/vscode/pickers';
import type { Candidate } from '../../files/upload';
import { findWithLogs } from '../../jobs/logs/locate';
import { recordOf } from '../../jobs/origins';
import type { Target } from '../../jobs/targets';
import { joinDetails } from '../../shared/row';
import { chooseSome } from '../../shared/vscode/ask';
import type { Services } from '../../shared/vscode/command';
import { freeName, rootOf, statOf } from '../../shared/vscode/documents';
import { answered, confirm, notify } from '../../shared/vscode/messages';
import { withLateProgress } from '../../shared/vscode/progress';
import { childOf, nameOf } from '../../shared/vscode/uris';
import { localFileOf, pathOn } from '../../submit/vscode/places';
import type { Workbench } from '../../workbench';
import { isSameCopy, type Download, type Downloads } from '../project/downloads';
import { findResults, type Result, type Results } from '../results';
import { groupResults, planResults } from '../resultsPlan';

const TITLE = 'Download Results';
/** More would push a dialog's buttons off the screen. */
const MAX_NAMED = 8;

export async function downloadResults(services: Services, target: Target): Promise<void> {
  const { workbench } = services;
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
  { files, concurrent, later, touched }: Results,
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
  const placeholder = touched[0]
    ? `Touched or edited since the job wrote it: ${firstFew(touched.map(oneLine)).join(', ')}`
    : concurrent[0]
      ? `${jobs(concurrent)} ran there at the same time, and may have written some.`
      : later[0]
        ? `${jobs(later)} ran there later, and may have changed some.`
        : `What to bring${twin ? ` into ${nameOf(twin)}` : ''}`;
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
  // An earlier download of the same file, as from a job that is still running, is simply brought up to date.
  const isOurCopy = ({ name, file, existing }: Candidate<PlannedFile>): boolean => {
    const before = known.get(posix.join(path, name));
    return before?.source === file.path && before.jobId === id && isSameCopy(before, existing);
  };
  const inTheWay = wanted.filter((one) => one.existing && !isOurCopy(one));
  const apart = inTheWay[0] && (await placeApart(folder, id, known, path));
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

  const skipped = new Set(inTheWay);
  const files = wanted
    .filter((one) => choice !== 'Skip These' || !skipped.has(one))
    .map(({ file }) => file);
  await runDownload(services, cluster, {
    subject: `the results of job ${id}`,
    plan: { ...whole, files },
    folder,
    present: candidates.length - files.length,
    resume: () => bring(services, cluster, id, whole, folder),
    onEnd: () => noteDownloads(downloads, id, files, folder),
  });
}

/** The folder that an earlier download of this job made, or else a new one. */
async function placeApart(
  folder: vscode.Uri,
  id: string,
  known: ReadonlyMap<string, Download>,
  path: string,
): Promise<vscode.Uri> {
  const name = `job-${id}`;
  const isOurs = [...known.keys()].some((file) => file.startsWith(`${posix.join(path, name)}/`));
  return isOurs ? childOf(folder, name) : freeName(folder, name);
}

/** So that the next submit doesn't take them for new code. */
async function noteDownloads(
  downloads: Downloads,
  jobId: string,
  files: readonly PlannedFile[],
  folder: vscode.Uri,
): Promise<void> {
  if (!vscode.workspace.getWorkspaceFolder(folder)) return;
  const arrived = await fewAtATime(files, async (file) => {
    const { name, path: source } = file;
    const stat = await statOf(childOf(folder, name));
    const path = posix.join(rootOf(folder).path, name);
    const here = stat && { path, source, jobId, size: stat.size, modifiedMs: stat.mtime };
    return here && isSameVersion(file, here) ? [here] : [];
  });
  await downloads.add(arrived.flat());
}
