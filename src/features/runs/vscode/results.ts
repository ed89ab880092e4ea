// Downloading what a job has written.
import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { Cluster } from '../../../cluster/cluster';
import { isSameVersion } from '../../../remote/transfer/items';
import { fewAtATime } from '../../../remote/transfer/transfer';
import { submittedId } from '../../../slurm/job';
import type { DownloadPlan, PlannedFile } from '../../files/downloadPlan';
import type { Candidate } from '../../files/candidates';
import { candidatesIn, runDownload } from '../../files/vscode/download';
import { pickDownloadFolder } from '../../files/vscode/pickers';
import type { FileCommandContext } from '../../files/vscode/start';
import type { Target } from '../../jobs/targets';
import { dialogs } from '../../shared/vscode/dialogs';
import { freeName, rootOf, statOf } from '../../shared/vscode/documents';
import { notify, runCommand } from '../../shared/vscode/messages';
import { withLateProgress } from '../../shared/vscode/progress';
import { childOf, nameOf } from '../../shared/vscode/uris';
import { localFileOf, pathOn, type WorkspaceContext } from '../../submit/vscode/places';
import type { RunContext } from '../context';
import { listResults } from '../operations';
import { isSameCopy, type Download, type Downloads } from '../project/downloads';
import {
  askAboutFilesInTheWay,
  chooseSharedInputs,
  confirmIfOverwritten,
  pickResults,
} from '../questions';
import { planResults, whyNoResults } from '../resultsPlan';

type ResultServices = FileCommandContext & { readonly workbench: WorkspaceContext };

export async function downloadResults(services: ResultServices, target: Target): Promise<void> {
  const { workbench } = services;
  const { cluster } = target;
  const id = submittedId(target.id);
  await cluster.connect();
  const results = await withLateProgress(`Looking for the results of job ${id}`, ({ signal }) =>
    listResults(workbench, cluster, target.id, signal),
  );
  await confirmIfOverwritten(dialogs, id, results);
  if (results.files.length === 0) {
    notify('Information', whyNoResults(id, results));
    return;
  }
  const twin = await localTwin(workbench, cluster, results.folder);
  const plan = await planResults(
    cluster,
    await pickResults(dialogs, id, results, twin && nameOf(twin)),
  );
  const closed = results.unreadable.map((path) => ({
    path,
    reason: "You don't have permission to open it.",
  }));
  const whole = { ...plan, skipped: [...plan.skipped, ...closed] };
  await bring(services, cluster, id, whole, twin ?? (await pickDownloadFolder()));
}

export function shareResults(context: RunContext, target: Target): Promise<void> {
  const row = { cluster: target.cluster.config.name, job: { id: target.id } };
  return chooseSharedInputs(context, dialogs, target, runCommand('hpc.menu.resubmit', row));
}

/** The workspace's folder that was sent to be the job's. */
export async function localTwin(
  context: WorkspaceContext,
  cluster: Cluster,
  remote: string,
): Promise<vscode.Uri | undefined> {
  const folder = await localFileOf(context, cluster, remote);
  if (!folder || !vscode.workspace.getWorkspaceFolder(folder)) return undefined;
  // In a window on the cluster, it is the job's folder itself.
  return (await pathOn(context, cluster, folder)) === undefined ? folder : undefined;
}

export async function bring(
  services: ResultServices,
  cluster: Cluster,
  id: string,
  whole: DownloadPlan,
  folder: vscode.Uri,
  first = folder,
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
  const apart =
    inTheWay[0] &&
    (await (folder === first ? placeApart(folder, id, known, path) : freeName(first, `job-${id}`)));
  const names = inTheWay.map(({ name }) => name);
  const choice =
    apart && (await askAboutFilesInTheWay(dialogs, names, nameOf(folder), nameOf(apart)));
  if (apart && choice === 'Keep Both') return bring(services, cluster, id, whole, apart, first);

  const skipped = new Set(inTheWay);
  const files = wanted
    .filter((one) => choice !== 'Skip These' || !skipped.has(one))
    .map(({ file }) => file);
  await runDownload(services, cluster, {
    subject: `the results of job ${id}`,
    plan: { ...whole, files },
    folder,
    present: candidates.length - wanted.length,
    resume: () => bring(services, cluster, id, whole, folder, first),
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
