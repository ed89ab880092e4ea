// Activation needs this much, so it imports nothing of ours.
import { readFile } from 'node:fs/promises';
import * as path from 'node:path';

export function buildsIn(storageFolder: string): string {
  return path.join(storageFolder, 'builds.json');
}

export async function hasAwaitedBuilds(storageFolder: string): Promise<boolean> {
  return (await readFile(buildsIn(storageFolder), 'utf8').catch(() => '')).includes('"jobId"');
}
