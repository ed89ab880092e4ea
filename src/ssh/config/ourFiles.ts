// Activation needs this much, so it imports nothing of ours.
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import * as path from 'node:path';

export function ourSshFolder(): string {
  return path.join(homedir(), '.ssh', 'hpc-workbench');
}

/** It holds the host keys of jobs alone. */
export function knownHostsIn(folder: string): string {
  return path.join(folder, 'known_hosts');
}

export function allocationsIn(folder: string): string {
  return path.join(folder, 'allocations.json');
}

/** Whether a job has an alias, or is queued and will need one. */
export async function hasAttachedJobs(folder: string): Promise<boolean> {
  const read = (file: string): Promise<string> => readFile(file, 'utf8').catch(() => '');
  const [keys, jobs] = await Promise.all([read(knownHostsIn(folder)), read(allocationsIn(folder))]);
  return keys !== '' || jobs.includes('"jobId"');
}
