// Who may use what a download puts on this computer. Windows has no modes.
import { createReadStream, createWriteStream } from 'node:fs';
import * as fs from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { dependsOnAccessList, restrictToOwner } from '../../base/accessLists';
import { newDraftOf } from '../../base/drafts';
import { ifExists, joinGroup, makeFolder, renameWithRetries, withRetries } from '../../base/files';
import { replacedMode } from './items';

export const PRIVATE = 0o600;
const OWNER_WRITES = 0o200;

const hasModes = (): boolean => process.platform !== 'win32';

/** Who may use a file. */
export interface Access {
  readonly mode: number;
  readonly gid: number;
  /** Whether mode and group don't tell all. */
  readonly hasList: boolean;
}

/** That of the file that a download would replace. */
export async function accessOf(fsPath: string): Promise<Access | undefined> {
  const stat = await ifExists(fs.stat(fsPath));
  if (!stat?.isFile()) return undefined;
  return { mode: stat.mode, gid: stat.gid, hasList: await dependsOnAccessList(fsPath) };
}

/** On Windows a draft has its folder's list, which may be wider than that of the file that it replaces. */
export async function hideDraft(draft: string, old: Access | undefined): Promise<void> {
  if (hasModes() || !old?.hasList) return;
  await fs.appendFile(draft, '');
  await restrictToOwner(draft);
}

/** What to create a file with. The umask, or its folder's default ACL, narrows it. */
export function creationMode(source: number): number {
  return hasModes() ? (source & 0o777) | 0o400 : PRIVATE;
}

/** Puts a private draft in the place of a file, for nobody who could not use that one. */
export async function takeOver(
  draft: string,
  fsPath: string,
  old: Access,
  source: number,
): Promise<void> {
  const mode = hasModes() ? replacedMode(old.mode, source) : old.mode & 0o777;
  if (old.hasList) {
    // Only the file itself has its list. A file with other names is left to them, and ours is private.
    const here = await fs.lstat(fsPath);
    if (here.isFile() && here.nlink === 1) return writeInto(fsPath, draft, mode);
  }
  if (hasModes())
    await setMode(draft, old.hasList ? mode & 0o700 : await joinGroup(draft, { ...old, mode }));
  await renameWithRetries(draft, fsPath);
}

/** The file grows first, so that a full disk stops us before any byte is lost. */
async function writeInto(fsPath: string, draft: string, mode: number): Promise<void> {
  const [old, { size, atime, mtime }] = await Promise.all([fs.stat(fsPath), fs.stat(draft)]);
  const copy = (start: number, end: number): Promise<void> =>
    withRetries(async () => {
      if (start >= end) return;
      await pipeline(
        createReadStream(draft, { start, end: end - 1 }),
        createWriteStream(fsPath, { flags: 'r+', start, flush: true }),
      );
    });
  if ((old.mode & 0o777) !== (mode | OWNER_WRITES)) await fs.chmod(fsPath, mode | OWNER_WRITES);
  try {
    await copy(old.size, size).catch(async (error: unknown) => {
      await fs.truncate(fsPath, old.size);
      throw error;
    });
    await copy(0, Math.min(old.size, size));
    await fs.truncate(fsPath, size);
    // Only its owner may set a file's time.
    await fs.utimes(fsPath, atime, mtime).catch(() => undefined);
  } finally {
    if (!(mode & OWNER_WRITES)) await setMode(fsPath, mode);
  }
  await withRetries(() => fs.rm(draft));
}

/** Gives a private draft the mode that it would have, had it been created with that of its source. */
export async function narrowAsNew(draft: string, source: number): Promise<void> {
  if (!hasModes()) return;
  const probe = newDraftOf(draft);
  try {
    await fs.writeFile(probe, '', { mode: creationMode(source) });
    await setMode(draft, (await fs.stat(probe)).mode);
  } finally {
    await fs.rm(probe, { force: true });
  }
}

/** Makes a folder, or a read-only one writable. Says whether it is due for `closeFolder`. */
export async function openFolder(fsPath: string, source: number | undefined): Promise<boolean> {
  if (source === undefined || !hasModes()) return makeFolder(fsPath).then(() => false);
  const old = await ifExists(fs.stat(fsPath));
  await makeFolder(fsPath, (source & 0o777) | 0o700);
  const isReadOnly = !((old?.mode ?? source) & OWNER_WRITES);
  if (old && isReadOnly) await setMode(fsPath, old.mode | OWNER_WRITES);
  return isReadOnly;
}

export async function closeFolder(fsPath: string): Promise<void> {
  await setMode(fsPath, (await fs.stat(fsPath)).mode & ~OWNER_WRITES);
}

/** A memory stick or a network share may have no modes to set. */
export async function setMode(fsPath: string, mode: number): Promise<void> {
  await fs.chmod(fsPath, mode).catch(() => undefined);
}
