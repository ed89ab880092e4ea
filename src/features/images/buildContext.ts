import { posix } from 'node:path';
import { distinctBy } from '../../base/lists';
import type { Skipped, UploadFile } from '../../remote/transfer/items';

/** The files that a build is sent, by their paths from a common root. */
export interface BuildContext {
  readonly files: readonly UploadFile[];
  readonly emptyFolders: readonly string[];
  readonly skipped: readonly Skipped[];
}

/** A folder in the editor's world, which need not be on this computer's disk. */
export interface SourceTree {
  /** None if there is no such folder. */
  namesIn(folder: string): Promise<string[]>;
  /** A file, or all that is under a folder. Undefined if there is neither. */
  contentsOf(path: string): Promise<BuildContext | undefined>;
}

export function joinContexts(contexts: readonly Partial<BuildContext>[]): BuildContext {
  const files = contexts.flatMap((context) => context.files ?? []);
  return {
    files: distinctBy(files, ({ path }) => path),
    emptyFolders: contexts.flatMap((context) => context.emptyFolders ?? []),
    skipped: contexts.flatMap((context) => context.skipped ?? []),
  };
}

/** All that a path with shell wildcards matches. Undefined if that is nothing. */
export async function gather(tree: SourceTree, pattern: string): Promise<BuildContext | undefined> {
  const found = await Promise.all(
    (await expand(tree, pattern)).map((path) => tree.contentsOf(path)),
  );
  return found.some(Boolean) ? joinContexts(found.flatMap((each) => each ?? [])) : undefined;
}

/** Whether it matches anything, which takes no walk through what it matches. */
export async function hasMatch(tree: SourceTree, pattern: string): Promise<boolean> {
  const exists = async (path: string): Promise<boolean> =>
    path === '.' || (await tree.namesIn(posix.dirname(path))).includes(posix.basename(path));
  return (await Promise.all((await expand(tree, pattern)).map(exists))).includes(true);
}

async function expand(tree: SourceTree, pattern: string): Promise<string[]> {
  const { default: picomatch } = await import('picomatch');
  let paths = ['.'];
  for (const part of posix.normalize(pattern).split('/').filter(Boolean)) {
    const matching = async (folder: string): Promise<string[]> => {
      const names = /[*?[]/.test(part)
        ? (await tree.namesIn(folder)).filter((name) =>
            picomatch.isMatch(name, part, { dot: true }),
          )
        : [part];
      return names.map((name) => posix.join(folder, name));
    };
    paths = (await Promise.all(paths.map(matching))).flat();
  }
  return paths;
}

export function leavesRoot(path: string): boolean {
  return /^\.\.(\/|$)/.test(posix.normalize(path));
}
