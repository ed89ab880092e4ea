import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import fc from 'fast-check';
import { concatenate, inMemory } from '../../src/transfer/items';
import { readContent } from '../../src/workflows/project/content';
import { readRevision } from '../../src/workflows/project/git';
import { looksLikeHome } from '../../src/workflows/project/home';
import { listFiles } from '../../src/workflows/project/listing';
import { stateOf } from '../../src/workflows/project/mirror';
import { namesInFull, pathsNamedIn } from '../../src/workflows/project/named';
import { projectPath } from '../../src/workflows/project/paths';
import { describeBulk, sentUnasked, smallestFirst } from '../../src/workflows/project/questions';
import { diskReader } from '../../src/workflows/project/reader';
import { startIn } from '../../src/workflows/submit/submit';
import { examples, posixOnly, scratchFolder } from '../support/helpers';
import { writeFiles } from '../support/project';

describe('a project on disk', () => {
  const at = scratchFolder();
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.org', ...args], {
      cwd: at(),
      env: { ...process.env, GIT_CONFIG_GLOBAL: at('none'), XDG_CONFIG_HOME: at('none') },
      stdio: 'pipe',
    }).toString();
  const listed = async (folder: string, exclude: string[] = []) =>
    (await listFiles(diskReader(folder), pathToFileURL(folder).href, exclude)).files.map(
      ({ path }) => path,
    );

  it('lists what git does not ignore, from the top and from a subfolder', async function () {
    this.timeout(30_000);
    git('init');
    const folders = ['', 'a/', 'a/b/', 'a/b/a/', 'c [1]/', 'c [1]/b/'];
    const files = folders.flatMap((folder) => ['x.log', 'y.py', '#z'].map((name) => folder + name));
    writeFiles(at(), Object.fromEntries(files.map((file) => [file, ''])));
    const patterns = '*.log /x.log b/ /b b/* **/y.py b/a * */ \\#z #z y.p? b/**'.split(' ');
    const line = fc.tuple(fc.constantFrom('', '', '!'), fc.constantFrom(...patterns));
    const rules = fc.array(line, { maxLength: 3 }).map((all) => all.map((one) => one.join('')));
    const places = [
      '.git/info/exclude',
      ...['', 'a/', 'a/b/', 'c [1]/'].map((f) => `${f}.gitignore`),
    ];
    await fc.assert(
      fc.asyncProperty(fc.array(rules, { minLength: 5, maxLength: 5 }), async (texts) => {
        writeFiles(at(), Object.fromEntries(places.map((p, i) => [p, texts[i]!.join('\r\n')])));
        const expected = git('ls-files', '-zo', '--exclude-standard').split('\0').slice(0, -1);
        assert.deepEqual(await listed(at()), expected.sort());
        const below = expected.filter((file) => file.startsWith('a/')).map((file) => file.slice(2));
        if (below.length > 0) assert.deepEqual(await listed(at('a')), below);
      }),
      { seed: 1, numRuns: 60 },
    );
  });

  it('gives the exclude list the last word, but never sends .git or frozen copies', async () => {
    const names = ['a.yaml', 'data/x', 'src/data.py', '.git/config', 'frozen-copies/1/x'];
    writeFiles(at(), { '.gitignore': '*.yaml', ...Object.fromEntries(names.map((n) => [n, ''])) });
    assert.deepEqual(await listed(at(), ['data/', '!a.yaml', '!.git', '.gitignore']), [
      'a.yaml',
      'src/data.py',
    ]);
  });

  it('is told from a home folder on another computer', async () => {
    writeFiles(at(), { 'home/a.py': '' });
    const isHome = (path: string) => looksLikeHome(path, diskReader(at()));
    for (const path of ['/', '/root', '/home', '/home/me/', '/Users/me', '/mnt/c/Users/me'])
      assert.ok(await isHome(path), path);
    for (const path of ['/home/me/thesis', '/data/me']) assert.ok(!(await isHome(path)), path);
    writeFiles(at(), { '.bash_history': '' });
    assert.ok(await isHome('/data/me'));
  });

  it('is not hidden by a repository above that ignores everything', async () => {
    git('init');
    writeFiles(at(), { '.gitignore': '*', 'thesis/a.py': '' });
    assert.deepEqual(await listed(at('thesis')), ['a.py']);
  });

  posixOnly('follows a link to a file, and none to a folder or to nothing', async () => {
    writeFiles(at(), { file: '' });
    for (const target of ['file', '.', 'nothing']) symlinkSync(target, at(`to-${target}`));
    assert.deepEqual(await listed(at()), ['file', 'to-file']);
  });

  it('has the commit that git names, with and without the git program', async function () {
    this.timeout(30_000);
    const revisions = (folder: string) => {
      const reader = diskReader(folder);
      const readers = [reader, { ...reader, diskPath: undefined }];
      return Promise.all(readers.map((one) => readRevision(one, pathToFileURL(folder).href)));
    };
    assert.deepEqual(await revisions(at()), [{}, {}]);
    git('init');
    writeFiles(at(), { 'src/a': '1' });
    git('add', '.');
    git('commit', '-m', 'one');
    const commit = git('rev-parse', 'HEAD').trim();
    const clean = [{ commit, isDirty: false }, { commit }];
    assert.deepEqual(await revisions(at('src')), clean);

    git('worktree', 'add', 'other');
    git('pack-refs', '--all');
    assert.deepEqual(await revisions(at('other')), clean);
    git('checkout', '--detach');
    rmSync(at('src/a'));
    mkdirSync(at('new'));
    assert.deepEqual(await revisions(at()), [{ commit, isDirty: true }, { commit }]);
  });
});

describe('a file as the cluster gets it', () => {
  const cases: [string, string, string, boolean | undefined][] = [
    ['a Windows script', '\xef\xbb\xbf#!/bin/sh\r\nls\r\n', '#!/bin/sh\nls\n', true],
    ['data with CRLF', 'a,b\r\n', 'a,b\r\n', undefined],
    ['an installer with an archive', '#!/bin/sh\n\0\r\n', '#!/bin/sh\n\0\r\n', undefined],
  ];
  for (const [name, given, sent, isExecutable] of cases) {
    it(`is right for ${name}`, async () => {
      const upload = await readContent({
        ...inMemory(Buffer.from(given, 'latin1')),
        path: 'f',
      });
      const content = (await concatenate(upload.read(0))).toString('latin1');
      assert.deepEqual(
        [content, upload.size, upload.isExecutable],
        [sent, sent.length, isExecutable],
      );
    });
  }
});

describe('which side has changed, from the local, the remote and the sent content', () => {
  examples(
    ([local, remote, base]: (string | undefined)[]) => stateOf(local!, remote, base),
    [
      [['a', 'a', undefined], 'same'],
      [['b', 'b', 'a'], 'same'],
      [['b', 'a', 'a'], 'edited'],
      [['a', 'b', 'a'], 'theirs'],
      [['b', 'c', 'a'], 'conflict'],
      [['b', 'a', undefined], 'conflict'],
      [['b', undefined, undefined], 'conflict'],
    ],
  );
});

describe('the paths that a script names', () => {
  examples(
    (text: string) => pathsNamedIn(text, 'job.sh'),
    [
      ['apptainer exec ./env.sif run --config=conf/a.yaml', ['env.sif', 'conf/a.yaml']],
      ['cat "$SLURM_SUBMIT_DIR"/a.txt ${PWD}/b.txt', ['a.txt', 'b.txt']],
      ['cat "my data.csv"', ['my data.csv', 'data.csv']],
      ['# old.sif\n#SBATCH --container-image=./a.sqsh', ['a.sqsh']],
      ['cat /etc/hosts ~/a.txt ../b.txt a/../../c.txt', []],
    ],
  );

  it('looks beside the script too', () => {
    assert.deepEqual(pathsNamedIn('. ../x.env', 'jobs/a.sh'), ['jobs', 'x.env']);
  });
});

describe('the project file behind a path on the cluster', () => {
  examples(
    (path: string) => projectPath('/p', path),
    [
      ['/p/src/a.py', 'src/a.py'],
      ['/p/frozen-copies/2026-01-01T101500-ab12/src/a.py', 'src/a.py'],
      ['/p/..a', '..a'],
      ['/project/a.py', undefined],
    ],
  );
});

describe('a script that gets past a frozen copy of ~/p', () => {
  examples(
    (text: string) => namesInFull(text, '/h/p', '/h'),
    [
      ['cd /h/p', true],
      ['python ~/p/a.py', true],
      ['cd "${HOME}"/p; ls', true],
      ['cd $HOME/p2 p', false],
      ['#SBATCH -o /h/p/log\n# cd ~/p', false],
    ],
  );
});

describe('where a job with a frozen copy starts', () => {
  const copy = '/p/frozen-copies/1';
  examples(
    ([cwd, script]: string[]) => startIn({ projectFolder: '/p', folder: copy }, cwd!, script!, []),
    [
      [['.', '#SBATCH -D src'], { cwd: copy, sbatchArgs: [] }],
      [['/p/src', ''], { cwd: `${copy}/src`, sbatchArgs: [] }],
      [['.', '#SBATCH --chdir=/p'], { cwd: copy, sbatchArgs: ['--chdir=.'] }],
      [['.', '#SBATCH -D /p/src'], { cwd: copy, sbatchArgs: ['--chdir=src'] }],
      [['/other', '#SBATCH -D /data'], { cwd: '/other', sbatchArgs: [] }],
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
