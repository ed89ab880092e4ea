import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { checkUnchanged, readHashes, readStamps } from '../../../src/features/runs/project/remote';
import { stdoutOf, type RemoteCommand } from '../../../src/remote/command';
import { once, parseReceipt } from '../../../src/slurm/once';
import { optional, sequence } from '../../../src/remote/sequence';
import { linuxOnly, scratchFolder } from '../../support/helpers';

function run<T>({ argv, stdin, parse }: RemoteCommand<T>): T {
  const { status, stdout, stderr } = spawnSync(argv[0]!, argv.slice(1), { input: stdin });
  return parse({ command: '', exitCode: status!, stdout, stderr: String(stderr) });
}

function step(line: string, input = ''): RemoteCommand<string> {
  return {
    argv: ['sh', '-c', line],
    stdin: Buffer.from(input),
    parse: (output) => stdoutOf(output, { summary: `${line} failed.`, nextStep: '' }),
  };
}

describe('commands that travel as one request', () => {
  const at = scratchFolder();

  linuxOnly('each get their own input, variables and output, whatever the others read', () => {
    const steps = sequence([
      step('cat', 'a\0b'),
      step('true', 'x'.repeat(200_000)),
      { ...step('printf %s "$COLOUR"; cat'), prelude: 'export COLOUR=red' },
      optional(step('exit 3')),
      step('printf %s "$COLOUR"; cat', 'last\n'),
    ]);
    assert.deepEqual(run(steps), ['a\0b', '', 'red', undefined, 'last\n']);
  });

  linuxOnly('stop at a failure, with the words of that command', () => {
    writeFileSync(at('file'), 'old');
    const steps = sequence([step('echo why >&2; false'), step(`echo new >'${at('file')}'`)]);
    assert.throws(() => run(steps), { summary: 'echo why >&2; false failed.', stderr: 'why\n' });
    assert.equal(readFileSync(at('file'), 'utf8'), 'old');
  });

  linuxOnly('prepare once under a receipt, and keep the command from running if they fail', () => {
    const send = (receipt: string, line: string) =>
      run({
        ...once(at(receipt), ['echo', 'ran'], at(), sequence([step(line, 'x')])),
        parse: ({ stdout }) => parseReceipt(String(stdout)),
      });
    const [first, again] = [1, 2].map(() => send('a', `cat >>'${at('file')}'`));
    assert.deepEqual([first!.lines[0], again], ['ran', first]);
    assert.equal(readFileSync(at('file'), 'utf8'), 'x');
    assert.equal(send('b', 'false').state, 'unprepared');
  });

  linuxOnly(
    'replace no file that has changed since it was seen, unless to what they bring',
    async () => {
      const path = 'a [b] *';
      writeFileSync(at(path), 'seen');
      const { stamp } = (await run(readStamps(at(), [path]))).get(path)!;
      const check = (hash?: string) =>
        run(checkUnchanged(at(), [{ path, stamp, hash }, { path: 'new' }]));
      check();
      writeFileSync(at(path), 'changed');
      assert.throws(() => check('0'.repeat(32)), {
        summary: `${path} has just changed on the cluster.`,
      });
      const hash = run(readHashes(at(), [path])).get(path);
      check(hash);
      writeFileSync(at('new'), '');
      assert.throws(() => check(hash), { kind: 'file-changed' });
    },
  );
});
