// Activation needs this much, so it imports nothing of ours.
import { homedir } from 'node:os';
import * as path from 'node:path';

export function ourSshFolder(): string {
  return path.join(homedir(), '.ssh', 'hpc-workbench');
}

export function entriesIn(folder: string): string {
  return path.join(folder, 'entries.json');
}

export function allocationsIn(folder: string): string {
  return path.join(folder, 'allocations.json');
}
