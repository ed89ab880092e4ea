import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { buildSync } from 'esbuild';
import { parseTOML } from 'toml-eslint-parser';
import type * as Languages from '../../src/languages';
import type { LanguageId } from '../../src/languages/language';
import { formatCount, formatTime, race, report, under } from '../support/bench';
import { scratchFolder } from '../support/helpers';
import { ON_CLUSTER } from '../support/languages';

/** A long file, for one that is written by hand. */
const USUAL_LINES = 200;
const FRAME_MS = 16;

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

/** Bundled as users get them. Under tsx, each call between modules goes through a getter. */
function bundledLanguages(): typeof Languages {
  const outfile = resolve('out/bench/languages.js');
  buildSync({
    entryPoints: ['src/languages/index.ts'],
    outfile,
    bundle: true,
    minify: true,
    platform: 'node',
    target: 'node20',
    packages: 'external',
    loader: { '.sh': 'text' },
  });
  return createRequire(outfile)(outfile);
}

describe('the language checks', () => {
  const scratch = scratchFolder();
  const { LANGUAGES, lint } = bundledLanguages();

  for (const [file, id, make] of FILES) {
    it(`take this long for ${file}, beside the least that a parser could do`, async () => {
      const [baseline, least] =
        id === 'edf'
          ? ['a TOML parser', (text: string) => parseTOML(text)]
          : ['splitting it into words', (text: string) => text.split(/\s+/)];
      for (const [lines, runs] of [
        [USUAL_LINES, 101],
        [10 * USUAL_LINES, 21],
      ] as const) {
        const text = make(lines);
        const check = () => lint(LANGUAGES[id], { text, encoding: 'utf-8' }, ON_CLUSTER);
        const [ours, theirs] = await race([check, () => least(text)], runs);
        report({
          work: `Check ${formatCount(lines)} lines: ${file}`,
          ours: formatTime(ours!),
          baseline: `${formatTime(theirs!)}: ${baseline}`,
          target: lines === USUAL_LINES ? under(FRAME_MS, ours!) : undefined,
        });
      }
    });
  }

  it('take this long in hpc-lint, beside starting Node', async () => {
    const node =
      (status: number, ...args: string[]) =>
      () =>
        assert.equal(spawnSync(process.execPath, args).status, status);
    for (const [work, lines, status] of [
      ['2,000 lines', 2000, 0],
      ['refusing 60 MB', 1_000_000, 2],
    ] as const) {
      writeFileSync(scratch('job.sbatch'), FILES[0]![2](lines));
      const hpcLint = node(status, 'dist/hpc-lint.js', scratch('job.sbatch'));
      const [ours, bare] = await race([hpcLint, node(0, '-e', '')], 7);
      report({
        work: `\`hpc-lint\`, ${work}`,
        ours: formatTime(ours!),
        baseline: `${formatTime(bare!)}: starting Node`,
      });
    }
  });
});
