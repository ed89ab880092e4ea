import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs/promises';
import { tmpdir } from 'node:os';
import * as path from 'node:path';
import * as vscode from 'vscode';
import { localError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import type { Skipped, TransferOptions } from '../../transfer/items';
import { fewAtATime } from '../../transfer/transfer';
import { discardDownload, download } from '../../workflows/files/download';
import { planDownload, type DownloadPlan } from '../../workflows/files/downloadPlan';
import type { Services } from '../commands/command';
import { statOf } from '../documents';
import { withLateProgress, withTransferProgress } from '../progress';
import {
  announceEnd,
  chooseFiles,
  confirmIfLarge,
  offerResume,
  subjectOf,
  summarise,
} from './transfers';
import { childOf, nameOf } from './uris';

/** Brings files and folders into a folder, each under its own name, with questions and progress. */
export async function downloadTo(
  services: Services,
  cluster: Cluster,
  paths: readonly string[],
  folder: vscode.Uri,
): Promise<void> {
  const subject = subjectOf(paths.map((each) => path.posix.basename(each)));
  const isOnDisk = folder.scheme === 'file';
  await cluster.connect();
  const { whole, candidates } = await withLateProgress(
    `Looking at ${subject}`,
    async ({ signal }) => {
      const whole = await planDownload(cluster, paths, { signal });
      const candidates = await fewAtATime(whole.files, async (file) => {
        signal.throwIfAborted();
        const stat = await statOf(childOf(folder, file.name));
        const existing = stat && { size: stat.size, modifiedMs: stat.mtime };
        return { name: file.name, file, existing };
      });
      return { whole, candidates };
    },
  );
  const plan = { ...whole, files: await chooseFiles(candidates, nameOf(folder)) };
  await confirmIfLarge(cluster, plan.files);

  try {
    const failed = await withTransferProgress(`Downloading ${subject}`, (options) =>
      isOnDisk
        ? download(cluster, plan, folder.fsPath, options)
        : downloadElsewhere(cluster, plan, folder, options),
    );
    const lost = new Set(failed.map((each) => each.path));
    const moved = plan.files.filter((file) => !lost.has(file.path));
    const summary = summarise(
      'Downloaded',
      moved,
      nameOf(folder),
      candidates.length - plan.files.length,
    );
    announceEnd(services, summary, [...plan.skipped, ...failed]);
  } catch (error) {
    offerResume(services, `The download of ${subject}`, error, {
      resume: () => downloadTo(services, cluster, paths, folder),
      discard: isOnDisk ? () => discardDownload(plan, folder.fsPath) : undefined,
    });
  }
  services.files.tree.refresh();
}

/** The editor can't append to a file, so one that isn't on this computer comes by way of its disk. */
async function downloadElsewhere(
  cluster: Cluster,
  plan: DownloadPlan,
  folder: vscode.Uri,
  options: TransferOptions,
): Promise<Skipped[]> {
  const stopover = await fs.mkdtemp(path.join(tmpdir(), 'hpc-workbench-'));
  try {
    const failed = await download(cluster, plan, stopover, options);
    const lost = new Set(failed.map((each) => each.path));
    for (const name of plan.folders)
      await vscode.workspace.fs.createDirectory(childOf(folder, name));
    await fewAtATime(
      plan.files.filter((file) => !lost.has(file.path)),
      async ({ name }) => {
        options.signal?.throwIfAborted();
        await copyWhole(vscode.Uri.file(path.join(stopover, name)), childOf(folder, name));
      },
    );
    return failed;
  } finally {
    await fs.rm(stopover, { recursive: true, force: true });
  }
}

async function copyWhole(from: vscode.Uri, to: vscode.Uri): Promise<void> {
  const draft = childOf(to, `../.hpc-workbench.${randomUUID()}`);
  try {
    // A rename would delete a folder that is in its way.
    const existing = await statOf(to);
    if (existing && existing.type & vscode.FileType.Directory) throw new Error('It is a folder.');
    await vscode.workspace.fs.copy(from, draft);
    await vscode.workspace.fs.rename(draft, to, { overwrite: true });
  } catch (cause) {
    await vscode.workspace.fs.delete(draft).then(undefined, () => undefined);
    throw localError(`write ${to.path}`, cause);
  }
}
