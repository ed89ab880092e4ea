import { HpcError } from '../../../base/errors';
import { eachInSlices } from '../../../base/slices';
import { runGit, type Checkout } from './git';
import { readIndex, type IndexEntry } from './gitIndex';
import type { FolderReader } from './reader';

export const EXECUTABLE = 0o100755;
export const SUBMODULE = 0o160000;

/** What git tracks in a folder, by `keyOf` each name. */
export type Tracked = Map<string, TrackedEntry>;

export interface TrackedEntry {
  readonly name: string;
  /** Git's mode for a file, a link or a submodule. */
  readonly mode?: number;
  /** What a folder holds. */
  inner?: Tracked;
}

/** The disks of Windows and macOS may spell a name otherwise than git does. */
export function keyOf(reader: FolderReader, name: string): string {
  const isExact = process.platform === 'linux' || reader.diskPath === undefined;
  return isExact ? name : name.normalize().toLowerCase();
}

/** `folder` is empty or ends with a slash, and is where the checkout's `descent` leads. */
export async function readTracked(
  reader: FolderReader,
  folder: string,
  checkout: Checkout,
  signal?: AbortSignal,
): Promise<Tracked> {
  const top: Tracked = new Map();
  const folders = new Map([['', top]]);

  function folderAt(path: string): Tracked {
    let inner = folders.get(path);
    if (!inner) folders.set(path, (inner = add(path).inner ??= new Map<string, TrackedEntry>()));
    return inner;
  }

  function add(path: string, mode?: number): TrackedEntry {
    const slash = path.lastIndexOf('/');
    const siblings = folderAt(path.slice(0, Math.max(slash, 0)));
    const name = path.slice(slash + 1);
    const key = keyOf(reader, name);
    const entry = siblings.get(key) ?? { name, mode };
    siblings.set(key, entry);
    return entry;
  }

  const answer = await runGit(reader, folder, ['ls-files', '--stage', '-z'], signal);
  signal?.throwIfAborted();
  // Git also refuses a repository that another user owns, as on a shared drive.
  const entries = answer?.succeeded ? parse(answer.stdout) : await fromIndex(reader, checkout);
  await eachInSlices(entries, ({ path, mode }) => add(path, mode));
  return top;
}

function* parse(text: string): Generator<IndexEntry> {
  for (let at = 0, end; (end = text.indexOf('\0', at)) >= 0; at = end + 1) {
    const path = text.slice(text.indexOf('\t', at) + 1, end);
    yield { path, mode: parseInt(text.slice(at, at + 6), 8) };
  }
}

async function fromIndex(reader: FolderReader, checkout: Checkout): Promise<Iterable<IndexEntry>> {
  const entries = await readIndex(reader, checkout).catch((cause: unknown) => {
    const index = `${checkout.gitFolder}/index`;
    throw new HpcError('bad-input', `Can't tell which files git tracks: ${index} is unreadable.`, {
      nextStep: 'Run "git status" in the project, correct what it reports, and try again.',
      cause,
    });
  });
  const base = keyOf(reader, checkout.descent.map((name) => `${name}/`).join(''));
  if (!base) return entries;
  const inside: IndexEntry[] = [];
  await eachInSlices(entries, ({ path, mode }) => {
    if (!keyOf(reader, path).startsWith(base)) return;
    inside.push({ path: path.split('/').slice(checkout.descent.length).join('/'), mode });
  });
  return inside;
}
