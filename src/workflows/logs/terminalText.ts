/* eslint-disable no-control-regex -- control characters are this file's subject */
import { StringDecoder } from 'node:string_decoder';

const HAS_CONTROLS = /[\0-\x08\x0b-\x1f\x7f]/;
/** An escape sequence may be cut off by the end of what has been written so far. */
const CONTROL =
  /\x1b\[([0-?]*)[ -/]*([@-~]?)|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]?|\x08+|\0+|[\x01-\x07\n-\x1f\x7f]/g;

/**
 * What a terminal would be left showing: no colour codes, and of a progress bar only its last
 * state. Bytes that are not UTF-8 become �.
 */
export function terminalText(bytes: Buffer): string {
  // This holds back a character whose last bytes have not been written yet.
  const text = new StringDecoder().write(bytes);
  if (!HAS_CONTROLS.test(text)) return text;

  const lines = [''];
  let row = 0;
  let isAtLineStart = true;
  const write = (words: string): void => {
    if (words === '') return;
    lines[row] = isAtLineStart ? words : (lines[row] ?? '') + words;
    isAtLineStart = false;
  };

  let written = 0;
  for (const { 0: control, 1: count, 2: command, index } of text.matchAll(CONTROL)) {
    write(text.slice(written, index));
    written = index + control.length;
    if (control === '\n') lines[++row] ??= '';
    else if (control.startsWith('\b')) lines[row] = lines[row]?.slice(0, -control.length) ?? '';
    // Stacked progress bars go up to redraw themselves.
    else if (command === 'A' || command === 'F') row = Math.max(0, row - (Number(count) || 1));
    const goesToFirstColumn = command === 'F' || (command === 'G' && Number(count) <= 1);
    if (control === '\n' || control === '\r' || goesToFirstColumn) isAtLineStart = true;
  }
  write(text.slice(written));
  return lines.join('\n');
}
