import { script, type RemoteCommand } from '../command';
import { records, toRecords } from '../rawText';
import { fileOutput } from './faults';
import lookScript from './look.sh';

const TREE_TIMEOUT_MS = 10 * 60_000;

export interface Named {
  readonly path: string;
  /** That of its target, for a link. `other` is a device, a pipe or a link that leads nowhere. */
  readonly type: 'file' | 'folder' | 'other';
  readonly isLink: boolean;
}

export interface Entry extends Named {
  readonly size: number;
  readonly modifiedMs: number;
  readonly mode: number;
  /** A folder that the user may not look into. */
  readonly isClosed: boolean;
}

function parseEntry(record: string): Entry {
  const [head = '', own, target, size, time, mode = ''] =
    /^(\S) (\S) (\d+) (\S+) (\d+) /.exec(record) ?? [];
  return {
    path: record.slice(head.length),
    type: target === 'f' ? 'file' : target === 'd' ? 'folder' : 'other',
    isLink: own === 'l',
    size: Number(size),
    modifiedMs: Math.floor(Number(time) * 1000),
    mode: parseInt(mode, 8),
    isClosed: own === '!',
  };
}

/** A link is followed. */
export function entryAt(path: string): RemoteCommand<Entry> {
  return {
    ...script('look', lookScript, ['entry', path]),
    parse(output) {
      const [record = ''] = records(fileOutput(output, `reach ${path}`));
      return { ...parseEntry(record), path };
    },
  };
}

/** Those of the paths that exist. A link is followed. */
export function entriesAt(paths: readonly string[]): RemoteCommand<Map<string, Entry>> {
  return {
    ...script('look', lookScript, ['entries']),
    stdin: toRecords(paths),
    timeoutMs: TREE_TIMEOUT_MS,
    parse: ({ stdout }) =>
      new Map(
        records(stdout)
          .map(parseEntry)
          .map((entry) => [entry.path, entry]),
      ),
  };
}

/** The SHA-256 of those of the files that can be read. */
export function hashesAt(paths: readonly string[]): RemoteCommand<Map<string, string>> {
  return {
    ...script('look', lookScript, ['hashes']),
    stdin: toRecords(paths),
    timeoutMs: TREE_TIMEOUT_MS,
    parse: ({ stdout }) => new Map(records(stdout).map((one) => [one.slice(66), one.slice(0, 64)])),
  };
}

/** A folder's entries, whose paths are their names. */
export function namesIn(folder: string): RemoteCommand<Named[]> {
  return {
    ...script('look', lookScript, ['names', folder]),
    parse: (output) => records(fileOutput(output, `list ${folder}`)).map(parseEntry),
  };
}

/** A path, as '', and all that is under it. Links inside aren't followed, and have their own size. */
export function treeAt(path: string): RemoteCommand<Entry[]> {
  return {
    ...script('look', lookScript, ['tree', path]),
    timeoutMs: TREE_TIMEOUT_MS,
    parse: (output) => records(fileOutput(output, `list ${path}`)).map(parseEntry),
  };
}

/** Where paths lead, which need not exist. */
export function realPaths(paths: readonly string[]): RemoteCommand<string[]> {
  return {
    argv: ['xargs', '-0', '-r', 'realpath', '-mz', '--'],
    stdin: toRecords(paths),
    timeoutMs: TREE_TIMEOUT_MS,
    parse: (output) => records(fileOutput(output, 'follow a link')),
  };
}
