import { cpSync, lstatSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import * as path from 'node:path';
import { endSharedLogins } from './credentials';
import { emptyQueue, resetHome } from './lab';

/** Leaves no shared login, no job, and an empty home folder on the cluster. */
export async function resetLab(): Promise<void> {
  await endSharedLogins();
  await emptyQueue();
  await resetHome();
}

/** Copies the laptop's `~/.ssh`, and returns what puts it back. */
export function saveSshFolder(): () => void {
  const folder = path.join(homedir(), '.ssh');
  const copy = mkdtempSync(path.join(process.env.HPC_LAB!, 'ssh-'));
  cpSync(folder, copy, { recursive: true, filter: (file) => !lstatSync(file).isSocket() });
  return () => {
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    renameSync(copy, folder);
  };
}
