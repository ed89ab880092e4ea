import assert from 'node:assert/strict';
import { findChangedCode, readSources } from '../../../../src/features/experiments/changedCode';
import { namesIn } from '../../../../src/features/experiments/data/names';
import type { Items } from '../../../../src/features/runs/project/version';
import type { VersionStore } from '../../../../src/features/runs/project/versionStore';

/** A file's hash is its text. */
const itemsOf = (files: Record<string, string>): Items =>
  new Map(Object.entries(files).map(([path, hash]) => [path, { kind: 'file', hash, size: 1 }]));
const versions = {
  read: async (items: Items, path: string) =>
    Buffer.from((items.get(path) as { hash: string }).hash),
} as VersionStore;

const runs = {
  prepare: { command: 'python prepare.py' },
  train: { command: 'python -m lib.train --config train.yaml' },
  plot: { script: 'plot.py' },
};
const FILES = {
  'lib/train.py': '',
  'lib/util.py': '',
  'plot.py': '',
  'train.yaml': '',
  'hpc.toml': '',
};

const CASES: [what: string, prepare: string, edited: string, counts: boolean, more?: object][] = [
  ['its own program', '', 'prepare.py', true],
  ['a module that it may import', '', 'lib/util.py', true],
  ['settings, which it may find by a pattern', '', 'train.yaml', true],
  ['a new file', '', 'new.py', true],
  ["another run's program", 'open("train.csv"); split = "train"', 'lib/train.py', false],
  ['one that it imports', 'from lib.train import net', 'lib/train.py', true],
  ['one that it imports among others', 'from lib import (\n    train,\n)', 'lib/train.py', true],
  ['one that it imports in a single line', 'import os, plot as p', 'plot.py', true],
  ['one that it starts', 'run(["python", "plot.py"])', 'plot.py', true],
  ['one that it starts as a module', 'run(["python", "-m", "lib.train"])', 'lib/train.py', true],
  ['one that it loads by name', 'load("lib.train")', 'lib/train.py', true],
  [
    'one that it reaches through a third',
    'import plot',
    'lib/train.py',
    true,
    { 'plot.py': 'import lib.train' },
  ],
  ['one that only a third imports', '', 'lib/train.py', false, { 'plot.py': 'import lib.train' }],
  ['the other entries', '', 'hpc.toml', false],
  ['a README', '', 'README.md', false],
  ['a program with a name like that', '', 'readme_parser.py', true],
];

describe('an edit of', () => {
  for (const [what, prepare, edited, counts, more] of CASES) {
    it(`${what} ${counts ? 'makes a stage run again' : 'leaves a stage as it is'}`, async () => {
      const files = { ...FILES, 'prepare.py': prepare, ...more };
      const [before, now] = [itemsOf(files), itemsOf({ ...files, [edited]: 'edited' })];
      const comparison = { before, now, text: runs.prepare.command, content: { runs } };
      assert.equal(await findChangedCode(versions, comparison), counts ? edited : undefined);
    });
  }

  it("a program that a sweep's value chooses makes a stage run again", async () => {
    const [before, now] = [itemsOf(FILES), itemsOf({ ...FILES, 'plot.py': 'edited' })];
    const comparison = { before, now, text: 'python "$HPC_PARAM_x".py\n"plot"', content: { runs } };
    assert.equal(await findChangedCode(versions, comparison), 'plot.py');
  });
});

describe("a stage's inputs on the cluster", () => {
  it("are those that its scripts, modules and settings name, and not another run's", async () => {
    const before = itemsOf({
      'job.sbatch': 'python prepare.py corpus/a.txt shards/*.tar',
      'prepare.py': 'from lib import util; sys.path.append("./lib")',
      'lib/util.py':
        'open(f"raw/{name}.csv"); open(".git/HEAD"); open("train.yaml"); top / "images"',
      'settings.json': '{ "folder": "labels" }',
      'train.yaml': 'words: "tables/words.txt"',
      'plot.py': 'open("figures/style.json")',
    });
    const text = 'bash ./job.sbatch';
    const sources = await readSources(versions, { before, text, content: { runs } });
    const found = namesIn(text, sources, before).inputs;
    for (const path of ['corpus/a.txt', 'shards', 'raw', 'tables/words.txt', 'images', 'labels'])
      assert.ok(found.includes(path), `${path} in ${found}`);
    for (const path of ['figures/style.json', 'train.yaml', '.git/HEAD', ''])
      assert.ok(!found.includes(path), `${path} in ${found}`);
  });

  it('are known by a name in quotes, whatever numbers it has', () => {
    const sources = new Map([['a.py', 'cache = save(f"data/part-{i:03}.npy")']]);
    const { mentions } = namesIn('', sources, new Map());
    const names = ['data', 'part-007.npy', 'cache', 'part', 'a1b2c3d4e5f6'];
    assert.deepEqual(names.filter(mentions), ['data', 'part-007.npy']);
  });

  it('include those outside the project, but no cache, output or place of the system', () => {
    const text = `export HF_HOME=$SCRATCH/hf
      /usr/bin/env fit ~/sets/a "\${SCRATCH}"/b/*.tar /project/lab/c/ /scratch/me https://a.org/b/c/d \\
        $SLURM_TMPDIR/d ~/.cache/e $WORK/f/$NAME --out $SCRATCH/models >~/log`;
    assert.deepEqual(namesIn(text, new Map(), new Map()).outside, [
      '~/sets/a',
      '$SCRATCH/b',
      '/project/lab/c',
      '$WORK/f',
    ]);
  });
});
