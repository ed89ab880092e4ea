// The commands that look at, and change, a project's files on the cluster.
import { HpcError } from '../../../base/errors';
import { eachInSlices } from '../../../base/slices';
import { totalSize } from '../../../base/units';
import {
  forEffect,
  script,
  stdoutOf,
  type Failure,
  type RemoteCommand,
  type Request,
} from '../../../remote/command';
import { records, toRecords } from '../../../remote/rawText';
import { HASH_LENGTH } from './content';
import { OWN_FOLDERS } from './paths';
import projectScript from './project.sh';

/** Reading or copying gigabytes takes a while, and the user can cancel. */
export const SLOW_TIMEOUT_MS = 30 * 60_000;

/** Whether copying these is too quick to need a way to cancel it. */
export function isBrief(files: readonly { readonly size: number }[]): boolean {
  return files.length <= 500 && totalSize(files) <= 32 * 1024 * 1024;
}

/** What is at a path on the cluster. */
export interface Found {
  /** That of its target, for a link. */
  readonly type: 'file' | 'folder' | 'other';
  readonly mode: number;
  readonly size: number;
  /** Differs whenever its content or mode may have. */
  readonly stamp: string;
  /** When it last changed in any way, in whole seconds by the file system's clock. */
  readonly changeSeconds: number;
  /** Set for a link. */
  readonly target?: string;
}

export function withRecords(request: Request, items: readonly string[]): Request {
  return { ...request, stdin: toRecords(items), timeoutMs: SLOW_TIMEOUT_MS };
}

/** A leading "./" keeps a file's name from standing for an option, or for the input. */
function onFiles(args: readonly string[], paths: readonly string[]): Request {
  const items = paths.map((path) => `./${path}`);
  return withRecords(script('project', projectScript, args), items);
}

/** Adds those that exist to `found`, by path. */
export function readStamps(
  folder: string,
  paths: readonly string[],
  found = new Map<string, Found>(),
): RemoteCommand<Promise<Map<string, Found>>> {
  return {
    ...onFiles(['stamps', folder], paths),
    encoding: 'zip',
    parse: (output) => parseStamps(stdoutOf(output, cantLookInto(folder)), found),
  };
}

function cantLookInto(folder: string): Failure {
  return {
    summary: `Can't look into ${folder} on the cluster.`,
    nextStep: 'Check that it is a folder of yours, or choose another.',
    action: 'setProjectFolder',
  };
}

/** Fails if one of them is there with another stamp, unless it has the `hash` that it is to get. */
export function checkUnchanged(
  folder: string,
  files: readonly { readonly path: string; readonly stamp?: string; readonly hash?: string }[],
): RemoteCommand<void> {
  const items = files.map(({ path, stamp = '-', hash = '-' }) => `${stamp} ${hash} ./${path}`);
  return {
    ...withRecords(script('project', projectScript, ['unchanged', folder]), items),
    parse(output) {
      const changed = output.stdout.toString();
      if (!changed) return void stdoutOf(output, cantLookInto(folder));
      throw new HpcError('file-changed', `${changed} has just changed on the cluster.`, {
        nextStep: 'Nothing was sent. Try again.',
      });
    },
  };
}

async function parseStamps(text: string, found: Map<string, Found>): Promise<Map<string, Found>> {
  const pattern = /(\S)(\S) (\d+) (\S+) \.\/([^\0]+)\0([^\0]*)\0/g;
  await eachInSlices(text.matchAll(pattern), (match) => {
    const [, own, type, mode = '', stamp = '', path = '', target] = match;
    found.set(path, {
      type: type === 'f' ? 'file' : type === 'd' ? 'folder' : 'other',
      mode: parseInt(mode, 8),
      size: parseInt(stamp),
      stamp,
      changeSeconds: parseInt(stamp.slice(stamp.lastIndexOf(':') + 1)),
      target: own === 'l' ? target : undefined,
    });
  });
  return found;
}

/** By path, for the files that can be read. */
export function readHashes(
  folder: string,
  paths: readonly string[],
): RemoteCommand<Map<string, string>> {
  const unescape = (name: string): string =>
    name.replace(/\\(.)/g, (_, letter: string) => ({ n: '\n', r: '\r' })[letter] ?? letter);
  return {
    ...onFiles(['hashes', folder], paths),
    parse({ stdout }) {
      const found = [...stdout.toString().matchAll(/([\da-f]{64}) .\.\/([^\n]+)\n/g)];
      return new Map(
        found.map(([, hash = '', name = '']) => [unescape(name), hash.slice(0, HASH_LENGTH)]),
      );
    },
  };
}

/** The first so many files under each of some folders. */
export function readContents(
  folder: string,
  folders: readonly string[],
  count: number,
): RemoteCommand<string[]> {
  return {
    ...onFiles(['contents', folder, String(count)], folders),
    parse: ({ stdout }) => records(stdout).map((path) => path.slice('./'.length)),
  };
}

/** The kinds of change that `arrange` makes. Each can be made twice. */
export const Step = {
  remove: (path: string) => `r ./${path}`,
  removeIfEmpty: (folder: string) => `e ./${folder}`,
  moveAside: (path: string, suffix: string) => `a${suffix} ./${path}`,
  makeFolder: (folder: string, mode: number | undefined) => `d${maskFor(mode)} ./${folder}`,
  setMode: (path: string, mode: number) => `m${mode.toString(8)} ./${path}`,
  link: (path: string, target: string) => `l ./${path}//${target}`,
  forgetCompiled: (path: string) => `p ./${path.replace(/\.py$/, '')}`,
  /** These take from the source. A folder gets its mode, group and access list alone. */
  copyFolder: (folder: string) => `f ./${folder}`,
  copy: (path: string) => `c ./${path}`,
  copyIfAbsent: (path: string) => `k ./${path}`,
  /** For a link of the source's: a link to a new folder on the same disk. */
  makeElsewhere: (folder: string) => `w ./${folder}`,
  linkToSource: (path: string) => `i ./${path}`,
  /** Tells the jobs in own folders that this is code, and no new input. */
  noteSent: (path: string) => `n ./${path}`,
};

/** Creates the folder if need be, with no more than `mode` allows. */
export function arrange(
  folder: string,
  steps: readonly string[],
  { mode, source = '' }: { readonly mode?: number; readonly source?: string } = {},
): RemoteCommand<void> {
  const args = ['arrange', folder, OWN_FOLDERS, maskFor(mode), source];
  return forEffect(withRecords(script('project', projectScript, args), steps), {
    summary: `Can't change the files in ${folder} on the cluster.`,
    nextStep: 'Check that they are yours, and that your quota has room.',
  });
}

/** The user always keeps their own rights, or we could not fill the folder. */
function maskFor(mode = 0o777): string {
  return (~mode & 0o077).toString(8);
}
