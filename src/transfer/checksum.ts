// The checksum of POSIX `cksum`: the one that every cluster has and that keeps up with a fast link.
// Its CRC is zlib's with the bits in the opposite order.
import { crc32 } from 'node:zlib';

/** Bytes pass through here to have their bits reversed, a word at a time. */
const words = new Int32Array(16 * 1024);
const window = new Uint8Array(words.buffer);

function reverseEachByte(word: number): number {
  const pairs = ((word >>> 1) & 0x55555555) | ((word & 0x55555555) << 1);
  const halves = ((pairs >>> 2) & 0x33333333) | ((pairs & 0x33333333) << 2);
  return ((halves >>> 4) & 0x0f0f0f0f) | ((halves & 0x0f0f0f0f) << 4);
}

class Checksum {
  private crc = 0xffffffff;
  private length = 0;

  add(bytes: Uint8Array): this {
    this.length += bytes.length;
    for (let start = 0; start < bytes.length; start += window.length) {
      const part = bytes.subarray(start, start + window.length);
      window.set(part);
      for (let at = 0; at < part.length / 4; at++) words[at] = reverseEachByte(words[at] ?? 0);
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
