import type { ErrorKind } from '../../base/errors';
import { commandError, type Output } from '../command';

/** Our file scripts run in the C locale, and use these words for what they find themselves. */
const FAULTS: readonly (readonly [RegExp, ErrorKind, string])[] = [
  [
    /(Disk quota exceeded|No space left on device|Wrote only \d+ of \d+ bytes)$/m,
    'file-system-full',
    'There is no room. Run "HPC: What Is Using My Space?", then try again.',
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

/** `action` completes "Can't …". */
export function checkSuccess(output: Output, action: string): void {
  if (output.exitCode === 0) return;
  const [, kind, nextStep = 'Check it in a terminal on the cluster.'] =
    FAULTS.find(([words]) => words.test(output.stderr)) ?? [];
  throw commandError(output, { kind, summary: `Can't ${action} on the cluster.`, nextStep });
}

/** What a file script printed, provided that it succeeded. */
export function fileOutput(output: Output, action: string): Buffer {
  checkSuccess(output, action);
  return output.stdout;
}
