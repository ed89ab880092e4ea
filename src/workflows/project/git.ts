import { posix } from 'node:path';
import { runProgram } from '../../base/programs';
import { findProgram } from '../../ssh/sshProgram';
import { readText, type FolderReader } from './reader';

const STATUS_TIMEOUT_MS = 3000;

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
  reader: FolderReader,
  folderUri: string,
): Promise<Checkout | undefined> {
  const names = new URL(folderUri).pathname.split('/').filter(Boolean).map(decodeURIComponent);
  for (let depth = 0; depth <= names.length; depth++) {
    const top = '../'.repeat(depth);
    // In a worktree or a submodule, .git is a file that names the folder.
    const pointer = /^gitdir: (.*)/.exec((await readText(reader, `${top}.git`)) ?? '')?.[1];
    const gitFolder = resolve(top, pointer ?? '.git');
    if (!(await reader.find(`${gitFolder}/HEAD`))) continue;
    const common = await readText(reader, `${gitFolder}/commondir`);
    const commonFolder = resolve(gitFolder, common?.trim() ?? '.');
    return { descent: names.slice(names.length - depth), gitFolder, commonFolder };
  }
  return undefined;
}

function resolve(from: string, to: string): string {
  if (/^(\/|[a-z]:)/i.test(to)) return to;
  // A network share's path starts with two slashes, which joining makes one.
  return (from.startsWith('//') ? '/' : '') + posix.join(from, to);
}

/** Empty outside a checkout, and before its first commit. */
export async function readRevision(reader: FolderReader, folderUri: string): Promise<Revision> {
  const checkout = await findCheckout(reader, folderUri);
  if (!checkout) return {};
  const revision = reader.diskPath === undefined ? undefined : await askGit(reader.diskPath);
  return revision ?? { commit: await readHead(reader, checkout) };
}

async function askGit(folder: string): Promise<Revision | undefined> {
  const git = await findProgram('git');
  if (git === undefined) return undefined;
  const status = ['status', '--porcelain=v2', '--branch', '--untracked-files=no'];
  const { stdout } = await runProgram(git, ['--no-optional-locks', '-C', folder, ...status], {
    timeoutMs: STATUS_TIMEOUT_MS,
  });
  const commit = /^# branch\.oid ([\da-f]+)$/m.exec(stdout)?.[1];
  return commit === undefined ? undefined : { commit, isDirty: /^[12u] /m.test(stdout) };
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
