export interface Result {
  readonly work: string;
  readonly ours: string;
  /** What it is, and its figure from the same run. */
  readonly baseline: string;
  readonly target?: readonly [text: string, isMet: boolean];
}

const results: Result[] = [];

function printTable(): void {
  const rows = results.map(({ work, ours, baseline, target }) => {
    const verdict = target ? `${target[0]}: ${target[1] ? 'met' : '**missed**'}` : '';
    return [work, ours, baseline, verdict];
  });
  const table = [['Work', 'HPC Workbench', 'Baseline', 'Target'], ['-', '-', '-', '-'], ...rows];
  const widths = table[0]!.map((_, column) => Math.max(...table.map((row) => row[column]!.length)));
  for (const [index, row] of table.entries()) {
    const cells = row.map((cell, column) => cell.padEnd(widths[column]!, index === 1 ? '-' : ' '));
    console.log(`| ${cells.join(' | ')} |`);
  }
}

/** Adds a row to the one table that is printed, as Markdown, when all benchmarks have run. */
export function report(result: Result): void {
  if (results.push(result) === 1) process.on('exit', printTable);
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
