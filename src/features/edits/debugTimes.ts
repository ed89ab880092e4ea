import { posix } from 'node:path';
import { fingerprint } from '../../base/text';
import type { RemoteCommand } from '../../remote/command';
import type { Range } from '../runs/activity';
import { OWN_FOLDERS } from '../runs/project/paths';

const READ_LINES = 1000;

/** Where debug/job/relay.py notes when its programs ran in a folder, and under which name. */
export function debugTimesOf(project: string, folder: string): { file: string; name: string } {
  return { file: posix.join(project, OWN_FOLDERS, '.debugged'), name: fingerprint(folder) };
}

export function readDebugTimes(project: string, folder: string): RemoteCommand<Range[]> {
  const { file, name } = debugTimesOf(project, folder);
  return {
    argv: ['tail', '-n', String(READ_LINES), '--', file],
    parse: ({ stdout }) =>
      [...stdout.toString().matchAll(/^(\S+) ([\d.]+) ([\d.]+)$/gm)]
        .filter((line) => line[1] === name)
        .map(([, , from, to]) => ({ from: 1000 * Number(from), to: 1000 * Number(to) })),
  };
}
