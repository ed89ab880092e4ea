import { posix } from 'node:path';
import { script, type RemoteCommand } from '../command';
import { records, toRecords } from '../rawText';
import { checkSuccess, fileOutput } from './faults';
import foldersScript from './folders.sh';

const FOLDERS_TIMEOUT_MS = 10 * 60_000;

/**
 * Makes the missing folders, no wider than `modes`, which go by path from `root`. Those that are
 * read-only can be written in until the result is given to `closeFolders`.
 */
export function openFolders(
  root: string,
  modes: ReadonlyMap<string, number>,
): RemoteCommand<string[]> {
  const folders = [...modes]
    .map(([path, mode]) => ({ path: posix.resolve(root, path), mode: mode & 0o777 }))
    .map((folder) => ({ ...folder, depth: folder.path.split('/').length }))
    .sort((one, other) => one.depth - other.depth || one.mode - other.mode);
  return {
    ...script('folders', foldersScript, ['open']),
    stdin: toRecords(folders.map(({ path, mode }) => `${mode.toString(8)} ${path}`)),
    timeoutMs: FOLDERS_TIMEOUT_MS,
    parse: (output) => records(fileOutput(output, `create a folder in ${root}`)),
  };
}

export function closeFolders(folders: readonly string[]): RemoteCommand<void> {
  return {
    ...script('folders', foldersScript, ['close']),
    stdin: toRecords(folders),
    timeoutMs: FOLDERS_TIMEOUT_MS,
    parse: (output) => checkSuccess(output, 'make a folder read-only'),
  };
}
