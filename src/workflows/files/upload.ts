import { hasKind, HpcError, toHpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { removeFiles } from '../../storage/files/change';
import type { Skipped, TransferOptions, UploadFile } from '../../transfer/items';
import { SMALL_FILE_BYTES } from '../../transfer/pace';
import { sendBatches } from '../../transfer/sendBatches';
import { draftOf, sendLarge } from '../../transfer/sendLarge';
import { withTransfer } from './lane';

export interface UploadOptions extends TransferOptions {
  /** With this, a file that can't be read or that keeps changing doesn't end the upload. */
  readonly onSkip?: (skipped: Skipped) => void;
  /** The permission bits of the folders to make, by path from the target folder, which is `.`. */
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
    transfer.moveAll(
      files,
      (batches) => sendBatches(transfer, folder, batches, onFailure),
      (file) => sendLarge(transfer, folder, file).catch((error: unknown) => onFailure(file, error)),
    ),
  );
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
): Promise<void> {
  const large = files.filter(({ size }) => size > SMALL_FILE_BYTES);
  await cluster.run(removeFiles(large.map((file) => draftOf(folder, file))));
}
