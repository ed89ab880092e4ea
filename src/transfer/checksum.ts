// The checksum of POSIX `cksum`: the one that every cluster has and that keeps up with a fast link.
// Its CRC runs in the opposite bit order to zlib's, so Node has none to offer.

const POLYNOMIAL = 0x04c11db7;
const STRIDE = 8;

/** Row n holds the CRC of each byte followed by n zero bytes, so that a step takes eight bytes. */
const TABLE = Int32Array.from({ length: STRIDE * 256 }, (_, index) => {
  let crc = index << 24;
  for (let bit = 0; bit < 8 * (1 + (index >> 8)); bit++)
    crc = (crc << 1) ^ (crc < 0 ? POLYNOMIAL : 0);
  return crc;
});

function addByte(crc: number, byte: number): number {
  return (crc << 8) ^ (TABLE[(crc >>> 24) ^ byte] ?? 0);
}

function addBytes(start: number, bytes: Uint8Array): number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const table = TABLE;
  let crc = start;
  let at = 0;
  for (const last = bytes.length - STRIDE; at <= last; at += STRIDE) {
    const high = crc ^ view.getInt32(at);
    const low = view.getInt32(at + 4);
    crc =
      (table[0x700 | (high >>> 24)] ?? 0) ^
      (table[0x600 | ((high >>> 16) & 0xff)] ?? 0) ^
      (table[0x500 | ((high >>> 8) & 0xff)] ?? 0) ^
      (table[0x400 | (high & 0xff)] ?? 0) ^
      (table[0x300 | (low >>> 24)] ?? 0) ^
      (table[0x200 | ((low >>> 16) & 0xff)] ?? 0) ^
      (table[0x100 | ((low >>> 8) & 0xff)] ?? 0) ^
      (table[low & 0xff] ?? 0);
  }
  return bytes.subarray(at).reduce(addByte, crc);
}

export class Checksum {
  private crc = 0;
  private length = 0;

  add(bytes: Uint8Array): this {
    this.crc = addBytes(this.crc, bytes);
    this.length += bytes.length;
    return this;
  }

  /** As `cksum` prints it: the CRC, a space and the length. */
  toString(): string {
    let crc = this.crc;
    for (let rest = this.length; rest > 0; rest = Math.floor(rest / 256)) {
      crc = addByte(crc, rest % 256);
    }
    return `${~crc >>> 0} ${this.length}`;
  }
}

export function checksumOf(parts: readonly Uint8Array[]): string {
  return parts.reduce((checksum, part) => checksum.add(part), new Checksum()).toString();
}

export async function checksumOfStart(
  chunks: AsyncIterable<Uint8Array>,
  length: number,
  signal: AbortSignal,
): Promise<string> {
  const checksum = new Checksum();
  let missing = length;
  for await (const chunk of chunks) {
    signal.throwIfAborted();
    checksum.add(chunk.subarray(0, missing));
    missing -= chunk.length;
    if (missing <= 0) break;
  }
  return checksum.toString();
}
