import * as path from 'node:path';
import type * as vscode from 'vscode';
import type { Cluster } from '../../cluster/cluster';
import { fewAtATime } from '../../transfer/transfer';
import { discardDownload, download } from '../../workflows/files/download';
import { planDownload } from '../../workflows/files/downloadPlan';
import type { Services } from '../commands/command';
import { statOf } from '../documents';
import { withLateProgress, withTransferProgress } from '../progress';
import { confirmLossOfModes, downloadElsewhere } from './downloadElsewhere';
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
  if (!isOnDisk) await confirmLossOfModes(plan, folder);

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
