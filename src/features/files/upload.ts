import { posix } from 'node:path';
import { hasKind, HpcError, toHpcError } from '../../base/errors';
import { totalSize } from '../../base/units';
import type { Cluster } from '../../cluster/cluster';
import { removeFiles } from '../../remote/files/change';
import { closeFolders, openFolders } from '../../remote/files/folders';
import { entriesAt } from '../../remote/files/look';
import { sequence, type Step } from '../../remote/sequence';
import { isDraft } from '../../remote/transfer/drafts';
import type { Skipped, TransferOptions, UploadFile } from '../../remote/transfer/items';
import { SMALL_FILE_BYTES } from '../../remote/transfer/pace';
import { sendBatches, unpacking } from '../../remote/transfer/sendBatches';
import { draftOf, sendLarge } from '../../remote/transfer/sendLarge';
import { findTargets } from '../../remote/transfer/targets';
import { weightOf, type Run } from '../../remote/transfer/transfer';
import { markAlike, type Candidate } from './candidates';
import { withTransfer } from './lane';

/** More is paced, so that it holds up no other request on a slow link. */
const UNPACED_BYTES = 256 * 1024;

/** What an upload of a file or a folder is made of. */
export interface UploadSource {
  readonly files: UploadFile[];
  readonly emptyFolders: string[];
  /** Of all its folders. One that has no mode is taken to be open to all. */
  readonly folderModes: Map<string, number>;
  readonly skipped: Skipped[];
}

export interface UploadPlan extends Pick<UploadSource, 'folderModes' | 'skipped'> {
  readonly candidates: readonly Candidate<UploadFile>[];
}

export async function planUpload(
  cluster: Cluster,
  folder: string,
  sources: readonly UploadSource[],
  signal?: AbortSignal,
): Promise<UploadPlan> {
  const files = sources.flatMap((source) => source.files).filter(({ path }) => !isDraft(path));
  const folderModes = sources.flatMap((source) => [...source.folderModes]);
  const targetOf = ({ path }: UploadFile): string => posix.join(folder, path);
  const there = await cluster.run(entriesAt(files.map(targetOf)), signal);
  const candidates = files.map((file) => ({
    name: file.path,
    file,
    existing: there.get(targetOf(file)),
  }));
  const sides = { remotePath: targetOf, readLocal: (file: UploadFile) => file.read(0) };
  return {
    candidates: await markAlike(cluster, candidates, sides, signal),
    folderModes: new Map(folderModes.filter(([path]) => !isDraft(path))),
    skipped: sources.flatMap((source) => source.skipped),
  };
}

export interface UploadOptions extends TransferOptions {
  /** With this, a file that can't be read or that keeps changing doesn't end the upload. */
  readonly onSkip?: (skipped: Skipped) => void;
  /**
   * Folders to make, with their sources' permission bits, by path from the target folder, which is
   * `.`. One that exists keeps its own.
   */
  readonly folderModes?: ReadonlyMap<string, number>;
  /** With this, a file always takes its name by a rename, and nothing is written through a link to a file. */
  readonly replacesLinks?: boolean;
}

/** Puts files under a folder on the cluster. Each replaces its namesake only once it is verified. */
export async function upload(
  cluster: Cluster,
  folder: string,
  files: readonly UploadFile[],
  options: UploadOptions = {},
): Promise<void> {
  checkPaths(files);
  function onFailure({ path }: UploadFile, error: unknown): void {
    if (!options.onSkip || !hasKind(error, 'local-file', 'file-changed')) throw error;
    const { stderr, summary } = toHpcError(error);
    options.onSkip({ path, reason: stderr ?? summary });
  }
  await withTransfer(cluster, files, options, (transfer) =>
    inFolders(transfer.runAnyway, folder, options, async () => {
      const placed = await findTargets(transfer.runAnyway, folder, files, options);
      const sent = new Set(placed.map(({ path }) => path));
      const twins = files.filter(({ path }) => !sent.has(path));
      if (twins.length > 0) transfer.advance({ bytes: totalSize(twins), files: twins.length });
      await transfer.moveAll(
        placed,
        (batches) => sendBatches(transfer, folder, batches, onFailure),
        (file) => sendLarge(transfer, file).catch((error: unknown) => onFailure(file, error)),
      );
    }),
  );
}

/**
 * Uploads after some steps, and replaces links. Returns the steps that are still to be run, which
 * for a few small files are all of it, so that the caller can send them with its own.
 */
export async function uploadAfter(
  cluster: Cluster,
  before: readonly Step[],
  folder: string,
  files: readonly UploadFile[],
  transferOptions: TransferOptions,
): Promise<readonly Step[]> {
  if (files.length === 0) return before;
  const options = { ...transferOptions, replacesLinks: true };
  if (weightOf(files) > UNPACED_BYTES) {
    if (before[0]) await cluster.run(sequence(before), options.signal);
    await upload(cluster, folder, files, options);
    return [];
  }
  checkPaths(files);
  const placed = await findTargets(cluster.run.bind(cluster), folder, files, options);
  const step = await unpacking(folder, placed).catch((error: unknown) => {
    throw toHpcError(error);
  });
  return [...before, step];
}

/** Makes the folders, and keeps those that are read-only writable for as long as the work takes. */
async function inFolders(
  run: Run,
  folder: string,
  { folderModes, signal }: UploadOptions,
  work: () => Promise<void>,
): Promise<void> {
  const opened = folderModes?.size ? await run(openFolders(folder, folderModes), signal) : [];
  if (opened.length === 0) return work();
  await work().catch(async (error: unknown) => {
    await run(closeFolders(opened)).catch(() => undefined);
    throw error;
  });
  await run(closeFolders(opened));
}

function checkPaths(files: readonly UploadFile[]): void {
  const seen = new Set<string>();
  for (const { path } of files) {
    if (seen.has(path)) {
      throw new HpcError('bad-input', `Two files would both become ${path}.`, {
        nextStep: 'Upload them to different folders.',
      });
    }
    if (/(^|\/)\.{0,2}(\/|$)|\0/.test(path)) {
      throw new HpcError('bad-input', `${path} is not a path inside the folder.`, {
        nextStep: 'Name it without "..", "." or a leading slash.',
      });
    }
    seen.add(path);
  }
}

/** Removes what a stopped upload keeps for resuming. */
export async function discardUpload(
  cluster: Cluster,
  folder: string,
  files: readonly UploadFile[],
  options: UploadOptions = {},
): Promise<void> {
  const run: Run = (command, signal) => cluster.run(command, signal);
  const large = files.filter(({ size }) => size > SMALL_FILE_BYTES);
  const drafts = (await findTargets(run, folder, large, options)).map(draftOf);
  await inFolders(run, folder, options, () => run(removeFiles(drafts)));
}
