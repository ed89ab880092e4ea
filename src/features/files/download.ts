import * as fs from 'node:fs/promises';
import { tmpdir } from 'node:os';
import * as path from 'node:path';
import { HpcError, localError, systemCode } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import type { Skipped, TransferOptions } from '../../remote/transfer/items';
import { closeFolder, openFolder } from '../../remote/transfer/localModes';
import {
  draftFor,
  isFaultOfFile,
  receiveBatches,
  receiveLarge,
  removeLeftovers,
  type DownloadFile,
} from '../../remote/transfer/receive';
import type { DownloadPlan } from './downloadPlan';
import { withTransfer } from './lane';

/** What a file system says to a name that it can't hold, or that something else has taken or locked. */
const NAME_FAULTS = [
  'EBUSY',
  'EPERM',
  'EEXIST',
  'EILSEQ',
  'EINVAL',
  'EISDIR',
  'ENAMETOOLONG',
  'ENOENT',
  'ENOTDIR',
];

const HELD = 'On this computer another program has it open, or you may not change it.';

type Wanted = Pick<DownloadPlan, 'files' | 'folders' | 'folderModes'>;

function filesIn(folder: string, { files }: Wanted): DownloadFile[] {
  return files.map((file) => ({ ...file, fsPath: path.join(folder, file.name) }));
}

/** Brings a plan's files into a folder on this computer. Returns those that it had to leave out. */
export async function download(
  cluster: Cluster,
  plan: Wanted,
  folder: string,
  options: TransferOptions = {},
): Promise<Skipped[]> {
  const skipped: Skipped[] = [];
  function skipOrThrow(name: string, error: unknown): void {
    if (!(error instanceof HpcError)) throw error;
    const code = String(systemCode(error.cause));
    if (!NAME_FAULTS.includes(code) && !isFaultOfFile(error)) throw error;
    const isHeld = process.platform === 'win32' && ['EBUSY', 'EPERM'].includes(code);
    skipped.push({
      path: name,
      reason: isHeld ? HELD : (error.reason ?? error.stderr?.trim() ?? error.summary),
    });
  }

  const files = filesIn(folder, plan);
  const onFailure = (file: DownloadFile, error: unknown): void => skipOrThrow(file.path, error);
  await inFolders(plan, folder, skipOrThrow, () =>
    withTransfer(cluster, files, options, (transfer) =>
      transfer.moveAll(
        files,
        (batches) => receiveBatches(transfer, batches, onFailure),
        (file) => receiveLarge(transfer, file).catch((error: unknown) => onFailure(file, error)),
      ),
    ),
  );
  return skipped;
}

/** Makes the folders, and keeps those that are read-only writable for as long as the work takes. */
async function inFolders(
  { folders, folderModes }: Wanted,
  folder: string,
  onFailure: (name: string, error: HpcError) => void,
  work: () => Promise<void>,
): Promise<void> {
  const opened = [];
  try {
    for (const name of ['.', ...folders]) {
      const fsPath = path.join(folder, name);
      try {
        if (await openFolder(fsPath, folderModes?.get(name))) opened.push(fsPath);
      } catch (cause) {
        onFailure(name, localError(`create ${fsPath}`, cause));
      }
      await removeLeftovers(fsPath);
    }
    await work();
  } finally {
    for (const fsPath of opened) await closeFolder(fsPath);
  }
}

/** Removes what a stopped download keeps for resuming. */
export async function discardDownload(plan: Wanted, folder: string): Promise<void> {
  await inFolders(
    plan,
    folder,
    () => undefined,
    async () => {
      for (const file of filesIn(folder, plan)) await fs.rm(draftFor(file), { force: true });
    },
  );
}

/** Lends `work` a private folder on this computer's disk, for files on their way elsewhere. */
export async function withTemporaryFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await fs.mkdtemp(path.join(tmpdir(), 'hpc-workbench-'));
  try {
    return await work(folder);
  } finally {
    await fs.rm(folder, { recursive: true, force: true });
  }
}
