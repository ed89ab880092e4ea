import { decode, encodingOf } from '../source';

/** A script as sbatch accepts it: UTF-8 with no byte order mark, and LF line ends. */
export function cleanScript(content: Uint8Array): Buffer {
  const isUtf16 = encodingOf(content) === 'utf-16';
  const bytes = isUtf16 ? Buffer.from(decode(content).text) : Buffer.from(content);
  // As latin1, bytes in any other encoding pass through untouched.
  const text = bytes.toString('latin1');
  return Buffer.from(text.replace(/^\xef\xbb\xbf/, '').replace(/\r+\n/g, '\n'), 'latin1');
}
