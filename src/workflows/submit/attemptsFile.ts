// Activation needs this much, so it imports nothing of ours.
import { readFile } from 'node:fs/promises';
import * as path from 'node:path';

export function attemptsIn(folder: string): string {
  return path.join(folder, 'submissions.json');
}

/** Whether the outcome of a submission has yet to be learned. */
export async function hasOpenAttempts(folder: string): Promise<boolean> {
  return (await readFile(attemptsIn(folder), 'utf8').catch(() => '')).includes('"receipt"');
}
