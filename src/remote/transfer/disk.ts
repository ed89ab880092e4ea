import * as fs from 'node:fs/promises';
import { localError } from '../../base/errors';
import { changedMeanwhile, type FileSource } from './items';

export const CHUNK_BYTES = 1024 * 1024;

/** The permission bits of something on this computer's disk. Those of Windows are made up. */
export function modeOnDisk({ mode }: { readonly mode: number }): number | undefined {
  return process.platform === 'win32' ? undefined : mode & 0o777;
}

/** A file on this computer, read a little at a time. */
export function onDisk(fsPath: string, size: number): FileSource {
  return {
    size,
    async *read(start, scratch) {
      try {
        yield* readChunks(fsPath, start, size, scratch);
      } catch (cause) {
        throw localError(`read ${fsPath}`, cause);
      }
    },
  };
}

async function* readChunks(
  fsPath: string,
  start: number,
  size: number,
  scratch?: Buffer,
): AsyncGenerator<Buffer> {
  const file = await fs.open(fsPath);
  const version = async (): Promise<number> =>
    size > CHUNK_BYTES ? (await file.stat()).mtimeMs : 0;
  try {
    const before = await version();
    let position = start;
    // Asking for more than is left shows a file that has grown.
    for (let hasEnded = false; !hasEnded;) {
      const buffer = scratch ?? Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size - position) + 1);
      const { bytesRead } = await file.read(buffer, 0, buffer.length, position);
      if (bytesRead === 0) break;
      position += bytesRead;
      hasEnded = position > size || (position === size && bytesRead < buffer.length);
      yield buffer.subarray(0, bytesRead);
    }
    if ((await version()) !== before) throw changedMeanwhile(fsPath);
  } finally {
    await file.close();
  }
}
