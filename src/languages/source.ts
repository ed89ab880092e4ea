import { error, warning, type Finding, type Report } from './findings';
import type { Encoding, Source } from './language';
import { at, lineAt } from './spans';

function utf16Label(bytes: Uint8Array): string | undefined {
  const [a, b, c, d] = bytes;
  // With no byte order mark, it shows in the zero half of each ASCII character.
  if ((a === 0xff && b === 0xfe) || (a && b === 0 && c && d === 0)) return 'utf-16le';
  if ((a === 0xfe && b === 0xff) || (a === 0 && b && c === 0 && d)) return 'utf-16be';
  return undefined;
}

/** Windows PowerShell's `>` and Notepad's "Unicode" write UTF-16. */
export function encodingOf(bytes: Uint8Array): Encoding {
  if (utf16Label(bytes)) return 'utf-16';
  return bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? 'utf-8-bom' : 'utf-8';
}

/** The text that an editor would show, with no byte order mark. */
export function decode(bytes: Uint8Array): Source {
  return { text: new TextDecoder(utf16Label(bytes)).decode(bytes), encoding: encodingOf(bytes) };
}

/** What `tool` makes of a file's encoding. */
export function checkEncoding(
  { text, encoding }: Source,
  tool: string,
  reportMark: Report = error,
): Finding[] {
  if (encoding === 'utf-8') return [];
  const fix = { title: 'Save with another encoding…', change: 'encoding' } as const;
  if (encoding === 'utf-16') {
    const message = `This file is saved as UTF-16, which ${tool} can't read. Save it as UTF-8.`;
    return [error('encoding', lineAt(text, 0), message, fix)];
  }
  const message = `This file starts with a byte order mark, which ${tool} doesn't expect. Save it as plain UTF-8.`;
  return [reportMark('encoding', lineAt(text, 0), message, fix)];
}

export function checkCarriageReturns({ text }: Source): Finding[] {
  if (text.includes('\n') || !text.trimEnd().includes('\r')) return [];
  const message =
    'Lines end in a carriage return alone, so the file is read as one long line. Save it with LF.';
  return [warning('line-ends', at(text.indexOf('\r')), message)];
}
