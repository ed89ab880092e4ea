// The modes of what a download puts on this computer. Windows has none.
import * as fs from 'node:fs/promises';
import { newDraftOf } from '../../base/drafts';
import { ifExists, makeFolder } from '../../base/files';
import { replacedMode } from './items';

export const PRIVATE = 0o600;
const OWNER_WRITES = 0o200;
const GROUP_BITS = 0o070;

const hasModes = (): boolean => process.platform !== 'win32';

/** Who may use a file. */
export interface Access {
  readonly mode: number;
  readonly gid: number;
}

/** That of the file that a download would replace. */
export async function accessOf(fsPath: string): Promise<Access | undefined> {
  const stat = hasModes() ? await ifExists(fs.stat(fsPath)) : undefined;
  return stat?.isFile() ? stat : undefined;
}

/** What to create a file with. The umask, or its folder's default ACL, narrows it. */
export function creationMode(source: number): number {
  return hasModes() ? (source & 0o777) | 0o400 : PRIVATE;
}

/** Gives a private draft the group and mode that are due in the place of another file. */
export async function takeOver(draft: string, old: Access, source: number): Promise<void> {
  const hasGroup = await fs.chown(draft, -1, old.gid).then(
    () => true,
    () => false,
  );
  // The old group's rights must not pass to another.
  await setMode(draft, replacedMode(old.mode, source) & (hasGroup ? ~0 : ~GROUP_BITS));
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
