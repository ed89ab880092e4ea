import type { ErrorKind } from '../../base/errors';
import type { Action } from '../../base/nextStep';
import { commandError, type Output } from '../command';

/** Our file scripts run in the C locale, and use these words for what they find themselves. */
const FAULTS: readonly (readonly [RegExp, ErrorKind, string, Action?])[] = [
  [
    /(Disk quota exceeded|No space left on device|Wrote only \d+ of \d+ bytes)$/m,
    'file-system-full',
    'There is no room. Make some, then try again.',
    'showSpace',
  ],
  [
    /belongs to someone else, and more people can read it/,
    'file-forbidden',
    'Give your copy the same read permissions, or upload it under another name.',
  ],
  [/Changed meanwhile$/m, 'file-changed', 'Try again once nothing writes to it.'],
  [/Checksum differs$/m, 'command-failed', "Try again. If it persists, tell the cluster's staff."],
  [
    /(Permission denied|Operation not permitted|Read-only file system)$/m,
    'file-forbidden',
    'Check the permissions of the file and of its folder.',
  ],
  [/(File exists|Is a directory|with non-directory)/, 'file-exists', 'Choose another name.'],
  [/(No such file or directory|Not a directory)$/m, 'file-missing', 'Check the path.'],
];

/** `attempt` completes "Can't …". */
export function checkSuccess(output: Output, attempt: string): void {
  if (output.exitCode === 0) return;
  const [, kind, nextStep = 'Check it in a terminal on the cluster.', action] =
    FAULTS.find(([words]) => words.test(output.stderr)) ?? [];
  throw commandError(output, {
    kind,
    summary: `Can't ${attempt} on the cluster.`,
    nextStep,
    action,
  });
}

/** What a file script printed, provided that it succeeded. */
export function fileOutput(output: Output, attempt: string): Buffer {
  checkSuccess(output, attempt);
  return output.stdout;
}
