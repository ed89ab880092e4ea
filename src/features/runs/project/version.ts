// A version is a project's files as one submit sent them.
import { posix } from 'node:path';

export interface FileItem {
  readonly kind: 'file';
  readonly hash: string;
  readonly size: number;
  /** For the cluster. Absent where the laptop has no modes. */
  readonly mode?: number;
  /** The user's own, where that is another. */
  readonly localMode?: number;
}

export interface LinkItem {
  readonly kind: 'link';
  readonly target: string;
}

export interface FolderItem {
  readonly kind: 'folder';
  readonly mode?: number;
}

export type Item = FileItem | LinkItem | FolderItem;

/** By path. It has each folder that holds an item, and the top one as `.`. */
export type Items = ReadonlyMap<string, Item>;

/** Equal for two items whose content is. */
export function contentOf(item: Item): string {
  if (item.kind === 'file') return item.hash;
  return item.kind === 'link' ? `link:${item.target}` : 'folder';
}

export function parentOf(path: string): string {
  const cut = path.lastIndexOf('/');
  return cut < 0 ? '.' : path.slice(0, cut);
}

/** The folders that lead to a path, from the nearest up to `.`. */
export function* parentsOf(path: string): Generator<string> {
  for (let parent = path; parent !== '.';) yield (parent = parentOf(parent));
}

/** Adds the folders that the items are in, where they are missing. */
export function addParents(items: Map<string, Item>, paths: Iterable<string>): void {
  for (const path of paths) {
    for (const parent of parentsOf(path)) {
      if (items.get(parent)?.kind === 'folder') break;
      items.set(parent, { kind: 'folder' });
    }
  }
}

/** The file that a path leads to, through any links. */
export function fileAt(items: Items, path: string, linksLeft = 40): FileItem | undefined {
  const item = items.get(path);
  if (item?.kind === 'file') return item;
  for (const step of [path, ...parentsOf(path)]) {
    const link = items.get(step);
    if (link?.kind !== 'link' || linksLeft === 0) continue;
    const end = posix.join(posix.dirname(step), link.target, path.slice(step.length));
    return fileAt(items, end, linksLeft - 1);
  }
  return undefined;
}

export interface Difference {
  readonly path: string;
  readonly before?: FileItem | LinkItem;
  readonly after?: FileItem | LinkItem;
}

/** The files and links that differ in content or in their execute bit, by path. */
export function differences(before: Items, after: Items): Difference[] {
  const leaf = (item?: Item): FileItem | LinkItem | undefined =>
    item?.kind === 'folder' ? undefined : item;
  const key = (item?: FileItem | LinkItem): string | undefined =>
    item && `${contentOf(item)} ${String(isExecutable(item))}`;
  return [...new Set([...before.keys(), ...after.keys()])]
    .map((path) => ({ path, before: leaf(before.get(path)), after: leaf(after.get(path)) }))
    .filter((pair) => key(pair.before) !== key(pair.after))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}

function isExecutable(item: Item): boolean {
  return item.kind === 'file' && ((item.mode ?? 0) & 0o100) !== 0;
}
