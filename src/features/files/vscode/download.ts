import * as path from 'node:path';
import type * as vscode from 'vscode';
import type { Cluster } from '../../../cluster/cluster';
import { fewAtATime } from '../../../remote/transfer/transfer';
import type { Services } from '../../shared/vscode/command';
import { statOf } from '../../shared/vscode/documents';
import { withLateProgress, withTransferProgress } from '../../shared/vscode/progress';
import { childOf, nameOf } from '../../shared/vscode/uris';
import { discardDownload, download } from '../download';
import { planDownload, type DownloadPlan, type PlannedFile } from '../downloadPlan';
import { confirmLossOfModes, downloadElsewhere } from './downloadElsewhere';
import {
  announceEnd,
  chooseFiles,
  confirmIfLarge,
  offerResume,
  subjectOf,
  summarise,
  type Candidate,
} from './transfers';

/** Brings files and folders into a folder, each under its own name, with questions and progress. */
export async function downloadTo(
  services: Services,
  cluster: Cluster,
  paths: readonly string[],
  folder: vscode.Uri,
): Promise<void> {
  const subject = subjectOf(paths.map((each) => path.posix.basename(each)));
  await cluster.connect();
  const { whole, candidates } = await withLateProgress(
    `Looking at ${subject}`,
    async ({ signal }) => {
      const whole = await planDownload(cluster, paths, { signal });
      return { whole, candidates: await candidatesIn(folder, whole, signal) };
    },
  );
  const files = await chooseFiles(candidates, nameOf(folder));
  await carryOut(services, cluster, {
    subject,
    plan: { ...whole, files },
    folder,
    present: candidates.length - files.length,
    resume: () => downloadTo(services, cluster, paths, folder),
  });
}

export function candidatesIn(
  folder: vscode.Uri,
  { files }: DownloadPlan,
  signal: AbortSignal,
): Promise<Candidate<PlannedFile>[]> {
  return fewAtATime(files, async (file) => {
    signal.throwIfAborted();
    const stat = await statOf(childOf(folder, file.name));
    return { name: file.name, file, existing: stat && { size: stat.size, modifiedMs: stat.mtime } };
  });
}

export interface Download {
  readonly subject: string;
  readonly plan: DownloadPlan;
  readonly folder: vscode.Uri;
  /** How many more files were there already. */
  readonly present: number;
  readonly resume: () => Promise<unknown>;
  /** Runs before the user is told, however it has ended. */
  readonly onEnd?: () => Promise<void>;
}

export async function carryOut(
  services: Services,
  cluster: Cluster,
  { subject, plan, folder, present, resume, onEnd }: Download,
): Promise<void> {
  const isOnDisk = folder.scheme === 'file';
  await confirmIfLarge(cluster, plan.files);
  if (!isOnDisk) await confirmLossOfModes(plan, folder);
  try {
    const failed = await withTransferProgress(`Downloading ${subject}`, (options) =>
      (isOnDisk
        ? download(cluster, plan, folder.fsPath, options)
        : downloadElsewhere(cluster, plan, folder, options)
      ).finally(onEnd),
    );
    const lost = new Set(failed.map((each) => each.path));
    const moved = plan.files.filter((file) => !lost.has(file.path));
    const summary = summarise('Downloaded', moved, nameOf(folder), present);
    announceEnd(services, summary, [...plan.skipped, ...failed]);
  } catch (error) {
    offerResume(services, `The download of ${subject}`, error, {
      resume,
      discard: isOnDisk ? () => discardDownload(plan, folder.fsPath) : undefined,
    });
  }
  services.files.tree.refresh();
}
