import { setImmediate } from 'node:timers/promises';
import { oneAtATime } from './async';

/** All extensions share one thread, and it should never be kept for long. */
const SLICE_MS = 4;

/** Loops queue for their slices, which would otherwise add up in one turn of the event loop. */
const takeTurn = oneAtATime();

export function nextSlice(): Promise<void> {
  return takeTurn(() => setImmediate());
}

/** A loop that lets other work run every few milliseconds. */
export async function eachInSlices<T>(items: Iterable<T>, visit: (item: T) => void): Promise<void> {
  // The caller may have used up a slice already.
  let pauseAt = 0;
  for (const item of items) {
    if (performance.now() >= pauseAt) {
      await nextSlice();
      pauseAt = performance.now() + SLICE_MS;
    }
    visit(item);
  }
}

export async function mapInSlices<T, U>(items: Iterable<T>, map: (item: T) => U): Promise<U[]> {
  const results: U[] = [];
  await eachInSlices(items, (item) => results.push(map(item)));
  return results;
}
