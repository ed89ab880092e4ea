import { createInterface } from 'node:readline';
import { PassThrough, type Readable } from 'node:stream';

const VERBOSE_LINE =
  /^(debug\d: |OpenSSH_|Authenticated (to|using) |Transferred: |Bytes per second)/;

/** What `ssh -v` printed, less what the -v added. */
export function withoutVerboseLines(stderr: Readable): Readable {
  const filtered = new PassThrough();
  createInterface({ input: stderr, crlfDelay: Infinity })
    .on('line', (line) => {
      if (!VERBOSE_LINE.test(line)) filtered.write(`${line}\n`);
    })
    .on('close', () => filtered.end());
  return filtered;
}
