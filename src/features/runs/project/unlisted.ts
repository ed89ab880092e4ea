import { posix } from 'node:path';
import { eachInSlices } from '../../../base/slices';
import { DEFAULT_EXCLUDE, testFor } from './ignoreRules';
import { follow, type FolderReader, type Listing } from './reader';
import { isNeverListed } from './walk';

const MAX_LINKS = 8;

/** What keeps a folder in git when all its real content is ignored. */
const PLACEHOLDER = /(^|\/)(\.[^/]*|readme[^/]*)$/;

export interface Unlisted {
  readonly path: string;
  readonly isFolder: boolean;
}

/**
 * The ignored files and folders that `paths` name. For a glob in an ignored folder, or a path that
 * is missing from one, it is that folder. Venvs and caches are of no use on a cluster.
 */
export async function findUnlisted(
  reader: FolderReader,
  paths: readonly string[],
  listing: Listing,
  exclude: readonly string[] = [],
): Promise<Unlisted[]> {
  const isUseless = testFor([
    ...DEFAULT_EXCLUDE,
    ...exclude.filter((line) => line.startsWith('!')),
  ]);
  const { taken, links, folders, filled } = await indexOf(listing);
  const found = new Map<string, Unlisted>();

  const isOffered = (path: string, isFolder: boolean): boolean =>
    !isNeverListed(path) &&
    !taken.has(path.toLowerCase()) &&
    !isUseless(isFolder ? `${path}/` : path);
  const offer = (path: string, isFolder: boolean): void =>
    void found.set(path.toLowerCase(), { path, isFolder });

  /** Goes from a folder that exists along `names`, and offers where that ends. */
  async function descend(folder: string, names: readonly string[], hops: number): Promise<void> {
    const [name, ...rest] = names;
    const key = folder.toLowerCase();
    if (name !== undefined && !isGlob(name)) {
      const path = posix.join(folder, name);
      const target = links.get(path.toLowerCase());
      if (target !== undefined) {
        const way = posix.join(folder, target, ...rest).split('/');
        return hops < MAX_LINKS && way[0] !== '..'
          ? descend('.', way.filter(Boolean), hops + 1)
          : undefined;
      }
      if (!isOffered(path, true)) return;
      const { kind } = await follow(reader, path);
      if (kind === 'folder') return descend(path, rest, hops);
      if (kind === 'file' && rest.length === 0) offer(path, false);
      if (kind === 'file') return;
    }
    if (folder !== '.' && !(folders.has(key) && filled.has(key))) {
      if (!folders.has(key) || (await holdsIgnored(folder))) offer(folder, true);
    } else if (name !== undefined && isGlob(name)) {
      const { default: picomatch } = await import('picomatch');
      const matches = picomatch(name);
      const inners: string[] = [];
      await eachInSlices(await reader.list(folder).catch(() => []), ({ name: inner }) => {
        const isListed = taken.has(posix.join(folder, inner).toLowerCase());
        if (!isListed && matches(inner) && !isGlob(inner)) inners.push(inner);
      });
      for (const inner of inners) await descend(folder, [inner, ...rest], hops);
    }
  }

  async function holdsIgnored(folder: string): Promise<boolean> {
    for (const { name, isFolder } of await reader.list(folder).catch(() => [])) {
      const path = `${folder}/${name}`;
      if (!isOffered(path, isFolder) || links.has(path.toLowerCase())) continue;
      if (!folders.has(path.toLowerCase()) || (await holdsIgnored(path))) return true;
    }
    return false;
  }

  for (const path of paths) await descend('.', path.split('/').filter(Boolean), 0);
  const isInAnother = (path: string): boolean =>
    path.includes('/') && (found.has(posix.dirname(path)) || isInAnother(posix.dirname(path)));
  return [...found].filter(([key]) => !isInAnother(key)).map(([, unlisted]) => unlisted);
}

function isGlob(name: string): boolean {
  return /[*?]/.test(name);
}

interface Index {
  /** Listed files, and what is withheld. */
  readonly taken: ReadonlySet<string>;
  readonly links: ReadonlyMap<string, string>;
  /** Those that are not ignored. */
  readonly folders: ReadonlySet<string>;
  /** Folders with more than placeholders in the listing, at any depth. */
  readonly filled: ReadonlySet<string>;
}

/** In lower case, or a file would be found again under another spelling on Windows and macOS. */
async function indexOf(listing: Listing): Promise<Index> {
  const [taken, folders, filled] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const links = new Map<string, string>();
  await eachInSlices(listing.files, ({ path }) => {
    let key = path.toLowerCase();
    taken.add(key);
    if (PLACEHOLDER.test(key)) return;
    while (!filled.has((key = posix.dirname(key)))) filled.add(key);
  });
  for (const { path } of listing.withheld) taken.add(path.toLowerCase());
  for (const { path, target } of listing.links) links.set(path.toLowerCase(), target);
  for (const path of listing.folders.keys()) {
    if (!listing.ignoredFolders?.has(path)) folders.add(path.toLowerCase());
  }
  return { taken, links, folders, filled };
}
