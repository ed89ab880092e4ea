// The records of work that a closed window leaves to the next. Activation needs this much, so it
// imports nothing of ours.
import { readFile } from 'node:fs/promises';
import * as path from 'node:path';

export function attemptsIn(storageFolder: string): string {
  return path.join(storageFolder, 'submissions.json');
}

export function buildsIn(storageFolder: string): string {
  return path.join(storageFolder, 'builds.json');
}

/** Whether the outcome of a submission or a build has yet to be told. */
export async function hasUnfinishedWork(storageFolder: string): Promise<boolean> {
  const files = [attemptsIn(storageFolder), buildsIn(storageFolder)];
  const texts = await Promise.all(files.map((file) => readFile(file, 'utf8').catch(() => '')));
  // Each record names its host.
  return texts.some((text) => text.includes('"host"'));
}
