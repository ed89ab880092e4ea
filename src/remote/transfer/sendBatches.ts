import { posix } from 'node:path';
import { sum } from '../../base/units';
import { script, type RemoteCommand } from '../command';
import { checkSuccess } from '../files/faults';
import { modeArgument, withPlacing } from '../files/place';
import { archiveOf } from './archive';
import { checksumOf } from './checksum';
import { changedMeanwhile, concatenate } from './items';
import { timeoutFor } from './pace';
import type { Placed } from './targets';
import { fewAtATime, weightOf, type Piece, type Transfer } from './transfer';
import unpackScript from './unpack.sh';

const UNPACK_SCRIPT = withPlacing(unpackScript);

/** Sends each batch as one archive, so that a small file costs no round trip and no process. */
export async function sendBatches(
  transfer: Transfer,
  folder: string,
  batches: Iterable<Placed[]>,
  onFailure: (file: Placed, error: unknown) => void,
): Promise<void> {
  async function* pieces(): AsyncGenerator<Piece<Placed[]>> {
    for (const batch of batches) {
      const contents = new Map<Placed, Buffer>();
      await fewAtATime(batch, (file) =>
        readWhole(file).then(
          (content) => contents.set(file, content),
          (error: unknown) => onFailure(file, error),
        ),
      );
      if (contents.size > 0) yield await pieceOf(folder, contents);
    }
  }
  for await (const sent of transfer.pipeline(pieces())) {
    transfer.advance({ bytes: sum(sent.map(({ size }) => size)), files: sent.length });
  }
}

/** One batch, as a command that can travel with others. */
export async function unpacking(
  folder: string,
  batch: readonly Placed[],
): Promise<RemoteCommand<unknown>> {
  const contents = await fewAtATime(batch, async (file) => [file, await readWhole(file)] as const);
  return (await pieceOf(folder, new Map(contents))).command;
}

async function pieceOf(
  folder: string,
  contents: ReadonlyMap<Placed, Buffer>,
): Promise<Piece<Placed[]>> {
  const batch = [...contents.keys()];
  const folders = [...new Set(batch.map(({ target }) => posix.dirname(target)))];
  const members = [...contents]
    .map(([file, content]) => ({ file, content, at: folders.indexOf(posix.dirname(file.target)) }))
    .sort((one, other) => one.at - other.at)
    .map(({ at, file, content }) => ({
      file,
      content,
      name: `${at}/${posix.basename(file.target)}`,
      // It is read back for its checksum.
      mode: ((file.mode ?? 0o666) & 0o777) | 0o400,
      mtime: new Date(Math.max(0, file.modifiedMs ?? Date.now())),
    }));
  const alwaysRenames = String(batch.some(({ replacesLinks }) => replacesLinks));
  const targets = members.flatMap(({ file }) => [modeArgument(file.mode), file.target]);
  const checksum = checksumOf(members.map(({ content }) => content));
  const bytes = weightOf(batch);
  return {
    bytes,
    command: {
      ...script('unpack', UNPACK_SCRIPT, [checksum, alwaysRenames, ...targets]),
      label: `unpack ${batch.length} files`,
      stdin: await archiveOf(members),
      timeoutMs: timeoutFor(bytes),
      parse(output) {
        checkSuccess(output, `write in ${folder}`);
        return batch;
      },
    },
  };
}

async function readWhole(file: Placed): Promise<Buffer> {
  const content = await concatenate(file.read(0));
  if (content.length !== file.size) throw changedMeanwhile(file.path);
  return content;
}
