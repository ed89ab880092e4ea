/** A script as sbatch accepts it: UTF-8 with no byte order mark, and LF line ends. */
export function cleanScript(content: Uint8Array): Buffer {
  // As latin1, bytes in any other encoding pass through untouched.
  const text = fromUtf16(Buffer.from(content)).toString('latin1');
  return Buffer.from(text.replace(/^\xef\xbb\xbf/, '').replace(/\r+\n/g, '\n'), 'latin1');
}

/** Windows PowerShell's `>` and Notepad's "Unicode" write UTF-16. */
function fromUtf16(bytes: Buffer): Buffer {
  const mark = bytes.toString('hex', 0, 2);
  if (mark !== 'fffe' && mark !== 'feff') return bytes;
  return Buffer.from(new TextDecoder(mark === 'fffe' ? 'utf-16le' : 'utf-16be').decode(bytes));
}
