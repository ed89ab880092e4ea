import { sum } from '../../base/units';
import { script, type RemoteCommand } from '../command';
import { checkSuccess, fileOutput } from '../files/faults';
import { checksumOf } from './checksum';
import fetchScript from './fetch.sh';
import { changedMeanwhile } from './items';
import { timeoutFor } from './pace';
import type { Piece, Transfer } from './transfer';

export interface RemoteFile {
  readonly path: string;
  readonly size: number;
}

export function checksumOfRemoteStart(file: string, length: number): RemoteCommand<string> {
  return {
    ...script('fetch', fetchScript, ['checksum', file, String(length)]),
    timeoutMs: timeoutFor(length),
    parse: (output) => fileOutput(output, `read ${file}`).toString().trim(),
  };
}

export interface FetchedBatch<File> {
  readonly files: readonly File[];
  /** Missing if one of the files can't be read, or isn't as it was listed. */
  readonly contents?: ReadonlyMap<File, Buffer>;
}

export function fetchBatch<File extends RemoteFile>(
  files: readonly File[],
): RemoteCommand<FetchedBatch<File>> {
  const sizes = files.map(({ size }) => size);
  const length = sum(sizes);
  return {
    ...script('fetch', fetchScript, ['files', String(length), ...files.map(({ path }) => path)]),
    label: `fetch ${files.length} files`,
    encoding: 'raw',
    timeoutMs: timeoutFor(length),
    parse({ stdout, stderr }) {
      const expected = [checksumOf([stdout.subarray(0, length)]), ...sizes, ''].join('\n');
      if (stderr || stdout.subarray(length).toString() !== expected) return { files };
      let end = 0;
      const contents = new Map(
        files.map((file) => [file, stdout.subarray(end, (end += file.size))]),
      );
      return { files, contents };
    },
  };
}

function fetchRange(file: string, offset: number, outputBuffer: Buffer): RemoteCommand<Buffer> {
  const { length } = outputBuffer;
  return {
    ...script('fetch', fetchScript, ['range', file, String(offset), String(length)]),
    encoding: 'raw',
    outputBuffer,
    timeoutMs: timeoutFor(length),
    parse(output) {
      checkSuccess(output, `read ${file}`);
      const { stdout, stderr } = output;
      if (stderr === `${checksumOf([stdout])}\n` && stdout.length === length) return stdout;
      throw changedMeanwhile(file);
    },
  };
}

/** A file's content from `start` on, in verified pieces. Each lasts until the next is asked for. */
export function fetchPieces(
  transfer: Transfer,
  { path, size }: RemoteFile,
  start: number,
): AsyncIterable<Buffer> {
  function* pieces(): Generator<Piece<Buffer>> {
    let offset = start;
    // Even an empty file is opened, which shows whether it may be read.
    do {
      const bytes = Math.min(transfer.pace.pieceBytes, size - offset);
      yield { bytes, command: fetchRange(path, offset, transfer.bufferFor(bytes)) };
      offset += bytes;
    } while (offset < size);
  }
  return transfer.pipeline(pieces());
}
