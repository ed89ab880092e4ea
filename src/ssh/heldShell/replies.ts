/** Makes a listener that tells the server's marked lines from the raw output around them. */
export function splitReplies(
  markText: string,
  onLine: (line: string) => void,
  onRaw: (chunk: Buffer) => void,
): (chunk: Buffer) => void {
  const mark = Buffer.from(markText);
  let undecided: Buffer = Buffer.alloc(0);

  return (chunk) => {
    let data = undecided.length > 0 ? Buffer.concat([undecided, chunk]) : chunk;
    for (;;) {
      const found = data.indexOf(mark);
      const rawEnd = found >= 0 ? found : startOfCutMark(data, mark);
      if (rawEnd > 0) onRaw(data.subarray(0, rawEnd));
      const lineEnd = found >= 0 ? data.indexOf('\n', found) : -1;
      if (lineEnd < 0) {
        undecided = Buffer.from(data.subarray(rawEnd));
        return;
      }
      onLine(data.toString('latin1', found + mark.length, lineEnd));
      data = data.subarray(lineEnd + 1);
    }
  };
}

/** Where a mark may begin that the next chunk completes, or else the end of the data. */
function startOfCutMark(data: Buffer, mark: Buffer): number {
  const start = data.indexOf(mark.subarray(0, 1), Math.max(0, data.length - mark.length));
  return start < 0 ? data.length : start;
}
