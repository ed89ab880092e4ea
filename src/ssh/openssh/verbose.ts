import { PassThrough, type Readable } from 'node:stream';

const VERBOSE_LINE = /^(debug\d: |OpenSSH_|Authenticated |Transferred: |Bytes per second)/;
/** The second is what Duo prints when it runs as a forced command. */
const CHALLENGE = /Authentica(ted|tion succeeded).*keyboard-interactive|^Autopushing /;
/** A start-up file on the cluster may print without ever ending its line. */
const LONGEST_LINE = 8192;

/** What a verbose ssh printed, less what a normal one would not have. */
export function readVerbose(stderr: Readable, onChallenge: () => void): Readable {
  const filtered = new PassThrough();
  let unfinished = '';

  function pass(line: string): void {
    if (CHALLENGE.test(line)) onChallenge();
    if (!VERBOSE_LINE.test(line)) filtered.write(`${line}\n`);
  }

  function end(): void {
    if (filtered.writableEnded) return;
    if (unfinished) pass(unfinished.replace(/\r$/, ''));
    filtered.end();
  }

  stderr.setEncoding('utf8').on('data', (text: string) => {
    const lines = (unfinished + text).split(/\r?\n|\r(?!$)/);
    unfinished = lines.pop()?.slice(-LONGEST_LINE) ?? '';
    for (const line of lines) pass(line.slice(-LONGEST_LINE));
  });
  stderr.on('end', end).on('error', end).on('close', end);
  return filtered;
}
