import * as fs from 'node:fs/promises';
import * as path from 'node:path';
import { sleep } from './async';
import { newDraftOf } from './drafts';
import { systemCode } from './errors';

/** Only a missing file counts as absent: any other failure must not pass for an empty file. */
export async function ifExists<T>(access: Promise<T>): Promise<T | undefined> {
  try {
    return await access;
  } catch (error) {
    if (systemCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** The file that a write to `file` lands in, also when a link's target doesn't exist yet. */
export async function followLinks(file: string): Promise<string> {
  const real = await ifExists(fs.realpath(file));
  if (real !== undefined) return real;
  // Another window may have written a plain file there just now.
  if (!(await ifExists(fs.lstat(file)))?.isSymbolicLink()) return file;
  const target = await fs.readlink(file);
  return followLinks(path.resolve(await fs.realpath(path.dirname(file)), target));
}

/** Windows refuses to make a drive's top folder, though it exists. */
export async function makeFolder(folder: string, mode?: number, paths = path): Promise<void> {
  if (paths.parse(folder).root !== folder) await fs.mkdir(folder, { recursive: true, mode });
}

export function makePrivateFolder(folder: string): Promise<void> {
  return makeFolder(folder, 0o700);
}

export interface WriteOptions {
  /** Sees the draft first, and stops the write by throwing. */
  readonly check?: (draft: string) => Promise<unknown>;
  /** Writes over the file, to keep what a rename would lose: hard links and an access list. */
  readonly inPlace?: boolean;
}

/** Replaces a file whole or not at all, keeping its mode, its group and any symlink to it. */
export async function writeAtomically(
  file: string,
  content: string | Uint8Array,
  { check, inPlace }: WriteOptions = {},
): Promise<void> {
  const target = await followLinks(file);
  const folder = path.dirname(target);
  await makePrivateFolder(folder);
  const old = await ifExists(fs.stat(target));
  const draft = newDraftOf(target);
  try {
    await fs.writeFile(draft, content, { flag: 'wx', mode: 0o600, flush: true });
    if (!inPlace) await fs.chmod(draft, old ? await joinGroup(draft, old) : 0o600);
    await check?.(draft);
    await (inPlace ? overwrite(target, Buffer.from(content)) : renameWithRetries(draft, target));
  } finally {
    await withRetries(() => fs.rm(draft, { force: true }));
  }
}

/** Gives a file a group, and returns the mode that is due: one group's rights must not pass to another. */
export async function joinGroup(
  file: string,
  { mode, gid }: { readonly mode: number; readonly gid: number },
): Promise<number> {
  if ((await fs.stat(file)).gid === gid) return mode;
  return fs.chown(file, -1, gid).then(
    () => mode,
    () => mode & ~0o070,
  );
}

/** Never there without its mode, since another window may be about to run it. */
export async function writeProgram(file: string, text: string): Promise<void> {
  const makeRunnable = (name: string): Promise<void> => fs.chmod(name, 0o700);
  if ((await ifExists(fs.readFile(file, 'utf8'))) === text) await makeRunnable(file);
  else await writeAtomically(file, text, { check: makeRunnable });
}

/** The file grows first, with blank lines, so that a full disk stops us before any byte is lost. */
async function overwrite(file: string, content: Buffer): Promise<void> {
  const growth = content.length - (await fs.stat(file)).size;
  if (growth > 0) await fs.appendFile(file, '\n'.repeat(growth));
  // Were we killed before the file is cut, the end of an old line could be left to break it.
  const padding = Buffer.alloc(Math.max(0, -growth), '\n');
  await fs.writeFile(file, Buffer.concat([content, padding]), { flag: 'r+', flush: true });
  await fs.truncate(file, content.length);
}

export function renameWithRetries(from: string, to: string): Promise<void> {
  return withRetries(() => fs.rename(from, to));
}

/** On Windows, a file that a virus scanner or another window has open is out of reach for a moment. */
export async function withRetries<T>(
  access: () => Promise<T>,
  platform = process.platform,
): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await access();
    } catch (error) {
      const isBusy = ['EPERM', 'EACCES', 'EBUSY'].includes(String(systemCode(error)));
      if (platform !== 'win32' || !isBusy || attempt === 10) throw error;
      await sleep(attempt * 20);
    }
  }
}
