import * as fs from 'node:fs';
import * as path from 'node:path';
import { oneAtATime } from '../../../base/async';
import { systemCode } from '../../../base/errors';
import { mapInSlices } from '../../../base/slices';
import { modeOnDisk, onDisk } from '../../../remote/transfer/disk';
import { concatenate, type UploadFile } from '../../../remote/transfer/items';
import { readLink, realPath, type LinkTarget } from './links';

/** Some file systems keep times to two seconds, so a second edit within them may not show. */
const SETTLED_MS = 2000;

/** Without a change time, an edit can keep all that we know of a file. Up to here we read it. */
const ALWAYS_READ_BYTES = 1024 * 1024;

/** What has a mode that we can't read may be private, and may be a program. */
export const ASSUMED_MODE = 0o700;

export interface LocalFile extends UploadFile {
  /** Differs whenever the content or the mode may have. Without it, only the content can tell. */
  readonly stamp?: string;
  /** By the project's repository, or by a submodule of it. */
  readonly isTracked?: boolean;
  /** It has a mode that the reader can't tell, so `mode` is `ASSUMED_MODE`. */
  readonly isModeAssumed?: boolean;
  /** Where this very content is on this computer's disk. */
  readonly fsPath?: string;
}

export interface Entry {
  readonly name: string;
  /** Not so for a link to one, which may lead to a data set or in a circle. */
  readonly isFolder: boolean;
}

/** What is at a path. Sockets, pipes and devices count as nothing. */
export type Found =
  | { readonly kind: 'file'; readonly file: LocalFile }
  | { readonly kind: 'folder'; readonly mode?: number }
  | { readonly kind: 'link' | 'unreadable' | 'nothing' };

/** A folder that need not be on this computer's disk. Paths start at it, and may lead out of it. */
export interface FolderReader {
  /** Its own path on this computer's disk, if it has one and git may be run there. */
  readonly diskPath?: string;
  /** Whether each call is a round trip. */
  readonly isRemote?: boolean;
  list(folder: string): Promise<Entry[]>;
  /** Undefined if nothing is there, or something other than a file. It follows links. */
  find(file: string): Promise<LocalFile | undefined>;
  look(paths: readonly string[], options?: { followsLinks?: boolean }): Promise<Found[]>;
  /** Where a link leads, and whether that is in the folder `root`. The editor can't tell. */
  readLink?(link: string, root: string): Promise<LinkTarget | undefined>;
}

/** All that it takes to read a few files by name. */
export type FileFinder = Pick<FolderReader, 'find' | 'diskPath'>;

/** Its calls are synchronous and in slices, which is several times faster than a promise for each. */
export function diskReader(diskPath: string): FolderReader {
  const top = path.join(path.resolve(diskPath), path.sep);
  const inTurn = oneAtATime();

  function at(file: string): string {
    // As for git, the folder above is the real one, if this one was opened through a link.
    if (file.startsWith('../')) return path.resolve(realPath(top), file);
    // Resolving takes as long as asking the disk, and only Windows needs it.
    return path.sep === '/' && !file.startsWith('/') ? top + file : path.resolve(top, file);
  }

  return {
    diskPath,
    // In turn, or a wide tree would have all its folders open at once.
    list: (folder) => inTurn(() => mapInSlices(entriesOf(at(folder)), (entry) => entry)),
    find(file) {
      const found = lookAt(at(file), file, fs.statSync);
      return Promise.resolve(found.kind === 'file' ? found.file : undefined);
    },
    look(paths, { followsLinks } = {}) {
      const ask = followsLinks ? fs.statSync : fs.lstatSync;
      return mapInSlices(paths, (file) => lookAt(at(file), file, ask));
    },
    readLink: (link, root) => Promise.resolve(readLink(at(link), at(root))),
  };
}

function* entriesOf(place: string): Generator<Entry> {
  const folder = fs.opendirSync(place, { bufferSize: 256 });
  try {
    for (let entry; (entry = folder.readSync());) {
      const { name } = entry;
      // Windows lists a folder that OneDrive keeps as a link.
      const isFolder = entry.isSymbolicLink()
        ? lookAt(path.join(place, name), name, fs.lstatSync).kind === 'folder'
        : entry.isDirectory();
      yield { name, isFolder };
    }
  } finally {
    folder.closeSync();
  }
}

function lookAt(place: string, file: string, ask: (place: string) => fs.Stats): Found {
  let stat;
  try {
    stat = ask(place);
  } catch (error) {
    // A name that is not UTF-8 is listed with a stand-in character, under which it is not found.
    const isMissing = /^(ENOENT|ENOTDIR|ELOOP)$/.test(String(systemCode(error)));
    return { kind: isMissing && !file.includes('\ufffd') ? 'nothing' : 'unreadable' };
  }
  if (stat.isDirectory()) return { kind: 'folder', mode: modeOnDisk(stat) };
  if (!stat.isFile()) return { kind: stat.isSymbolicLink() ? 'link' : 'nothing' };
  const { size, mtimeMs } = stat;
  return {
    kind: 'file',
    file: {
      path: file,
      fsPath: place,
      size,
      read: (start, scratch) => onDisk(place, size).read(start, scratch),
      modifiedMs: mtimeMs,
      mode: modeOnDisk(stat),
      stamp: stampOf(stat),
      isTracked: false,
    },
  };
}

/** A time of 0 is one that the file system does not tell. */
export function stampOf(
  { size, mtimeMs, ctimeMs, ino }: Pick<fs.Stats, 'size' | 'mtimeMs' | 'ctimeMs' | 'ino'>,
  now = Date.now(),
): string | undefined {
  if (ctimeMs === 0 && (mtimeMs === 0 || size <= ALWAYS_READ_BYTES)) return undefined;
  if (now - ctimeMs < SETTLED_MS || Math.abs(now - mtimeMs) < SETTLED_MS) return undefined;
  return `${size} ${mtimeMs} ${ctimeMs} ${ino}`;
}

/** What is at the end of any links. */
export async function follow(reader: FolderReader, file: string): Promise<Found> {
  const [found] = await reader.look([file], { followsLinks: true });
  return found ?? { kind: 'nothing' };
}

export async function readText(reader: FileFinder, file: string): Promise<string | undefined> {
  const found = await reader.find(file);
  return found && (await concatenate(found.read(0))).toString();
}

export interface Link {
  readonly path: string;
  /** From the link's folder, with forward slashes. It stays inside the project. */
  readonly target: string;
  readonly isTracked?: boolean;
}

export interface Withheld {
  readonly path: string;
  readonly reason: 'secret' | 'outside';
  readonly target?: string;
}

export interface Listing {
  /** Sorted by path. */
  readonly files: readonly LocalFile[];
  readonly links: readonly Link[];
  /** The mode of each folder, by its path with no slash at the end. The top is `.`. */
  readonly folders: ReadonlyMap<string, number | undefined>;
  /** Those of `folders` that are ignored, and listed only for what git tracks in them. */
  readonly ignoredFolders?: ReadonlySet<string>;
  /** What is not sent unless the user says so. */
  readonly withheld: readonly Withheld[];
  /** A folder's path ends with a slash, but the top is `.`. */
  readonly unreadable: readonly string[];
}
