import { setTimeout } from 'node:timers/promises';
import type { Disposable } from './emitter';
import { cancelled } from './errors';

const BURST_MS = 10;

export async function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  try {
    await setTimeout(milliseconds, undefined, { signal });
  } catch {
    throw cancelled();
  }
}

/** Stops waiting when `signal` aborts. The work goes on, as others may share it. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(cancelled());
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** For work that starts before it is needed. Its failure counts only if it is awaited. */
export function ahead<T>(work: Promise<T>): Promise<T> {
  work.catch(() => undefined);
  return work;
}

/**
 * Keeps one run going and at most one queued. Each caller gets a run that began after its call,
 * so it sees the effect of whatever it did just before.
 */
export function coalesce<T>(work: () => Promise<T>): () => Promise<T> {
  let running: Promise<T> | undefined;
  let queued: Promise<T> | undefined;

  const start = (): Promise<T> => {
    queued = undefined;
    running = work().finally(() => (running = undefined));
    return running;
  };
  return () => queued ?? (running ? (queued = running.then(start, start)) : start());
}

export type TakeTurn = <T>(work: () => Promise<T>) => Promise<T>;

/** Makes a function that starts each piece of work once the one before has ended, well or not. */
export function oneAtATime(): TakeTurn {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    last = result.catch(() => undefined);
    return result;
  };
}

/** Runs `work` once for a burst of calls, and after whatever caused them. */
export function debounce(work: () => void): (() => void) & Disposable {
  let timer: NodeJS.Timeout | undefined;
  const run = (): void => {
    timer = undefined;
    work();
  };
  const schedule = (): void => void (timer ??= globalThis.setTimeout(run, BURST_MS));
  return Object.assign(schedule, { dispose: () => clearTimeout(timer) });
}

/** The work that a process has to see through before it exits. */
export class UnderWay {
  private readonly open = new Set<Promise<unknown>>();

  add<T>(work: Promise<T>): Promise<T> {
    const forget = (): void => void this.open.delete(work);
    this.open.add(work);
    void work.then(forget, forget);
    return work;
  }

  /** Also waits for what is added meanwhile. */
  async ended(): Promise<void> {
    while (this.open.size > 0) await Promise.allSettled(this.open);
  }
}

type Work = () => Promise<void>;

/** Writes that could not be made at their time, as on a full disk, and that must not be forgotten. */
export class Backlog {
  private readonly waiting = new Set<Work>();

  add(work: Work): void {
    this.waiting.add(work);
  }

  /** Tries them in order, and stops at one that fails again. */
  readonly catchUp = coalesce(async (): Promise<void> => {
    for (const work of this.waiting) {
      await work();
      this.waiting.delete(work);
    }
  });
}
