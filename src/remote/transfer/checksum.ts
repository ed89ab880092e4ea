// The checksum of POSIX `cksum`: the one that every cluster has and that keeps up with a fast link.
// Its CRC is zlib's with the bits in the opposite order.
import { crc32 } from 'node:zlib';

/** Bytes pass through here to have their bits reversed, a word at a time. */
const words = new Int32Array(16 * 1024);
const window = new Uint8Array(words.buffer);

/** Each pair of bytes, with the bits of both reversed. */
const REVERSED = new Uint16Array(2 ** 16).map((_, pair) => {
  let reversed = 0;
  for (let bit = 0; bit < 16; bit++) reversed |= ((pair >> bit) & 1) << (bit ^ 7);
  return reversed;
});

function reverseEachByte(word: number): number {
  return (REVERSED[word & 0xffff] ?? 0) | ((REVERSED[word >>> 16] ?? 0) << 16);
}

class Checksum {
  private crc = 0xffffffff;
  private length = 0;

  add(bytes: Uint8Array): this {
    this.length += bytes.length;
    for (let start = 0; start < bytes.length; start += window.length) {
      const part = bytes.subarray(start, start + window.length);
      window.set(part);
      const count = Math.ceil(part.length / 4);
      for (let at = 0; at < count; at++) words[at] = reverseEachByte(words[at] ?? 0);
      this.crc = crc32(window.subarray(0, part.length), this.crc);
    }
    return this;
  }

  /** As `cksum` prints it: the CRC of the bytes and their count, a space and that count. */
  finish(): string {
    const { length } = this;
    for (let rest = length; rest > 0; rest = Math.floor(rest / 256)) {
      this.add(Uint8Array.of(rest % 256));
    }
    const crc = Buffer.alloc(4);
    crc.writeInt32LE(reverseEachByte(this.crc));
    return `${crc.readUInt32BE()} ${length}`;
  }
}

export function checksumOf(parts: readonly Uint8Array[]): string {
  return parts.reduce((checksum, part) => checksum.add(part), new Checksum()).finish();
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
  return checksum.finish();
}
