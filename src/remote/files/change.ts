import { script, type RemoteCommand } from '../command';
import { toRecords } from '../rawText';
import { checkSuccess, fileOutput } from './faults';
import { withJournal } from './journal';
import moveScript from './move.sh';
import { withPlacing } from './place';
import saveScript from './save.sh';

/** Moving to another file system, or deleting, takes as long as there are files. */
export const LONG_CHANGE_TIMEOUT_MS = 6 * 3600_000;
const SAVE_TIMEOUT_MS = 5 * 60_000;

export interface Saving {
  /** The bytes, or the path of a file on the cluster that has them and is used up. */
  readonly content: Uint8Array | string;
  readonly checksum: string;
  /** What the file must still have. */
  readonly oldChecksum?: string;
}

/** Keeps the file's owner, group, ACL, mode and links. Gives the time that it has then. */
export function save(
  path: string,
  { content, checksum, oldChecksum = '' }: Saving,
): RemoteCommand<number> {
  const isStaged = typeof content === 'string';
  return {
    ...script('save', withPlacing(saveScript), [
      path,
      checksum,
      oldChecksum,
      isStaged ? content : '',
    ]),
    stdin: isStaged ? undefined : content,
    timeoutMs: SAVE_TIMEOUT_MS,
    parse: (output) => Math.floor(1000 * Number(fileOutput(output, `save ${path}`).toString())),
  };
}

export function move(from: string, to: string, mayReplace = false): RemoteCommand<void> {
  return {
    ...script('move', withJournal(moveScript), [from, to, String(mayReplace)]),
    timeoutMs: LONG_CHANGE_TIMEOUT_MS,
    parse: (output) => checkSuccess(output, `move ${from} to ${to}`),
  };
}

/** With their parents. A folder that exists is left as it is. */
export function createFolders(folders: readonly string[]): RemoteCommand<void> {
  return {
    argv: ['env', 'LC_ALL=C', 'xargs', '-0', '-r', 'mkdir', '-p', '--'],
    stdin: toRecords(folders),
    parse: (output) => checkSuccess(output, 'create a folder'),
  };
}

/** For files of our own. The user's go through removal.ts. */
export function removeFiles(files: readonly string[]): RemoteCommand<void> {
  return {
    argv: ['env', 'LC_ALL=C', 'xargs', '-0', '-r', 'rm', '-f', '--'],
    stdin: toRecords(files),
    parse: (output) => checkSuccess(output, 'delete a file'),
  };
}
