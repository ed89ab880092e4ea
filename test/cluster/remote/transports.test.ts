import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import * as path from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import { chooseTransport } from '../../../src/cluster/transports';
import type { Request } from '../../../src/remote/command';
import { HeldShell } from '../../../src/remote/heldShell/heldShell';
import { encodeRun, START_COMMAND, startInput } from '../../../src/remote/heldShell/protocol';
import { Login } from '../../../src/remote/login';
import type { Transport } from '../../../src/remote/transport';
import { eventually } from '../../support/eventually';
import { casesOf } from '../../support/fullRun';
import { exec, isRunning, killSessions, onLogin, resetHome } from '../../support/lab';
import { AWKWARD_NAMES } from '../../support/names';

const files = { folder: path.join(process.env.HPC_LAB!, 'ssh'), client: 'dist/askpass.js' };
const transportNamed = (transport: Transport['name']) =>
  chooseTransport({ name: 'hlrn', host: 'hlrn', transport }, { shareLogin: false }, files);

for (const name of ['openssh', 'builtin', 'local'] as const) {
  describe(`a channel of the ${name} transport`, () => {
    async function open(commandLine: string) {
      const login = new Login('silent');
      const channel = await (await transportNamed(name)).open(commandLine, login);
      void channel.closed.then(() => login.finish());
      return channel;
    }

    it('carries input, output, errors and the exit status', async () => {
      const { stdin, stdout, stderr, closed } = await open('tr a b; echo oops >&2; exit 7');
      stdin.end('aha');
      assert.deepEqual(await Promise.all([text(stdout), text(stderr), closed]), [
        'bhb',
        'oops\n',
        7,
      ]);
    });

    it('holds the sender back while nothing reads, and loses nothing', async () => {
      const { stdout, stderr } = await open(
        'echo start >&2; head -c 30000000 /dev/zero; echo end >&2',
      );
      let said = '';
      stderr.on('data', (data) => (said += data));
      await eventually('it starts', () => said);
      await setTimeout(700);
      assert.equal(said, 'start\n');
      assert.equal((await buffer(stdout)).length, 30_000_000);
    });

    it('ends when it is closed', async () => {
      const channel = await open('echo up; cat');
      await once(channel.stdout, 'data');
      channel.close();
      assert.notEqual(
        await Promise.race([channel.closed, setTimeout(20_000, 'open', { ref: false })]),
        'open',
      );
    });
  });

  describe(`the held shell over ${name}`, () => {
    let shell: HeldShell;
    beforeEach(
      async () => (shell = await HeldShell.open(await transportNamed(name), new Login('silent'))),
    );
    afterEach(() => shell.close());

    it('keeps output, errors and the exit status apart', async () => {
      const output = await shell.request({ argv: ['sh', '-c', 'printf a; printf b >&2; exit 3'] });
      assert.deepEqual([output.stdout.toString(), output.stderr, output.exitCode], ['a', 'b', 3]);
    });

    it('reports a missing program', async () => {
      assert.equal((await shell.request({ argv: ['no-such-program'] })).exitCode, 127);
    });

    it('passes any argument as text', async () => {
      const word = fc.string({ unit: 'binary' }).filter((text) => !text.includes('\0'));
      await fc.assert(
        fc.asyncProperty(fc.array(word, { minLength: 1 }), async (words) => {
          const { stdout } = await shell.request({ argv: ['printf', '%s\\0', ...words] });
          assert.deepEqual(stdout.toString().split('\0').slice(0, -1), words);
        }),
        { seed: 1, numRuns: 30, examples: [[AWKWARD_NAMES], [['', '\\', '\n']]] },
      );
    });

    it('keeps the bytes of parallel requests apart', async () => {
      const inputs = [0, 1, 719, 720, 721, 300_000, 300_001, 1_000_000].map((n) => randomBytes(n));
      const outputs = await Promise.all(
        inputs.map((stdin) => shell.request({ argv: ['cat'], stdin })),
      );
      outputs.forEach(({ stdout }, index) => assert.ok(stdout.equals(inputs[index]!)));
    });

    it('keeps raw output apart from other raw output and from encoded output', async () => {
      const encodings = ['raw', 'raw', 'raw', undefined, 'raw', 'raw', 'zip', 'zip'] as const;
      const inputs = [0, 1, 3_000_000, 70_000, 2_000_001, 500_000, 0, 90_000].map((n) =>
        randomBytes(n),
      );
      const outputs = await Promise.all(
        inputs.map((stdin, index) =>
          shell.request({ argv: ['cat'], stdin, encoding: encodings[index] }),
        ),
      );
      outputs.forEach(({ stdout }, index) => assert.ok(stdout.equals(inputs[index]!)));
    });

    it('runs a prelude for its own request alone, and gives the status of what follows', async () => {
      const argv = ['sh', '-c', 'printf %s "${COLOUR-none}"; echo no >&2; exit 3'];
      for (const encoding of [undefined, 'raw', 'zip'] as const) {
        const output = await shell.request({ argv, prelude: 'export COLOUR=red', encoding });
        assert.deepEqual(
          [String(output.stdout), output.stderr, output.exitCode],
          ['red', 'no\n', 3],
        );
      }
      assert.equal(String((await shell.request({ argv })).stdout), 'none');
    });

    it('answers while a raw request hangs with its input unread', async () => {
      const controller = new AbortController();
      const stuck: Request = {
        argv: ['sleep', '604'],
        stdin: randomBytes(1_000_000),
        encoding: 'raw',
      };
      const slow = shell.request(stuck, controller.signal);
      await eventually('it runs', () => isRunning('sleep 604'));
      const next = shell.request({ argv: ['sh', '-c', 'printf a; exit 3'], encoding: 'raw' });
      assert.equal((await shell.request({ argv: ['true'] })).exitCode, 0);
      const zipped = await shell.request({ argv: ['printf', 'b'], encoding: 'zip' });
      assert.equal(String(zipped.stdout), 'b');
      assert.deepEqual([(await next).stdout.toString(), (await next).exitCode], ['a', 3]);
      controller.abort();
      await assert.rejects(slow, { kind: 'cancelled' });
    });

    it('answers while another request hangs, and stops that one on abort', async () => {
      const controller = new AbortController();
      const slow = shell.request({ argv: ['sh', '-c', 'sleep 601; true'] }, controller.signal);
      assert.equal((await shell.request({ argv: ['true'] })).exitCode, 0);
      await eventually('it runs', () => isRunning('sleep 601'));
      controller.abort();
      await assert.rejects(slow, { kind: 'cancelled' });
      await eventually('it has gone', async () => !(await isRunning('sleep 601')));
    });

    it('stops a request that times out, and goes on', async () => {
      await assert.rejects(shell.request({ argv: ['sleep', '602'], timeoutMs: 1 }), {
        kind: 'timeout',
      });
      assert.equal((await shell.request({ argv: ['sleep', '0.2'] })).exitCode, 0);
      await eventually('it has gone', async () => !(await isRunning('sleep 602')));
    });

    it('fails open requests and leaves no process when it closes', async () => {
      const slow = shell.request({ argv: ['sleep', '603'] });
      await eventually('it runs', () => isRunning('sleep 603'));
      shell.close();
      await assert.rejects(slow, { kind: 'cancelled' });
      await eventually('it has gone', async () => !(await isRunning('sleep 603')));
      await eventually(
        'the server has gone',
        async () => !(await isRunning('bash .* hpc-workbench')),
      );
    });

    it('lets a request clean up that is stopped just before it closes', async () => {
      const controller = new AbortController();
      const body = 'trap "sleep 0.2 && touch cleaned" EXIT; sleep 604';
      const slow = shell.request({ argv: ['bash', '-c', body] }, controller.signal);
      await eventually('it runs', () => isRunning('sleep 604'));
      controller.abort();
      shell.close();
      await assert.rejects(slow, { kind: 'cancelled' });
      shell = await HeldShell.open(await transportNamed(name), new Login('silent'));
      const remove = () => shell.request({ argv: ['rm', 'cleaned'] });
      await eventually('it has cleaned up', async () => (await remove()).exitCode === 0);
    });

    it('refuses an argument with a NUL, which would end it early', async () => {
      await assert.rejects(shell.request({ argv: ['echo', 'a\0run'] }), { kind: 'bad-input' });
    });
  });
}

describe('the held shell', () => {
  afterEach(resetHome);

  it("keeps bash's notes on finished requests out of the error for a lost link", async () => {
    const shell = await HeldShell.open(await transportNamed('openssh'), new Login('silent'));
    for (let count = 0; count < 5; count++) await shell.request({ argv: ['true'] });
    await killSessions('researcher');
    assert.doesNotMatch((await shell.closed).message, /_hpc_/);
  });

  it("keeps a raw request that is stopped as it starts out of the next one's output", async () => {
    const shell = await HeldShell.open(await transportNamed('builtin'), new Login('silent'));
    const flood = 'exec 3< <(head -c 1M /dev/zero | cksum); head -c 3M /dev/zero; cat <&3 >&2';
    const next: Request = { argv: ['sh', '-c', 'sleep 0.005; printf a'], encoding: 'raw' };
    const lengths = new Set<number>();
    for (let round = 0; round < casesOf(200); round++) {
      const stop = new AbortController();
      const stopped = shell.request({ argv: ['bash', '-c', flood], encoding: 'raw' }, stop.signal);
      stopped.catch(String);
      if (round % 2) await setTimeout(round % 7);
      stop.abort();
      lengths.add((await shell.request(next)).stdout.length);
    }
    shell.close();
    assert.deepEqual([...lengths], [1]);
  });

  it('leaves no process of a request that is stopped as it starts', async () => {
    async function startAndStop(): Promise<HeldShell> {
      const shell = await HeldShell.open(await transportNamed('local'), new Login('silent'));
      for (let round = 0; round < casesOf(250); round++) {
        await assert.rejects(shell.request({ argv: ['sleep', '604'], timeoutMs: 1 }));
        await shell.request({ argv: ['true'] });
      }
      return shell;
    }
    // The race needs busy cores.
    const shells = await Promise.all(Array.from({ length: 4 }, startAndStop));
    await eventually('all have gone', async () => !(await isRunning('sleep 604')));
    for (const shell of shells) shell.close();
  });

  it('never runs a request that was cut short', async () => {
    const request = (file: string) =>
      Buffer.concat(encodeRun(1, { argv: ['tee', file], stdin: Buffer.from('abc') })).toString();
    const send = (text: string) => exec(['ssh', 'hlrn', START_COMMAND], startInput('>') + text);
    await Promise.all([1, 4, 6, 8].map((cut) => send(request('cut').slice(0, -cut)).catch(String)));
    assert.equal(await onLogin('ls'), '');
  });
});
