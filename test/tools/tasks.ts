import type { SpawnOptions } from 'node:child_process';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import * as path from 'node:path';

/** How much of a core a task takes. Cluster tests mostly wait for Slurm. */
export const LOAD = { busy: 1, waiting: 0.25 };

/** More than the cores, since no task is busy all the time. */
let room = Math.min(availableParallelism(), 4) + 0.75;
const queue: { load: number; start: () => void }[] = [];

function startWhatFits(): void {
  for (const waiting of [...queue]) {
    if (waiting.load > room) continue;
    room -= waiting.load;
    queue.splice(queue.indexOf(waiting), 1);
    waiting.start();
  }
}

/** Runs once the machine has room. Its output is held back to its end, so that none is mixed. */
export async function task<T>(
  title: string,
  load: number,
  work: (options: SpawnOptions) => Promise<T>,
): Promise<T> {
  await new Promise<void>((start) => {
    queue.push({ load, start });
    startWhatFits();
  });
  const folder = mkdtempSync(path.join(tmpdir(), 'hpc-task-'));
  const file = path.join(folder, 'output');
  const output = openSync(file, 'a');
  const startedAt = Date.now();
  try {
    return await work({ stdio: ['ignore', output, output] });
  } finally {
    closeSync(output);
    const seconds = Math.round((Date.now() - startedAt) / 1000);
    process.stdout.write(`\n== ${title} (${seconds} s)\n${readFileSync(file, 'utf8')}`);
    rmSync(folder, { recursive: true });
    room += load;
    startWhatFits();
  }
}

/** Waits for all, and then fails if one did. */
export async function allOf(tasks: Promise<unknown>[]): Promise<void> {
  await Promise.allSettled(tasks);
  await Promise.all(tasks);
}
