import { Readable } from 'node:stream';
import { HpcError } from '../../base/errors';

const [READ, WRITE, RUN] = [4, 2, 1];

/** Content that need not be on this computer's disk. It is read late, and maybe twice. */
export interface FileSource {
  readonly size: number;
  /** With `scratch`, each chunk may be read into that, over the last. */
  read(start: number, scratch?: Buffer): AsyncIterable<Uint8Array>;
}

export interface UploadFile extends FileSource {
  /** From the folder that it goes to, with forward slashes. */
  readonly path: string;
  readonly modifiedMs?: number;
  /** Its permission bits. Undefined where it has none, as on Windows. */
  readonly mode?: number;
}

export interface TransferProgress {
  readonly bytes: number;
  readonly totalBytes: number;
  readonly files: number;
  readonly totalFiles: number;
  /** The part of `bytes` that an earlier attempt had moved. */
  readonly resumedBytes?: number;
}

export interface TransferOptions {
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: TransferProgress) => void;
}

/** Something that a transfer left out. */
export interface Skipped {
  readonly path: string;
  readonly reason: string;
}

export function inMemory(content: Uint8Array): FileSource {
  return { size: content.length, read: (start) => Readable.from([content.subarray(start)]) };
}

export async function concatenate(chunks: AsyncIterable<Uint8Array>): Promise<Buffer> {
  const all = [];
  for await (const chunk of chunks) all.push(chunk);
  return Buffer.concat(all);
}

export function changedMeanwhile(path: string): HpcError {
  return new HpcError('file-changed', `${path} changed while it was sent.`, {
    nextStep: 'Try again once nothing writes to it.',
  });
}

/** Whether an earlier transfer made `there` from `source`. Some file systems keep only seconds. */
export function isSameVersion(
  source: { readonly size: number; readonly modifiedMs?: number; readonly mode?: number },
  there: { readonly size: number; readonly modifiedMs: number; readonly mode?: number },
): boolean {
  const second = (ms = NaN): number => Math.floor(ms / 1000);
  return (
    source.size === there.size &&
    second(source.modifiedMs) === second(there.modifiedMs) &&
    (there.mode === undefined || replacedMode(there.mode, source.mode) === (there.mode & 0o777))
  );
}

/**
 * The mode of a file once another has replaced it. It stays, except that the execute bits follow
 * the source, and that those who can't read the source lose the file. place.sh has the same rule.
 */
export function replacedMode(old: number, source: number | undefined): number {
  if (source === undefined) return old & 0o777;
  let mode = (old & 0o600) | (source & 0o100);
  for (const shift of [3, 0]) {
    const [had, given] = [old >> shift, source >> shift];
    if (had & READ && !(given & READ)) continue;
    mode |= ((had & (READ | WRITE)) | (had & (READ | RUN) ? given & RUN : 0)) << shift;
  }
  return mode;
}
