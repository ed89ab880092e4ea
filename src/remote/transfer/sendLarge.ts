import { posix } from 'node:path';
import { hasKind } from '../../base/errors';
import { script, type Output, type RemoteCommand } from '../command';
import { fileOutput } from '../files/faults';
import { modeArgument, withPlacing } from '../files/place';
import { checksumOf, checksumOfStart } from './checksum';
import { CHUNK_BYTES } from './disk';
import draftScript from './draft.sh';
import { draftName } from './drafts';
import { checksumOfRemoteStart } from './fetch';
import { changedMeanwhile } from './items';
import { timeoutFor } from './pace';
import type { Placed } from './targets';
import type { Piece, Transfer } from './transfer';

const DRAFT_SCRIPT = withPlacing(draftScript);

export function draftOf({
  target,
  size,
  modifiedMs,
}: Pick<Placed, 'target' | 'size' | 'modifiedMs'>): string {
  return posix.join(posix.dirname(target), draftName(posix.basename(target), size, modifiedMs));
}

/** Sends one file in pieces, from where an earlier attempt stopped. */
export async function sendLarge(transfer: Transfer, file: Placed): Promise<void> {
  const { target, mode, replacesLinks } = file;
  const draft = draftOf(file);
  const scratch = Buffer.allocUnsafe(CHUNK_BYTES);
  const step = (verb: string, ...args: (string | number | boolean)[]): RemoteCommand<number> => ({
    ...script('draft', DRAFT_SCRIPT, [verb, draft, ...args.map(String)]),
    timeoutMs: timeoutFor(verb === 'finish' ? file.size : 0),
    parse: (output) => Number(fileOutput(output, `write ${target}`).toString()),
  });

  async function resumePoint(): Promise<number> {
    const open = step('open');
    const length = await transfer.run(open);
    if (length === 0) return 0;
    const [theirs, ours] = await Promise.all([
      transfer.run(checksumOfRemoteStart(draft, length)),
      checksumOfStart(file.read(0, scratch), length, transfer.signal),
    ]);
    if (theirs === ours) return length;
    await transfer.run(step('discard'));
    return transfer.run(open);
  }

  async function* pieces(start: number): AsyncGenerator<Piece<number>> {
    let offset = start;
    const nextBuffer = (): Buffer => transfer.bufferFor(transfer.pace.pieceBytes);
    for await (const stdin of cut(file.read(start, scratch), nextBuffer)) {
      const write = step('write', offset, checksumOf([stdin]));
      const bytes = stdin.length;
      offset += bytes;
      if (offset > file.size) break;
      const parse = (output: Output): number => {
        write.parse(output);
        return bytes;
      };
      yield { bytes, command: { ...write, stdin, parse } };
    }
    if (offset !== file.size) throw changedMeanwhile(file.path);
  }

  try {
    const start = await resumePoint();
    transfer.advance({ resumedBytes: start });
    for await (const bytes of transfer.pipeline(pieces(start))) transfer.advance({ bytes });
    const time = Math.floor((file.modifiedMs ?? Date.now()) / 1000);
    await transfer.run(step('finish', target, file.size, time, modeArgument(mode), replacesLinks));
    transfer.advance({ files: 1 });
  } catch (error) {
    // Such a draft is of no use, or keeps a quota full, which would end the user's jobs.
    if (
      hasKind(
        error,
        'file-system-full',
        'file-changed',
        'file-exists',
        'local-file',
        'command-failed',
      )
    ) {
      await transfer.runAnyway(step('discard')).catch(() => undefined);
    }
    throw error;
  }
}

/** Cuts a stream anew, into pieces that each fill a buffer. */
async function* cut(
  chunks: AsyncIterable<Uint8Array>,
  nextBuffer: () => Buffer,
): AsyncGenerator<Buffer> {
  let piece = nextBuffer();
  let filled = 0;
  for await (let chunk of chunks) {
    while (chunk.length > 0) {
      const part = chunk.subarray(0, piece.length - filled);
      piece.set(part, filled);
      filled += part.length;
      chunk = chunk.subarray(part.length);
      if (filled < piece.length) break;
      yield piece;
      [piece, filled] = [nextBuffer(), 0];
    }
  }
  if (filled > 0) yield piece.subarray(0, filled);
}
