import assert from 'node:assert/strict';
import { cleaned } from '../../../../src/features/runs/project/content';
import { modeAfter, stateOf } from '../../../../src/features/runs/project/mirror';
import { pathsNamedIn } from '../../../../src/features/runs/project/named';
import { projectPath } from '../../../../src/features/runs/project/paths';
import {
  describeBulk,
  sentUnasked,
  smallestFirst,
} from '../../../../src/features/runs/project/questions';
import { startIn } from '../../../../src/features/submit/startFolder';
import { concatenate, inMemory } from '../../../../src/remote/transfer/items';
import { examples } from '../../../support/helpers';

describe('a file as the cluster gets it', () => {
  const cases: [string, string, string, number | undefined][] = [
    ['a Windows script', '\xef\xbb\xbf#!/bin/sh\r\nls\r\n', '#!/bin/sh\nls\n', 0o777],
    ['data with CRLF', 'a,b\r\n', 'a,b\r\n', undefined],
    ['an installer with an archive', '#!/bin/sh\n\0\r\n', '#!/bin/sh\n\0\r\n', undefined],
  ];
  for (const [name, given, sent, mode] of cases) {
    it(`is right for ${name}`, async () => {
      const upload = await cleaned({
        ...inMemory(Buffer.from(given, 'latin1')),
        path: 'f',
      });
      const content = (await concatenate(upload.read(0))).toString('latin1');
      assert.deepEqual([content, upload.size, upload.mode], [sent, sent.length, mode]);
    });
  }
});

describe('which side has changed, from the local, the remote and the sent content', () => {
  examples(
    ([local, remote, base, sending]: (string | undefined)[]) =>
      stateOf(local!, remote, { base, sending }),
    [
      [['a', 'a', undefined], 'same'],
      [['b', 'b', 'a'], 'same'],
      [['b', 'a', 'a'], 'edited'],
      [['a', 'b', 'a'], 'theirs'],
      [['b', 'c', 'a'], 'conflict'],
      [['c', 'b', 'a', 'b'], 'edited'],
      [['b', 'a', undefined], 'conflict'],
      [['b', undefined, undefined], 'conflict'],
    ],
  );
});

describe('the paths that a script names', () => {
  examples(
    (text: string) => pathsNamedIn(text, 'job.sh'),
    [
      ['apptainer exec ./env.sif --config=conf/a.yaml', ['env.sif', 'conf/a.yaml', 'exec']],
      ['cat "$SLURM_SUBMIT_DIR"/a.txt ${PWD}/b.txt', ['a.txt', 'b.txt']],
      ['cat "my data.csv"', ['my data.csv', 'data.csv', 'my']],
      ['# old.sif\n#SBATCH --container-image=./a.sqsh', ['a.sqsh']],
      ['train --data data \\\n  more/; IN=raw', ['more', 'data', 'raw']],
      ['cat data/train/*.csv "in/$SPLIT/${N}.txt"', ['in/*/*.txt', 'data/train/*.csv']],
      [
        'cd experiments && cat a.txt',
        ['a.txt', 'experiments/a.txt', 'experiments', 'experiments/experiments'],
      ],
      ['#SBATCH -o logs/%j.out -J data\nmkdir -p out\nrun --output-dir out >> res/log 2>&1', []],
      ['python -m pkg.train', ['pkg/train.py', 'pkg.train']],
      ['wandb\nmodule load data\necho build done\nls *', []],
      ['cat /etc/hosts ~/a.txt ../b.txt a/../../c.txt', []],
    ],
  );

  it('looks beside the script too', () => {
    assert.deepEqual(pathsNamedIn('. ../x.env', 'jobs/a.sh'), ['x.env']);
  });
});

describe('the project file behind a path on the cluster', () => {
  examples(
    (path: string) => projectPath('/p', path),
    [
      ['/p/src/a.py', 'src/a.py'],
      ['/p/frozen-copies/2026-01-01T101500-ab12/src/a.py', 'src/a.py'],
      ['/p/hpc-runs/2026-01-01T101500-ab12', ''],
      ['/p/..a', '..a'],
      ['/project/a.py', undefined],
    ],
  );
});

describe("the cluster's mode after a chmod on the laptop", () => {
  examples(
    (modes: string) => {
      const [remote, before, after] = modes
        .split(' ')
        .map((mode) => parseInt(mode, 8) || undefined);
      return modeAfter(remote!, before, after!).toString(8);
    },
    [
      ['644 644 755', '755'],
      ['640 644 755', '750'],
      ['755 755 644', '644'],
      ['664 644 600', '600'],
      ['600 600 644', '600'],
      ['755 - 700', '700'],
      ['600 - 644', '600'],
    ],
  );
});

describe('where a job with its own folder starts', () => {
  const own = '/p/hpc-runs/1';
  examples(
    ([cwd, script]: string[]) => startIn({ projectFolder: '/p', folder: own }, cwd!, script!, []),
    [
      [['.', '#SBATCH -D src -o logs/%j'], { cwd: own, sbatchArgs: [] }],
      [['/p/src', ''], { cwd: `${own}/src`, sbatchArgs: [] }],
      [['.', '#SBATCH --chdir=/p'], { cwd: own, sbatchArgs: [`--chdir=${own}`] }],
      [['.', '#SBATCH -o /p/train.log'], { cwd: own, sbatchArgs: [`--output=${own}/train.log`] }],
      [['.', '#SBATCH -D ../data'], { cwd: own, sbatchArgs: ['--chdir=/data'] }],
      [['../q', '#SBATCH -D /data'], { cwd: '/q', sbatchArgs: [] }],
    ],
  );
});

describe('a large upload', () => {
  const files = Object.entries({ 'data/a': 2048, 'data/b': 1024, 'x.py': 10 }).map(
    ([path, size]) => ({ ...inMemory(Buffer.alloc(size)), path }),
  );

  it('is explained by its top folders', () => {
    assert.deepEqual(describeBulk(files), ['data/ (3 KiB)', 'x.py (10 B)']);
  });

  it('does not go piece by piece with nobody to ask, but new code and edits do', () => {
    const sized = (path: string, megabytes: number) => ({
      ...files[0]!,
      path,
      size: megabytes * 2 ** 20,
    });
    const data = ['a', 'b', 'c'].map((name) => sized(name, 50));
    const [code, image] = [sized('new.py', 1), sized('edited.sif', 5000)];
    const first = sentUnasked(data, []);
    assert.deepEqual(first, data.slice(0, 2));
    assert.deepEqual(sentUnasked([data[2]!], first), []);
    assert.deepEqual(sentUnasked([data[2]!, code, image], [...first, image]), [code, image]);
  });

  it('is cut down from its largest files', () => {
    assert.deepEqual(
      smallestFirst(files, 2000).map(({ path }) => path),
      ['x.py', 'data/b'],
    );
  });
});
