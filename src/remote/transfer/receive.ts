import * as fs from 'node:fs/promises';
import * as path from 'node:path';
import { newDraftOf, removeDeadDrafts } from '../../base/drafts';
import { hasKind, HpcError, localError, systemCode } from '../../base/errors';
import { ifExists, renameWithRetries } from '../../base/files';
import { removeLapsedLock, withLock } from '../../base/locks';
import { sum } from '../../base/units';
import { entryAt, type Entry } from '../files/look';
import { checksumOfStart } from './checksum';
import { onDisk } from './disk';
import { draftName, isDraft } from './drafts';
import { checksumOfRemoteStart, fetchBatch, fetchPieces, type FetchedBatch } from './fetch';
import { changedMeanwhile } from './items';
import {
  accessOf,
  creationMode,
  hideDraft,
  narrowAsNew,
  PRIVATE,
  setMode,
  takeOver,
  type Access,
} from './localModes';
import { SMALL_FILE_BYTES } from './pace';
import { fewAtATime, weightOf, type Piece, type Transfer } from './transfer';

/** Long enough for the lock of a window that was killed to lapse. */
const LOCK_PATIENCE_MS = 15_000;

export interface DownloadFile extends Entry {
  /** Where it goes on this computer's disk. */
  readonly fsPath: string;
}

/** Named without a version, so that a log that has grown goes on from where it stopped. */
export function draftFor({ fsPath }: DownloadFile): string {
  return path.join(path.dirname(fsPath), draftName(path.basename(fsPath)));
}

/** Clears a folder of what killed downloads left in it, but for the drafts that they resume from. */
export async function removeLeftovers(folder: string): Promise<void> {
  await removeDeadDrafts(folder);
  for (const name of await fs.readdir(folder).catch(() => [])) {
    if (isDraft(name) && name.endsWith('.lock'))
      await removeLapsedLock(path.join(folder, path.basename(name, '.lock')));
  }
}

async function finish(draft: string, file: DownloadFile, old?: Access): Promise<void> {
  await fs.utimes(draft, new Date(), new Date(file.modifiedMs));
  await (old
    ? takeOver(draft, file.fsPath, old, file.mode)
    : renameWithRetries(draft, file.fsPath));
}

async function storeSmall(file: DownloadFile, content: Uint8Array): Promise<void> {
  // Another window may be at the same file.
  const draft = newDraftOf(draftFor(file));
  try {
    const old = await accessOf(file.fsPath);
    await hideDraft(draft, old);
    await fs.writeFile(draft, content, { mode: old ? PRIVATE : creationMode(file.mode) });
    await finish(draft, file, old);
    // On a slower link, an earlier try may have begun it in pieces.
    if (file.size > SMALL_FILE_BYTES) await fs.rm(draftFor(file), { force: true });
  } catch (cause) {
    await fs.rm(draft, { force: true });
    throw localError(`write ${file.fsPath}`, cause);
  }
}

/** Fetches one file in pieces, from where an earlier attempt stopped. */
export async function receiveLarge(transfer: Transfer, file: DownloadFile): Promise<void> {
  const patience = { patienceMs: LOCK_PATIENCE_MS, signal: transfer.signal };
  try {
    await withLock(draftFor(file), () => growDraft(transfer, file), patience);
  } catch (cause) {
    transfer.signal.throwIfAborted();
    if (systemCode(cause) !== 'ELOCKED') throw localError(`write ${file.fsPath}`, cause);
    throw new HpcError('bad-input', `${file.fsPath} is being downloaded already.`, {
      nextStep: 'Wait for that download, or cancel it.',
    });
  }
}

async function growDraft(transfer: Transfer, file: DownloadFile): Promise<void> {
  const draft = draftFor(file);

  async function isStartOfFile(length: number): Promise<boolean> {
    const [theirs, ours] = await Promise.all([
      transfer.run(checksumOfRemoteStart(file.path, length)),
      checksumOfStart(onDisk(draft, length).read(0), length, transfer.signal),
    ]);
    return theirs === ours;
  }

  async function append(start: number): Promise<void> {
    const output = await fs.open(draft, start > 0 ? 'r+' : 'w', PRIVATE);
    let position = start;
    try {
      for await (const piece of fetchPieces(transfer, file, start)) {
        // On a full disk a write stops short, and only the next one says why.
        for (let done = 0; done < piece.length;) {
          done += (await output.write(piece, done, undefined, position + done)).bytesWritten;
        }
        position += piece.length;
        transfer.advance({ bytes: piece.length });
      }
    } finally {
      await output.close();
    }
  }

  try {
    const length = (await ifExists(fs.stat(draft)))?.size ?? 0;
    // An earlier attempt may have stopped just as it gave the draft its mode.
    await setMode(draft, PRIVATE);
    await hideDraft(draft, await accessOf(file.fsPath));
    const start = length > 0 && length <= file.size && (await isStartOfFile(length)) ? length : 0;
    transfer.advance({ resumedBytes: start });
    await append(start);
    // A log that has only grown arrives as it was when it was listed.
    const { modifiedMs } = await transfer.run(entryAt(file.path));
    if (modifiedMs !== file.modifiedMs && !(await isStartOfFile(file.size))) {
      throw changedMeanwhile(file.path);
    }
    const old = await accessOf(file.fsPath);
    if (!old) await narrowAsNew(draft, file.mode);
    await finish(draft, file, old);
    transfer.advance({ files: 1 });
  } catch (cause) {
    if (isFaultOfFile(cause)) await fs.rm(draft, { force: true });
    throw cause;
  }
}

/** Whether an error concerns one file on the cluster alone, so that the others can go on. */
export function isFaultOfFile(error: unknown): boolean {
  return hasKind(error, 'file-changed', 'file-forbidden', 'file-missing');
}

/** Fetches each batch in one request. `onFailure` may throw, which ends it all. */
export async function receiveBatches(
  transfer: Transfer,
  batches: Iterable<DownloadFile[]>,
  onFailure: (file: DownloadFile, error: unknown) => void,
): Promise<void> {
  function* pieces(): Generator<Piece<FetchedBatch<DownloadFile>>> {
    for (const batch of batches) yield { bytes: weightOf(batch), command: fetchBatch(batch) };
  }

  async function receive({ files, contents }: FetchedBatch<DownloadFile>): Promise<void> {
    const [first, second] = files;
    if (contents) {
      await fewAtATime([...contents], ([file, content]) =>
        storeSmall(file, content).catch((error: unknown) => onFailure(file, error)),
      );
      transfer.advance({ bytes: sum(files.map(({ size }) => size)), files: files.length });
    } else if (second) {
      // Halving finds the file that spoilt the batch in a few requests.
      for (const half of [files.slice(0, files.length >> 1), files.slice(files.length >> 1)]) {
        await receive(await transfer.run(fetchBatch(half)));
      }
    } else if (first) {
      await receiveLarge(transfer, first).catch((error: unknown) => onFailure(first, error));
    }
  }

  for await (const batch of transfer.pipeline(pieces())) await receive(batch);
}
