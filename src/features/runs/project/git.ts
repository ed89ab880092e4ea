import { join, posix } from 'node:path';
import { pathToFileURL } from 'node:url';
import { runProgram, type ProgramResult } from '../../../base/programs';
import { mapInSlices } from '../../../base/slices';
import { findProgram } from '../../../remote/sshProgram';
import { realPath } from './links';
import { readText, type FileFinder, type FolderReader, type Listing } from './reader';

const LIMITS = { timeoutMs: 3000, maxBytes: 256 * 1024 * 1024 };

/** A monitor is a program that the repository names. The others would let git overlook an edit. */
const SETTINGS = ['core.fsmonitor=', 'core.trustctime=true', 'core.checkStat=default'];

/** The checkout that a folder is in. Its paths start at that folder. */
export interface Checkout {
  /** The names of the folders that lead from the checkout's top down to that folder. */
  readonly descent: readonly string[];
  readonly gitFolder: string;
  /** What all worktrees of the repository share. */
  readonly commonFolder: string;
}

export interface Revision {
  readonly commit?: string;
  readonly isDirty?: boolean;
}

/** It reads git's files, as a folder may be where we can run no program. */
export async function findCheckout(
  reader: FileFinder,
  folderUri: string,
): Promise<Checkout | undefined> {
  const { diskPath } = reader;
  const { pathname } =
    diskPath === undefined ? new URL(folderUri) : pathToFileURL(realPath(diskPath));
  const names = pathname.split('/').filter(Boolean).map(decodeURIComponent);
  for (let depth = 0; depth <= names.length; depth++) {
    const checkout = await checkoutAt(reader, '../'.repeat(depth));
    if (checkout) return { ...checkout, descent: names.slice(names.length - depth) };
  }
  return undefined;
}

/** The checkout whose top is `top`, which is empty or ends with a slash. */
export async function checkoutAt(reader: FileFinder, top: string): Promise<Checkout | undefined> {
  // In a worktree or a submodule, .git is a file that names the folder.
  const pointer = /^gitdir: (.*)/.exec((await readText(reader, `${top}.git`)) ?? '')?.[1];
  const gitFolder = resolve(top, pointer ?? '.git');
  if (!(await reader.find(`${gitFolder}/HEAD`))) return undefined;
  const common = await readText(reader, `${gitFolder}/commondir`);
  return { descent: [], gitFolder, commonFolder: resolve(gitFolder, common?.trim() ?? '.') };
}

export function resolve(from: string, to: string): string {
  if (/^([/\\]|[a-z]:)/i.test(to)) return to;
  // A network share's path starts with two slashes, which joining makes one.
  return (from.startsWith('//') ? '/' : '') + posix.join(from, to);
}

/** Undefined where git can't or may not be run. */
export async function runGit(
  { diskPath }: FileFinder,
  folder: string,
  args: readonly string[],
  signal?: AbortSignal,
): Promise<ProgramResult | undefined> {
  const git = diskPath === undefined ? undefined : await findProgram('git');
  if (diskPath === undefined || git === undefined) return undefined;
  const settings = SETTINGS.flatMap((setting) => ['-c', setting]);
  const start = ['--no-optional-locks', ...settings, '-C', join(diskPath, folder)];
  return runProgram(git, [...start, ...args], { ...LIMITS, signal });
}

type Sent = Pick<Listing, 'files' | 'links'>;

/**
 * Empty outside a checkout, and before its first commit. Untracked files make it dirty: those in
 * `sent`, or without that, all that git doesn't ignore. With no `isDirty`, we can't tell.
 */
export async function readRevision(
  reader: FolderReader,
  folderUri: string,
  sent?: Sent | Promise<Sent>,
): Promise<Revision> {
  const checkout = await findCheckout(reader, folderUri);
  if (!checkout) return {};
  const untracked = `--untracked-files=${sent ? 'no' : 'normal'}`;
  const [status, mayHideEdits, listing] = await Promise.all([
    runGit(reader, '', [
      'status',
      '--porcelain=v2',
      '--branch',
      '--ignore-submodules=none',
      untracked,
      '.',
    ]),
    hasUnwatchedFiles(reader),
    sent,
  ]);
  const report = status?.stdout ?? '';
  const commit =
    /^# branch\.oid ([\da-f]+)$/m.exec(report)?.[1] ?? (await readHead(reader, checkout));
  if (commit === undefined) return {};
  const addsFiles =
    listing &&
    [listing.files, listing.links].some((all) => all.some(({ isTracked }) => !isTracked));
  if (addsFiles === true || /^[12u?] /m.test(report)) return { commit, isDirty: true };
  return status?.succeeded && !mayHideEdits ? { commit, isDirty: false } : { commit };
}

/** Git's status passes over a file that is marked assume-unchanged or skip-worktree. */
async function hasUnwatchedFiles(reader: FolderReader): Promise<boolean> {
  const answer = await runGit(reader, '', ['ls-files', '-v', '-z']);
  if (!answer?.succeeded) return true;
  const marked = `\0${answer.stdout}`.matchAll(/\0[a-zS] ([^\0]+)/g);
  const found = await reader.look(await mapInSlices(marked, ([, path = '']) => path));
  // Those that a sparse checkout leaves out are marked too.
  return found.some(({ kind }) => kind !== 'nothing');
}

async function readHead(reader: FolderReader, checkout: Checkout): Promise<string | undefined> {
  const { gitFolder, commonFolder } = checkout;
  const head = (await readText(reader, `${gitFolder}/HEAD`)) ?? '';
  const branch = /^ref: (\S+)/.exec(head)?.[1];
  const line =
    branch === undefined
      ? head
      : ((await readText(reader, `${commonFolder}/${branch}`)) ??
        (await readText(reader, `${commonFolder}/packed-refs`))
          ?.split('\n')
          .find((packed) => packed.endsWith(` ${branch}`)));
  return /^[\da-f]{40,64}/.exec(line ?? '')?.[0];
}
