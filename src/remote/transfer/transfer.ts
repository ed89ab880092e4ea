import pMap from 'p-map';
import { sum } from '../../base/units';
import type { RemoteCommand } from '../command';
import type { TransferOptions, TransferProgress } from './items';
import { Pace } from './pace';

const PIECES_UNDER_WAY = 2;
const MAX_FILES_IN_BATCH = 500;
/** About what a file's name and header add to a batch. */
const BYTES_PER_FILE = 512;

/** Well under the 256 open files that macOS allows by default. */
const OPEN_FILES = 32;

export type Run = <T>(command: RemoteCommand<T>, signal?: AbortSignal) => Promise<T>;

export interface Sized {
  readonly size: number;
}

/** One request of many. Its result is of no use until those before it have theirs. */
export interface Piece<T> {
  readonly bytes: number;
  readonly command: RemoteCommand<T>;
}

/** What the steps of one upload or download share: the way to the cluster, its pace, and progress. */
export class Transfer {
  readonly pace = new Pace();
  readonly signal: AbortSignal;
  private progress: Required<TransferProgress>;
  private readonly buffers: Buffer[] = [];

  constructor(
    /** Outlasts a cancellation, for tidying up. */
    readonly runAnyway: Run,
    files: readonly Sized[],
    private readonly options: TransferOptions,
  ) {
    this.signal = options.signal ?? new AbortController().signal;
    const totalBytes = sum(files.map(({ size }) => size));
    this.progress = { bytes: 0, resumedBytes: 0, totalBytes, files: 0, totalFiles: files.length };
  }

  run<T>(command: RemoteCommand<T>): Promise<T> {
    return this.runAnyway(command, this.signal);
  }

  advance({ bytes = 0, resumedBytes = 0, files = 0 }): void {
    const before = this.progress;
    this.progress = {
      ...before,
      bytes: before.bytes + bytes + resumedBytes,
      resumedBytes: before.resumedBytes + resumedBytes,
      files: before.files + files,
    };
    this.options.onProgress?.(this.progress);
  }

  /**
   * Memory for the next piece of a pipeline, taken over from one that has left it. With new memory
   * for each, collecting garbage would be most of our work.
   */
  bufferFor(bytes: number): Buffer {
    const used = this.buffers.length > PIECES_UNDER_WAY ? this.buffers.shift() : undefined;
    const buffer = used && used.length >= bytes ? used : Buffer.allocUnsafe(bytes);
    this.buffers.push(buffer);
    return buffer.subarray(0, bytes);
  }

  /** Keeps pieces under way while the next is made and the last is used, and yields their results in order. */
  async *pipeline<T>(pieces: AsyncIterable<Piece<T>> | Iterable<Piece<T>>): AsyncGenerator<T> {
    const end = new AbortController();
    const signal = AbortSignal.any([this.signal, end.signal]);
    const underWay: Promise<T>[] = [];
    try {
      for await (const piece of pieces) {
        const oldest = underWay.length === PIECES_UNDER_WAY ? underWay.splice(0, 1) : [];
        const done = await Promise.all(oldest);
        const result = this.send(piece, signal);
        // Its failure is thrown when its turn comes.
        result.catch(() => undefined);
        underWay.push(result);
        yield* done;
      }
      yield* underWay;
    } finally {
      end.abort();
    }
  }

  /** Moves small files in batches and large ones alone. What is small depends on the pace. */
  async moveAll<File extends Sized>(
    files: readonly File[],
    moveBatches: (batches: Iterable<File[]>) => Promise<void>,
    moveLarge: (file: File) => Promise<void>,
  ): Promise<void> {
    const rest = files.toReversed();
    while (rest.length > 0) {
      await moveBatches(this.takeBatches(rest));
      const large = rest.pop();
      if (large) await moveLarge(large);
    }
  }

  /** Takes batches off the end of `files`, each when it is asked for, until a file is large. */
  private *takeBatches<File extends Sized>(files: File[]): Generator<File[]> {
    let batch: File[] = [];
    let bytes = 0;
    for (let file; (file = files.at(-1)) && file.size <= this.pace.wholeFileBytes;) {
      const isFull =
        bytes + file.size > this.pace.pieceBytes || batch.length === MAX_FILES_IN_BATCH;
      if (isFull && batch.length > 0) {
        yield batch;
        [batch, bytes] = [[], 0];
      }
      batch.push(file);
      files.pop();
      bytes += file.size + BYTES_PER_FILE;
    }
    if (batch.length > 0) yield batch;
  }

  private async send<T>({ bytes, command }: Piece<T>, signal: AbortSignal): Promise<T> {
    const startedAt = performance.now();
    const result = await this.runAnyway(command, signal);
    this.pace.note(bytes, performance.now() - startedAt);
    return result;
  }
}

export function weightOf(batch: readonly Sized[]): number {
  return sum(batch.map(({ size }) => size + BYTES_PER_FILE));
}

/** For work on many of this computer's files. */
export function fewAtATime<Item, Result>(
  items: readonly Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  return pMap(items, work, { concurrency: OPEN_FILES });
}
