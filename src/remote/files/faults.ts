import { posix } from 'node:path';
import type { ErrorKind } from '../../base/errors';
import type { Action } from '../../base/nextStep';
import { commandError, type Output } from '../command';

type Fault = readonly [words: RegExp, ErrorKind, reason: string, nextStep: string, Action?];

const MAKE_ROOM = 'Free some space, then try again.';

/** Our file scripts run in the C locale, and use these words for what they find themselves. */
const FAULTS: readonly Fault[] = [
  [/Disk quota exceeded$/, 'file-system-full', 'Your quota is full', MAKE_ROOM, 'showSpace'],
  [
    /(No space left on device|Wrote only \d+ of \d+ bytes)$/,
    'file-system-full',
    'The disk or your quota is full',
    MAKE_ROOM,
    'showSpace',
  ],
  [
    / belongs to someone else, and more people can read it/,
    'file-forbidden',
    'The file there belongs to someone else, and more people can read it than can read yours',
    'Give your copy the same read permissions, or upload it under another name.',
  ],
  [
    /Changed meanwhile$/,
    'file-changed',
    'It has just changed',
    'Try again once nothing writes to it.',
  ],
  [
    /Checksum differs$/,
    'command-failed',
    'The copy arrived damaged',
    "Try again. If it persists, tell the site's support.",
  ],
  [
    / holds your home folder: /,
    'file-forbidden',
    'It holds your home folder',
    'Choose what is inside it instead.',
  ],
  [
    /Read-only file system$/,
    'file-forbidden',
    'The file system is read-only',
    "Choose another place, or see the site's status page.",
  ],
  [
    /(Permission denied|Operation not permitted)$/,
    'file-forbidden',
    'Permission denied',
    'Check the permissions of the file and of its folder.',
  ],
  [
    /(File exists|Is a directory|with non-directory)/,
    'file-exists',
    'That name is taken',
    'Choose another name.',
  ],
  [
    /(No such file or directory|Not a directory)$/,
    'file-missing',
    'There is no such file or folder',
    'Check the path.',
  ],
];

/** The file that a complaint is about, unless that is a draft of ours or is named already. */
function culpritIn(complaint: string, attempt: string): string | undefined {
  const [, own, quoted] =
    /^(\/.*?)(?:: | belongs to | is now | holds )|'(.+?)'/.exec(complaint) ?? [];
  const path = (own ?? quoted)?.replace(/^\.\//, '');
  if (!path || path.includes('.hpc-workbench.')) return undefined;
  const name = `/${posix.basename(path)}`;
  return attempt.endsWith(name) || attempt.includes(`${name} to /`) ? undefined : path;
}

/** `attempt` completes "Can't …". */
export function checkSuccess(output: Output, attempt: string): void {
  if (output.exitCode === 0) return;
  const summary = `Can't ${attempt} on the cluster.`;
  const complaints = output.stderr.split('\n');
  for (const [words, kind, cause, nextStep, action] of FAULTS) {
    const complaint = complaints.find((line) => words.test(line));
    if (complaint === undefined) continue;
    const culprit = kind === 'file-system-full' ? undefined : culpritIn(complaint, attempt);
    const reason = culprit ? `${cause} (${culprit}).` : `${cause}.`;
    throw commandError(output, { kind, summary, reason, nextStep, action });
  }
  throw commandError(output, { summary, nextStep: 'Check it in a terminal on the cluster.' });
}

/** What a file script printed, provided that it succeeded. */
export function fileOutput(output: Output, attempt: string): Buffer {
  checkSuccess(output, attempt);
  return output.stdout;
}
