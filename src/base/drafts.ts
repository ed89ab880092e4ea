import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs/promises';
import * as path from 'node:path';
import { isAlive } from './processes';

const DRAFT_NAME = /^\..+\.hpc-workbench-(\d+)-[\da-f]{12}$/;

/** Where a file's new content is written first. The dot keeps it out of an `Include folder/*`. */
export function newDraftOf(file: string): string {
  const mark = `hpc-workbench-${process.pid}-${randomBytes(6).toString('hex')}`;
  return path.join(path.dirname(file), `.${path.basename(file)}.${mark}`);
}

/** Deletes the drafts of windows that were killed in the middle of a write. */
export async function removeDeadDrafts(
  folder: string,
  enters: (subfolder: string) => boolean = () => false,
): Promise<void> {
  for (const entry of await fs.readdir(folder, { withFileTypes: true }).catch(() => [])) {
    const file = path.join(folder, entry.name);
    const writer = DRAFT_NAME.exec(entry.name)?.[1];
    if (writer && !isAlive(Number(writer))) await fs.rm(file, { force: true });
    else if (entry.isDirectory() && enters(file)) await removeDeadDrafts(file, enters);
  }
}
