// Files as Windows and macOS keep them. Their names are in ../transfer.test.ts.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { makeFolder, withRetries } from '../../../src/base/files';
import { cleaned } from '../../../src/features/runs/project/content';
import { findCheckout } from '../../../src/features/runs/project/git';
import { listFiles, NO_FILES } from '../../../src/features/runs/project/listing';
import type { FolderReader } from '../../../src/features/runs/project/reader';
import { findUnlisted } from '../../../src/features/runs/project/unlisted';
import { hpcLint, type Row } from '../../../src/hosts/cli/hpcLint';
import { concatenate, inMemory } from '../../../src/remote/transfer/items';
import { inFolder, linuxOnly, scratchFolder } from '../../support/helpers';
import { snippetsOf } from '../../support/languages';
import { writeFiles } from '../../support/project';

describe('a file that another program has open', () => {
  const failing =
    (...codes: string[]) =>
    async () => {
      const code = codes.shift();
      if (code) throw Object.assign(new Error(code), { code });
      return 'done';
    };

  it('is waited for on Windows', async () => {
    assert.equal(await withRetries(failing('EPERM', 'EBUSY', 'EACCES'), 'win32'), 'done');
  });

  it('is not waited for without end, elsewhere, or for another fault', async () => {
    await assert.rejects(withRetries(failing(...Array(99).fill('EBUSY')), 'win32'), /EBUSY/);
    await assert.rejects(withRetries(failing('EPERM'), 'darwin'), /EPERM/);
    await assert.rejects(withRetries(failing('ENOSPC'), 'win32'), /ENOSPC/);
  });
});

describe("the top of a drive or a share, as a download's folder", () => {
  const scratch = scratchFolder();

  it('is not made', async () => {
    await inFolder(scratch(), async () => {
      for (const top of ['E:\\', '\\\\files\\ann\\']) await makeFolder(top, undefined, path.win32);
      await makeFolder('results', undefined, path.win32);
    });
    assert.deepEqual(fs.readdirSync(scratch()), ['results']);
  });
});

describe('a project on Windows', () => {
  const scratch = scratchFolder();

  /** Finds files as a disk does there, by win32's rules. */
  function readerAt(folder: string, files: Record<string, string>): FolderReader {
    const at = (file: string): string => path.win32.resolve(folder, file);
    const find = (file: string) => {
      const text = files[at(file)];
      return text === undefined ? undefined : { ...inMemory(Buffer.from(text)), path: file };
    };
    return {
      list: async (inner) =>
        Object.keys(files)
          .filter((file) => path.win32.dirname(file) === at(inner))
          .map((file) => ({ name: path.win32.basename(file), isFolder: false })),
      find: async (file) => find(file),
      look: async (paths) =>
        paths.map((one) => {
          const file = find(one);
          return file ? { kind: 'file', file } : { kind: one === '.' ? 'folder' : 'nothing' };
        }),
    };
  }

  for (const [top, uri] of [
    ['C:\\Ann Lee', 'file:///c%3A/Ann%20Lee'],
    ['\\\\files\\ann', 'file://files/ann'],
  ] as const) {
    it(`follows a worktree's ignore rules, with CRLF and a byte order mark, in ${top}`, async () => {
      const reader = readerAt(`${top}\\tree\\part`, {
        [`${top}\\tree\\.git`]: `gitdir: ${top.replaceAll('\\', '/')}/main/.git/worktrees/tree\r\n`,
        [`${top}\\main\\.git\\worktrees\\tree\\HEAD`]: '',
        [`${top}\\main\\.git\\worktrees\\tree\\commondir`]: '../..\r\n',
        [`${top}\\main\\.git\\info\\exclude`]: '*.tmp\r\n',
        [`${top}\\tree\\.gitignore`]: '\ufeff*.log\r\n',
        ...Object.fromEntries(
          ['log', 'py', 'tmp'].map((type) => [`${top}\\tree\\part\\a.${type}`, '']),
        ),
      });
      assert.deepEqual((await findCheckout(reader, `${uri}/tree/part`))?.descent, ['part']);
      const { files } = await listFiles(reader, `${uri}/tree/part`, []);
      assert.deepEqual(
        files.map((file) => file.path),
        ['a.py'],
      );
    });
  }

  it('ignores a file in any case where git does, and finds none twice', async () => {
    const reader = readerAt('C:\\p', { 'C:\\p\\A.LOG': '', 'C:\\p\\a.py': '', 'C:\\p\\A.py': '' });
    const listedOn = (platform: NodeJS.Platform) => {
      const real = process.platform;
      Object.defineProperty(process, 'platform', { value: platform });
      return listFiles(reader, 'file:///c%3A/p', ['*.log']).finally(() =>
        Object.defineProperty(process, 'platform', { value: real }),
      );
    };
    for (const platform of ['win32', 'darwin', 'linux'] as const) {
      const { files } = await listedOn(platform);
      assert.equal(
        files.some((file) => file.path === 'A.LOG'),
        platform === 'linux',
        platform,
      );
    }
    assert.deepEqual(
      await findUnlisted(reader, ['A.py'], { ...NO_FILES, files: [(await reader.find('a.py'))!] }),
      [],
    );
  });

  it('sends a script that is only sourced with LF, and data as it is', async () => {
    const sent = async (name: string, text: string) => {
      const content = await cleaned({ ...inMemory(Buffer.from(text)), path: name });
      return [(await concatenate(content.read(0))).toString(), content.mode];
    };
    assert.deepEqual(await sent('env.sh', '\ufeffA=1\r\n'), ['A=1\n', undefined]);
    assert.deepEqual(await sent('setup.sh', '\0\r\n'), ['\0\r\n', undefined]);
    assert.deepEqual(await sent('a.csv', 'a,1\r\n'), ['a,1\r\n', undefined]);
  });

  linuxOnly("gives an array's task its arguments from a parameter file with CRLF", () => {
    const [, text] = snippetsOf('sbatch').find(([, text]) => text.includes('params.txt'))!;
    fs.writeFileSync(scratch('params.txt'), 'a 1\r\nb 2\r\n');
    const script = text.replace('python train.py', "printf '[%s]'");
    const env = { PATH: process.env.PATH, SLURM_ARRAY_TASK_ID: '2' };
    assert.equal(
      String(execFileSync('bash', ['--norc', '-c', script], { cwd: scratch(), env })),
      '[b][2]',
    );
  });
});

describe("hpc-lint, under Windows' shells", () => {
  const scratch = scratchFolder();

  it('expands wildcards itself, in any case', () => {
    writeFiles(scratch(), {
      'a (1)/[x] a.sbatch': '',
      'a (1)/[X] b.sbatch': '',
      'a (1)/c.sbatch': '',
    });
    const { stdout } = hpcLint(['--format=json', `${scratch()}\\a (1)\\[x]*.SBATCH`], 'win32');
    assert.deepEqual(
      JSON.parse(stdout).map(({ file }: Row) => file),
      [scratch('a (1)', '[X] b.sbatch'), scratch('a (1)', '[x] a.sbatch')],
    );
  });

  it('reports a wildcard that matches nothing', () => {
    const { stderr, exitCode } = hpcLint([scratch('*.sbatch')], 'win32');
    assert.match(stderr, /\*\.sbatch\. There is no such file/);
    assert.equal(exitCode, 2);
  });
});
