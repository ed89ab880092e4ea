import { appendFileSync } from 'node:fs';

export interface Result {
  readonly work: string;
  readonly ours: string;
  /** What it is, and its figure from the same run. */
  readonly baseline: string;
  readonly target?: readonly [text: string, isMet: boolean];
}

/** Adds a row to the one table that is printed when all benchmarks have run. */
export function report(result: Result): void {
  appendFileSync(process.env.HPC_BENCH!, `${JSON.stringify(result)}\n`);
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1]!;
}

export function formatTime(ms: number): string {
  return ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(2)} s`;
}

export function formatCount(count: number): string {
  return count.toLocaleString('en');
}

export function formatRate(megabytes: number, ms: number): string {
  return `${((1000 * megabytes) / ms).toFixed(0)} MB/s`;
}

export function formatShare(share: number): string {
  return `${Math.floor(100 * share)}%`;
}

export function under(limitMs: number, ms: number): Result['target'] {
  return [`Under ${limitMs < 1000 ? `${limitMs} ms` : `${limitMs / 1000} s`}`, ms < limitMs];
}

export type Work = () => unknown;

/** Each work's median, in milliseconds. They take turns, so that a change in load reaches all. */
export async function race(works: Work[], runs: number, between?: Work): Promise<number[]> {
  const times = works.map((): number[] => []);
  for (let run = 0; run < runs; run++) {
    for (const [index, work] of works.entries()) {
      const start = performance.now();
      await work();
      times[index]!.push(performance.now() - start);
      await between?.();
    }
  }
  return times.map(median);
}

export async function time(work: Work, runs = 1, between?: Work): Promise<number> {
  return (await race([work], runs, between))[0]!;
}
