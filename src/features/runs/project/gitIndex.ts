// Git's index, as gitformat-index(5) describes it, for a folder where we can't run git.
import { eachInSlices } from '../../../base/slices';
import { concatenate } from '../../../remote/transfer/items';
import type { Checkout } from './git';
import { follow, readText, type FolderReader } from './reader';

export interface IndexEntry {
  readonly path: string;
  readonly mode: number;
}

interface Index {
  readonly entries: readonly IndexEntry[];
  /** The extension of a split index: the shared one's hash, and what is deleted from it. */
  readonly split?: Buffer;
}

/** Paths start at the checkout's top. It throws on an index that it can't make sense of. */
export async function readIndex(
  reader: FolderReader,
  { gitFolder, commonFolder }: Checkout,
): Promise<readonly IndexEntry[]> {
  const config = (await readText(reader, `${commonFolder}/config`)) ?? '';
  const hashBytes = /^\s*objectformat\s*=\s*sha256/im.test(config) ? 32 : 20;
  const read = async (name: string): Promise<Index> => {
    const found = await follow(reader, `${gitFolder}/${name}`);
    if (found.kind === 'file') return parse(await concatenate(found.file.read(0)), hashBytes);
    // A new repository has none.
    if (found.kind === 'nothing' && name === 'index') return { entries: [] };
    throw new Error(`${name} can't be read.`);
  };

  const { entries, split } = await read('index');
  const hash = split?.toString('hex', 0, hashBytes);
  if (!split || !hash || /^0+$/.test(hash)) return entries;
  const deleted = setBits(split.subarray(hashBytes));
  const shared = await read(`sharedindex.${hash}`);
  // An entry without a path only updates a shared one.
  const added = entries.filter(({ path }) => path !== '');
  return [...shared.entries.filter((_, position) => !deleted.has(position)), ...added];
}

async function parse(bytes: Buffer, hashBytes: number): Promise<Index> {
  const version = bytes.readUInt32BE(4);
  if (bytes.toString('latin1', 0, 4) !== 'DIRC' || version < 2 || version > 4) {
    throw new Error('Its format is not known.');
  }
  const entries: IndexEntry[] = [];
  let at = 12;
  let name: Buffer = Buffer.alloc(0);
  await eachInSlices(upTo(bytes.readUInt32BE(8)), () => {
    const start = at;
    const isExtended = (bytes.readUInt16BE(start + 40 + hashBytes) & 0x4000) !== 0;
    at += 42 + hashBytes + (isExtended ? 2 : 0);
    // Version 4 tells how many bytes to take off the last name, and then what to add.
    let dropped = -1;
    for (let hasMore = version === 4; hasMore; at++) {
      dropped = (dropped + 1) * 128 + (bytes.readUInt8(at) & 0x7f);
      hasMore = bytes.readUInt8(at) >= 0x80;
    }
    const end = bytes.indexOf(0, at);
    if (end < 0) throw new Error('It ends too early.');
    const rest = bytes.subarray(at, end);
    name = version === 4 ? Buffer.concat([name.subarray(0, name.length - dropped), rest]) : rest;
    at = version === 4 ? end + 1 : start + ((end - start + 8) & ~7);
    entries.push({ path: name.toString(), mode: bytes.readUInt32BE(start + 24) });
  });

  let split;
  while (at < bytes.length - hashBytes) {
    const end = at + 8 + bytes.readUInt32BE(at + 4);
    if (bytes.toString('latin1', at, at + 4) === 'link') split = bytes.subarray(at + 8, end);
    at = end;
  }
  if (at !== bytes.length - hashBytes) throw new Error('It ends too early.');
  return { entries, split };
}

function* upTo(count: number): Generator<number> {
  for (let n = 0; n < count; n++) yield n;
}

/** Of an EWAH bitmap, where a marker word gives a run of equal words and a count of plain ones. */
function setBits(bitmap: Buffer): Set<number> {
  const bits = new Set<number>();
  const [size, words] = [bitmap.readUInt32BE(0), bitmap.readUInt32BE(4)];
  let position = 0;
  let plain = 0;
  for (const n of upTo(words)) {
    const word = bitmap.readBigUInt64BE(8 + 8 * n);
    const isMarker = plain === 0;
    const length = isMarker ? Number((word >> 1n) & 0xffffffffn) * 64 : 64;
    for (const bit of upTo(Math.min(length, size - position))) {
      if ((word >> BigInt(isMarker ? 0 : bit)) & 1n) bits.add(position + bit);
    }
    position += length;
    plain = isMarker ? Number(word >> 33n) : plain - 1;
  }
  return bits;
}
