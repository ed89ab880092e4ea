// The checksum of POSIX `cksum`: the one that every cluster has and that keeps up with a fast link.
// Its CRC runs in the opposite bit order to zlib's, so Node has none to offer.

const POLYNOMIAL = 0x04c11db7;
const WORD_BYTES = BigInt64Array.BYTES_PER_ELEMENT;
const WINDOW_BYTES = 64 * 1024;

const TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte << 24;
  for (let bit = 0; bit < 8; bit++) crc = (crc << 1) ^ (crc < 0 ? POLYNOMIAL : 0);
  return crc;
});

function addByte(crc: number, byte: number): number {
  return (crc << 8) ^ (TABLE[(crc >>> 24) ^ byte] ?? 0);
}

/**
 * Folds words into the last 300, which alone then have the CRC of all. Returns how many came before.
 * The polynomial divides x^300 + x^155 + x^117 + x^89 + 1, also where x stands for a whole word, so
 * a word can be traded for four later ones (Russell, "Chorba", arXiv:2412.16398).
 */
function fold(words: BigInt64Array): number {
  let at = 0;
  for (const end = words.length - 300; at < end; at++) {
    const word = words[at] ?? 0n;
    words[at + 145] = (words[at + 145] ?? 0n) ^ word;
    words[at + 183] = (words[at + 183] ?? 0n) ^ word;
    words[at + 211] = (words[at + 211] ?? 0n) ^ word;
    words[at + 300] = (words[at + 300] ?? 0n) ^ word;
  }
  return at;
}

class Checksum {
  /** Starts with bytes that have the CRC of all so far. The table alone is too slow for them all. */
  private readonly window = new Uint8Array(WINDOW_BYTES);
  private filled = 0;
  private length = 0;

  add(bytes: Uint8Array): this {
    this.length += bytes.length;
    for (let at = 0; at < bytes.length;) {
      const part = bytes.subarray(at, at + WINDOW_BYTES - this.filled);
      this.window.set(part, this.filled);
      this.filled += part.length;
      at += part.length;
      if (this.filled === WINDOW_BYTES) this.shorten();
    }
    return this;
  }

  /** As `cksum` prints it: the CRC, a space and the length. */
  toString(): string {
    this.shorten();
    let crc = this.window.subarray(0, this.filled).reduce(addByte, 0);
    for (let rest = this.length; rest > 0; rest = Math.floor(rest / 256)) {
      crc = addByte(crc, rest % 256);
    }
    return `${~crc >>> 0} ${this.length}`;
  }

  private shorten(): void {
    const words = new BigInt64Array(this.window.buffer, 0, Math.floor(this.filled / WORD_BYTES));
    const folded = fold(words) * WORD_BYTES;
    this.window.copyWithin(0, folded, this.filled);
    this.filled -= folded;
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
