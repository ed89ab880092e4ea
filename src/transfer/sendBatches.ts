import { posix } from 'node:path';
import { sum } from '../base/units';
import { script } from '../ssh/command';
import { checkSuccess } from '../storage/files/faults';
import { checksumOf } from './checksum';
import { changedMeanwhile, concatenate, type UploadFile } from './items';
import { timeoutFor } from './pace';
import { fewAtATime, weightOf, type Piece, type Transfer } from './transfer';
import unpackScript from './unpack.sh';

/** Numbers of one length sort alike as text. */
const FIRST_FOLDER_NUMBER = 1000;

interface Member {
  readonly name: string;
  readonly file: UploadFile;
  readonly content: Buffer;
}

/** Sends each batch as one archive, so that a small file costs no round trip and no process. */
export async function sendBatches(
  transfer: Transfer,
  folder: string,
  batches: Iterable<UploadFile[]>,
  onFailure: (file: UploadFile, error: unknown) => void,
): Promise<void> {
  async function* pieces(): AsyncGenerator<Piece<UploadFile[]>> {
    for (const batch of batches) {
      const contents = new Map<UploadFile, Buffer>();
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

async function pieceOf(
  folder: string,
  contents: ReadonlyMap<UploadFile, Buffer>,
): Promise<Piece<UploadFile[]>> {
  const batch = [...contents.keys()];
  const subfolders = [...new Set(batch.map(({ path }) => posix.dirname(path)))];
  const members = [...contents].map(([file, content]): Member => {
    const number = FIRST_FOLDER_NUMBER + subfolders.indexOf(posix.dirname(file.path));
    return { name: `${number}/${posix.basename(file.path)}`, file, content };
  });
  members.sort((one, other) => Buffer.from(one.name).compare(Buffer.from(other.name)));
  const checksum = checksumOf(members.map(({ content }) => content));
  const bytes = weightOf(batch);
  return {
    bytes,
    command: {
      ...script('unpack', unpackScript, [folder, checksum, ...subfolders]),
      label: `unpack ${batch.length} files`,
      stdin: await archive(members),
      timeoutMs: timeoutFor(bytes),
      parse(output) {
        checkSuccess(output, `write in ${folder}`);
        return batch;
      },
    },
  };
}

async function readWhole(file: UploadFile): Promise<Buffer> {
  const content = await concatenate(file.read(0));
  if (content.length !== file.size) throw changedMeanwhile(file.path);
  return content;
}

async function archive(members: readonly Member[]): Promise<Buffer> {
  const pack = (await import('tar-stream')).default.pack();
  for (const { name, file, content } of members) {
    const mode = (file.mode ?? 0o666) | 0o600;
    const mtime = new Date(Math.max(0, file.modifiedMs ?? Date.now()));
    pack.entry({ name, mode, mtime }, content);
  }
  pack.finalize();
  return concatenate(pack as AsyncIterable<Buffer>);
}
