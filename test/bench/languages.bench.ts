import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { parseTOML } from 'toml-eslint-parser';
import { LANGUAGES } from '../../src/languages';
import type { LanguageId } from '../../src/languages/language';
import { scratchFolder } from '../support/helpers';
import { findingsOf, ON_CLUSTER } from '../support/languages';

function medianMs(work: () => unknown, runs: number): number {
  const times = Array.from({ length: runs }, () => {
    const start = performance.now();
    work();
    return performance.now() - start;
  });
  return times.sort((a, b) => a - b)[runs >> 1]!;
}

const repeat = (count: number, line: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => `${line(index)}\n`).join('');
const command = (index: number): string =>
  `python "$HOME/run.py" --seed ${index} | tee out-${index}.log # run`;

/** Each makes a file of about so many lines. */
const FILES: [string, LanguageId, (lines: number) => string][] = [
  [
    'sbatch, commands',
    'sbatch',
    (lines) => `#!/bin/bash\n#SBATCH -t 5 -G 1\n${repeat(lines, command)}`,
  ],
  [
    'sbatch, directives',
    'sbatch',
    (lines) => `#!/bin/bash\n${repeat(lines, () => '#SBATCH --cpus-per-task=4 # cores')}`,
  ],
  [
    'sbatch, a fault a line',
    'sbatch',
    (lines) => `#!/bin/bash\n${repeat(lines, (index) => `#SBATCH --partiton=p${index}`)}`,
  ],
  [
    'EDF, mounts',
    'edf',
    (lines) =>
      `image = "a"\nmounts = [\n${repeat(lines, (index) => `"\${SCRATCH}/${index}:/data/${index}:ro",`)}]`,
  ],
  [
    'EDF, variables',
    'edf',
    (lines) =>
      `image = "a"\n[env]\n${repeat(lines, (index) => `NAME_${index} = "\${HOME}/${index}"`)}`,
  ],
  [
    'Apptainer',
    'apptainer',
    (lines) =>
      `Bootstrap: scratch\n${repeat(lines, (index) => (index % 500 ? command(index) : '%post'))}`,
  ],
];

describe('the language checks', () => {
  const scratch = scratchFolder();
  const ms = (time: number): string => `${time.toFixed(1)} ms`;

  for (const [lines, runs] of [
    [2000, 101],
    [20_000, 9],
  ] as const) {
    it(`take this long for ${lines} lines, beside the least that a parser could do`, () => {
      const rows = FILES.map(([file, id, make]) => {
        const text = make(lines);
        const [baseline, least] =
          id === 'edf'
            ? ['TOML parse', () => parseTOML(text)]
            : ['split into words', () => text.split(/\s+/)];
        const checks = ms(medianMs(() => findingsOf(LANGUAGES[id], text, ON_CLUSTER), runs));
        return { file, checks, baseline, 'its time': ms(medianMs(least, runs)) };
      });
      console.table(rows);
    });
  }

  it('take this long in hpc-lint, beside starting Node', () => {
    const time = (status: number, ...args: string[]): string =>
      ms(medianMs(() => assert.equal(spawnSync(process.execPath, args).status, status), 7));
    writeFileSync(scratch('small.sbatch'), FILES[0]![2](2000));
    writeFileSync(scratch('huge.sbatch'), FILES[0]![2](1_000_000));
    console.table({
      'node, doing nothing': time(0, '-e', ''),
      'hpc-lint, 2,000 lines': time(0, 'dist/hpc-lint.js', scratch('small.sbatch')),
      'hpc-lint, refusing 60 MB': time(2, 'dist/hpc-lint.js', scratch('huge.sbatch')),
    });
  });
});
