// The commands that look at, and change, a project's folder on the cluster.
import { totalSize } from '../../base/units';
import { script, stdoutOf, type RemoteCommand, type Request } from '../../ssh/command';
import type { Need } from '../../storage/room';
import { HASH_LENGTH } from './content';
import freezeScript from './freeze.sh';
import { FROZEN_COPIES } from './paths';
import projectScript from './project.sh';
import type { LocalFile } from './reader';

/** Reading or copying gigabytes takes a while, and the user can cancel. */
const TIMEOUT_MS = 30 * 60_000;

/** Larger files share their storage with the project's. An upload replaces, so they stay as they are. */
const MAX_COPIED_BYTES = 32 * 1024 * 1024;

function withItems(request: Request, items: readonly string[]): Request {
  const stdin = Buffer.from(items.map((item) => `${item}\0`).join(''));
  return { ...request, stdin, timeoutMs: TIMEOUT_MS };
}

/** A leading "./" keeps a file named "-" from standing for the input. */
function onFiles(verb: string, folder: string, paths: readonly string[]): Request {
  const items = paths.map((path) => `./${path}`);
  return withItems(script('project', projectScript, [verb, folder]), items);
}

/** By path, for the files that exist. */
export function readStamps(
  folder: string,
  paths: readonly string[],
): RemoteCommand<Map<string, string>> {
  return {
    ...onFiles('stamps', folder, paths),
    parse(output) {
      const text = stdoutOf(output, {
        summary: `Can't look into ${folder} on the cluster.`,
        nextStep: 'Check that it is a folder of yours, or run "HPC: Set Project Folder".',
      });
      const found = [...text.matchAll(/(\S+) \.\/([^\0]+)\0/g)];
      return new Map(found.map(([, stamp = '', path = '']) => [path, stamp]));
    },
  };
}

/** By path, for the files that can be read. */
export function readHashes(
  folder: string,
  paths: readonly string[],
): RemoteCommand<Map<string, string>> {
  const unescape = (name: string): string =>
    name.replace(/\\(.)/g, (_, letter: string) => ({ n: '\n', r: '\r' })[letter] ?? letter);
  return {
    ...onFiles('hashes', folder, paths),
    parse({ stdout }) {
      const found = [...stdout.toString().matchAll(/([\da-f]{64}) .\.\/([^\n]+)\n/g)];
      return new Map(
        found.map(([, hash = '', name = '']) => [unescape(name), hash.slice(0, HASH_LENGTH)]),
      );
    },
  };
}

export function removeFiles(folder: string, paths: readonly string[]): RemoteCommand<void> {
  return {
    ...onFiles('remove', folder, paths),
    parse(output) {
      stdoutOf(output, {
        summary: `Can't delete files in ${folder} on the cluster.`,
        nextStep: 'Check their permissions, or keep them.',
      });
    },
  };
}

export function roomToFreeze(files: readonly Pick<LocalFile, 'size'>[]): Need {
  const copied = files.filter(({ size }) => size <= MAX_COPIED_BYTES);
  return { bytes: totalSize(copied), files: copied.length };
}

export function freeze(
  project: string,
  copy: string,
  files: readonly Pick<LocalFile, 'path' | 'size'>[],
  leftOut: readonly string[],
): RemoteCommand<void> {
  const items = [
    ...files.map(({ path, size }) => (size > MAX_COPIED_BYTES ? 'h' : 'c') + path),
    ...[FROZEN_COPIES, ...leftOut].map((path) => `x${path}`),
  ];
  return {
    ...withItems(script('freeze', freezeScript, [project, copy]), items),
    parse(output) {
      stdoutOf(output, {
        summary: `Can't make a frozen copy of ${project}.`,
        nextStep:
          'Check that your quota has room. "HPC: What Is Using My Space?" lists older copies.',
      });
    },
  };
}
