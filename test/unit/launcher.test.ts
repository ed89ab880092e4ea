import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { recipeOf } from '../../src/attach/presets';
import { Sites } from '../../src/sites/sites';
import { NO_CHOICES, optionsFrom } from '../../src/ui/submit/choices';
import { jobFolders } from '../../src/workflows/submit/jobFolders';
import { launcher, withSourced, type Launch } from '../../src/workflows/submit/launcher';
import { tokenFile, Tokens } from '../../src/workflows/submit/tokens';
import { examples, linuxOnly, scratchFolder } from '../support/helpers';
import { secretsInMemory } from '../support/secrets';

describe('a script that reads its tokens', () => {
  examples(
    (script: string) => withSourced(Buffer.from(script), '/my home/t').toString(),
    [
      [
        '#!/bin/sh\n# é\n#SBATCH -H\n\nls\nid',
        "#!/bin/sh\n# é\n#SBATCH -H\n\n. '/my home/t'; ls\nid",
      ],
      ['#!/bin/sh\n#SBATCH -H', '#!/bin/sh\n#SBATCH -H'],
    ],
  );
});

describe('the batch script that runs a file', () => {
  const edf = { container: { runtime: 'edf', image: 'torch' } } as const;
  examples(
    (launch: Launch) => launcher(new Sites().get(), launch).toString().split('\n').slice(1, -1),
    [
      [
        { path: '/a b.py', text: '#!/usr/bin/python', environment: {} },
        [`exec python3 -u '/a b.py' "$@"`],
      ],
      [
        { path: '/a', text: 'ls', environment: edf },
        ['exec srun --environment=torch bash /a "$@"'],
      ],
      [
        { path: '/a.py', text: '#!/opt/python -O\n#SBATCH -t 5\n', tokenFile: '/t' },
        ['#SBATCH -t 5', '. /t', 'exec /opt/python -O /a.py "$@"'],
      ],
    ],
  );
});

describe('the log folders that are made once the job has an id', () => {
  examples(
    (options: string) =>
      jobFolders(
        `#SBATCH ${options}`,
        { script: '/p/j', cwd: '/p', sbatchArgs: [], args: [] },
        'me',
      )?.patterns,
    [
      ['-o logs/%j.out', undefined],
      ['-o %u/%4A/out -e %j/err', ['/p/me/%4j', '/p/%j']],
      ['-a 1-5:2%2 -o %A/%a/out', ['/p/%j/1', '/p/%j/3', '/p/%j/5']],
      ['-a 1-3 -o %j/out', undefined],
      ['-a 1-9999 -o %a/out', undefined],
      ['-o %N/%j/out', undefined],
      ['-Q -o %j/out', undefined],
      ['-M other -o %j/out', undefined],
    ],
  );
});

describe('the choices of Submit with Options', () => {
  it("come after the preset's, so that they win", () => {
    const preset = {
      name: 'p',
      cluster: 'c',
      ...recipeOf({ sbatchArgs: ['--time=60'], tokens: ['A'] }),
    };
    const choices = {
      overrides: { time: '5' },
      moreOptions: '-J "a b"',
      args: "x 'y z'",
      tokens: ['A', 'B'],
    };
    assert.deepEqual(optionsFrom({ ...NO_CHOICES, ...choices }, preset), {
      sbatchArgs: ['--time=60', '-J', 'a b', '--time=5'],
      args: ['x', 'y z'],
      tokens: ['A', 'B'],
      isFrozen: false,
    });
  });
});

describe('tokens', () => {
  const at = scratchFolder();

  linuxOnly('stay out of the log of a script that traces itself', () => {
    writeFileSync(at('tokens'), tokenFile([{ name: 'A', value: 'secret' }], ['A']));
    writeFileSync(
      at('job'),
      withSourced(Buffer.from('#!/bin/sh\nprintenv A\necho $-\n'), at('tokens')),
    );
    for (const shell of ['bash', 'sh']) {
      for (const flags of ['e', 'ex', 'uv', 'vx']) {
        const { stdout, stderr } = spawnSync(shell, [`-${flags}`, at('job')], { encoding: 'utf8' });
        const [value, after = ''] = stdout.split('\n');
        const tracing = (text: string) => ['v', 'x'].filter((flag) => text.includes(flag));
        assert.deepEqual([value, tracing(after)], ['secret', tracing(flags)]);
        assert.doesNotMatch(stderr, /secret/);
      }
    }
  });

  it('are listed without their values, and replaced by name', async () => {
    const tokens = new Tokens(secretsInMemory());
    for (const name of ['A', 'B', 'A']) await tokens.set({ name, value: 'secret' });
    await tokens.remove('B');
    assert.deepEqual(await tokens.list(), [{ name: 'A', user: undefined }]);
  });

  it('are refused, unquoted, if they would not be one assignment', async () => {
    const tokens = new Tokens(secretsInMemory());
    for (const token of [
      { name: 'A;id', value: 'secret' },
      { name: 'A', value: 'secret\nid' },
    ]) {
      await assert.rejects(tokens.set(token), ({ message }: Error) => !message.includes('secret'));
    }
  });

  it("never give one registry another's password", () => {
    const logins = ['a.io', 'b.io'].map((name) => ({ name, user: 'me', value: 'x' }));
    assert.throws(() => tokenFile(logins, ['a.io', 'b.io']), /one registry login at a time/);
    const using = (text: string) => () => tokenFile(logins, ['a.io'], [undefined, text]);
    assert.throws(using('apptainer run docker://b.io/x:$TAG'), /a\.io would be offered to b\.io/);
    assert.throws(using('docker://ubuntu'), /offered to docker\.io/);
    assert.doesNotThrow(using('# docker://b.io/x\nrun "docker://a.io/$NAME" docker://$IMAGE'));
  });
});
