import { createInterface } from 'node:readline';
import { PassThrough, type Readable } from 'node:stream';

const VERBOSE_LINE = /^(debug\d: |OpenSSH_|Authenticated |Transferred: |Bytes per second)/;
/** The second is what Duo prints when it runs as a forced command. */
const CHALLENGE = /Authentica(ted|tion succeeded).*keyboard-interactive|^Autopushing /;

/** What a verbose ssh printed, less what a normal one would not have. */
export function readVerbose(stderr: Readable, onChallenge: () => void): Readable {
  const filtered = new PassThrough();
  createInterface({ input: stderr, crlfDelay: Infinity })
    .on('line', (line) => {
      if (CHALLENGE.test(line)) onChallenge();
      if (!VERBOSE_LINE.test(line)) filtered.write(`${line}\n`);
    })
    .on('error', () => filtered.end())
    .on('close', () => filtered.end());
  return filtered;
}
