import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import fc from 'fast-check';
import { readRevision } from '../../src/workflows/project/git';
import { looksLikeHome } from '../../src/workflows/project/home';
import { listFiles } from '../../src/workflows/project/listing';
import { diskReader } from '../../src/workflows/project/reader';
import { posixOnly, scratchFolder } from '../support/helpers';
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
