// A file name on the cluster is any bytes. Those that aren't UTF-8 are kept in a string as lone
// surrogates, as Python keeps them, so that a name can be sent back exactly as it came.
import { isUtf8 } from 'node:buffer';

const FIRST_SURROGATE = 0xdc00;
const STRAY_BYTE = /([\udc80-\udcff])/u;

export function hasStrayBytes(text: string): boolean {
  return STRAY_BYTE.test(text);
}

export function toBytes(text: string): Buffer {
  if (!hasStrayBytes(text)) return Buffer.from(text);
  const parts = text.split(STRAY_BYTE);
  return Buffer.concat(
    parts.map((part, index) =>
      index % 2 ? Buffer.of(part.charCodeAt(0) - FIRST_SURROGATE) : Buffer.from(part),
    ),
  );
}

export function fromBytes(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  let text = '';
  for (let at = 0; at < bytes.length;) {
    const length = [1, 2, 3, 4].find((count) => isUtf8(bytes.subarray(at, at + count)));
    text += length
      ? bytes.toString('utf8', at, at + length)
      : String.fromCharCode(FIRST_SURROGATE + bytes.readUint8(at));
    at += length ?? 1;
  }
  return text;
}

/** The records of an output in which each ends in NUL. */
export function records(output: Buffer): string[] {
  return fromBytes(output).split('\0').slice(0, -1);
}

export function toRecords(values: readonly string[]): Buffer {
  return toBytes(values.map((value) => `${value}\0`).join(''));
}
