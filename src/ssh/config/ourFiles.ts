// Activation needs this much, so it imports nothing of ours.
import { stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import * as path from 'node:path';

export function ourSshFolder(): string {
  return path.join(homedir(), '.ssh', 'hpc-workbench');
}

/** It holds the host keys of jobs alone. */
export function knownHostsIn(folder: string): string {
  return path.join(folder, 'known_hosts');
}

export async function hasJobEntries(folder: string): Promise<boolean> {
  const file = await stat(knownHostsIn(folder)).catch(() => undefined);
  return file !== undefined && file.size > 0;
}
