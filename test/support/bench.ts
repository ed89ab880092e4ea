const rows: Record<string, string>[] = [];

/** Adds a row to the one table that is printed when all benchmarks have run. */
export function report(work: string, ours: string, baseline: string): void {
  if (rows.push({ work, ours, baseline }) === 1) process.on('exit', () => console.table(rows));
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1]!;
}

export function formatTime(ms: number): string {
  return ms < 1000 ? `${ms.toFixed(0)} ms` : `${(ms / 1000).toFixed(2)} s`;
}

type Work = () => unknown;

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

export async function time(work: Work, runs = 1, between?: Work): Promise<string> {
  return formatTime((await race([work], runs, between))[0]!);
}
