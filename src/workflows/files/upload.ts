import { HpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { removeFiles } from '../../storage/files/change';
import type { TransferOptions, UploadFile } from '../../transfer/items';
import { SMALL_FILE_BYTES } from '../../transfer/pace';
import { sendBatches } from '../../transfer/sendBatches';
import { draftOf, sendLarge } from '../../transfer/sendLarge';
import { withTransfer } from './lane';

/** Puts files under a folder on the cluster. Each replaces its namesake only once it is verified. */
export async function upload(
  cluster: Cluster,
  folder: string,
  files: readonly UploadFile[],
  options: TransferOptions = {},
): Promise<void> {
  checkPaths(files);
  await withTransfer(cluster, files, options, (transfer) =>
    transfer.moveAll(
      files,
      (batches) => sendBatches(transfer, folder, batches),
      (file) => sendLarge(transfer, folder, file),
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
