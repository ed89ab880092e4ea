import { readFileSync } from 'node:fs';
import { format } from 'prettier';
import type { Result } from '../support/bench';

/** The results that the benchmarks wrote to a file, as a Markdown table. */
export function benchTable(file: string): Promise<string> {
  const rows = (readFileSync(file, 'utf8').match(/.+/g) ?? []).map((line) => {
    const { work, ours, baseline, target } = JSON.parse(line) as Result;
    const verdict = target ? `${target[0]}: ${target[1] ? 'met' : '**missed**'}` : '';
    return [work, ours, baseline, verdict];
  });
  const table = [['Work', 'HPC Workbench', 'Baseline', 'Target'], ['-', '-', '-', '-'], ...rows];
  return format(table.map((row) => `| ${row.join(' | ')} |`).join('\n'), { parser: 'markdown' });
}
