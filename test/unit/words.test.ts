// Holds what users read to a few rules of wording.
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import * as net from 'node:net';
import { globSync } from 'tinyglobby';
import manifest from '../../package.json';
import { localError, messageOf } from '../../src/base/errors';
import { describeOptions, describeValue, requestText } from '../../src/features/submit/requestText';
import { checkSuccess } from '../../src/remote/files/faults';

describe('messages', () => {
  it("name a setting's id only where its value is malformed", () => {
    const ids = Object.keys(manifest.contributes.configuration.properties)
      .join('|')
      .replaceAll('.', '\\.');
    const inProse = new RegExp(`\\w (${ids})\\b|(${ids}) (?!must be)\\w`);
    // A terminal has no Open Settings button.
    const lines = globSync('src/**/*.ts', { ignore: 'src/hosts/cli/**' })
      .flatMap((file) => fs.readFileSync(file, 'utf8').split('\n'))
      .filter((line) => !/^\s*(\/\/|\/?\*)/.test(line));
    assert.deepEqual(
      lines.filter((line) => inProse.test(line)),
      [],
    );
  });

  it('have title case in the titles of commands', () => {
    const small = /^(a|an|the|and|or|as|at|by|for|from|in|of|on|to|with|srun)$/;
    const strays = manifest.contributes.commands.filter(({ title }) =>
      title.split(' ').some((word) => /^[a-z]/.test(word) && !small.test(word)),
    );
    assert.deepEqual(strays, []);
  });

  it("word this computer's errors with no errno name", async () => {
    const failure = await fs.promises.readFile("no such, 'file'").catch((error: unknown) => error);
    assert.match(
      localError('read it', failure).message,
      /^Can't read it. “.*no such, 'file': No such file or directory” Check/,
    );
    const server = net.createServer().listen(0, '127.0.0.1');
    await new Promise((resolve) => server.once('listening', resolve));
    const { port } = server.address() as net.AddressInfo;
    const taken = await new Promise((resolve) =>
      net.createServer().on('error', resolve).listen(port, '127.0.0.1'),
    );
    server.close();
    assert.equal(messageOf(taken), `127.0.0.1:${port}: Address already in use`);
    for (const [raw, words] of [
      ['ENOSPC: no space left on device, write', 'No space left on device'],
      ["EPERM: operation not permitted, rename 'a' -> 'b'", 'a: Operation not permitted'],
      ['spawn /my tools/ssh EACCES', '/my tools/ssh: Permission denied'],
      ['connect ECONNREFUSED 127.0.0.1:22', '127.0.0.1:22: Connection refused'],
      ['read ECONNRESET', 'Connection reset by peer'],
      ['getaddrinfo ENOTFOUND login.invalid', 'login.invalid: No such host'],
      [
        "Unable to read file 'a' (NoPermissions (FileSystemError): Error: EACCES: permission denied, open '/a')",
        "Unable to read file 'a' (/a: Permission denied)",
      ],
      ["Can't read EDF files", "Can't read EDF files"],
    ])
      assert.equal(messageOf(new Error(raw)), words);
  });

  it("give the cause of a cluster file's failure, and name only the user's files", () => {
    for (const [attempt, stderr, reason] of [
      [
        'save /a/b',
        "dd: error writing '/a/.hpc-workbench.1': Disk quota exceeded",
        'Your quota is full.',
      ],
      [
        'save /a/b',
        "dd: failed to open '/a/.hpc-workbench.1': Permission denied",
        'Permission denied.',
      ],
      [
        'delete /a/b',
        "rm: cannot remove './b': Read-only file system",
        'The file system is read-only.',
      ],
      ['delete /a/b', "rm: cannot remove './b/c': Permission denied", 'Permission denied (b/c).'],
      [
        'move /a/b to /a/c',
        "mv: cannot move '/a/b' to '/a/c': Permission denied",
        'Permission denied.',
      ],
      [
        'delete /home',
        '/home holds your home folder: Operation not permitted',
        'It holds your home folder.',
      ],
      ['write in /a', '/a/b: Is a directory', 'That name is taken (/a/b).'],
      ['list /a', 'find: Stale file handle', '“find: Stale file handle”'],
    ] as const) {
      const output = { command: 'x', exitCode: 1, stdout: Buffer.of(), stderr: `${stderr}\n` };
      const start = `Can't ${attempt} on the cluster. ${reason} `;
      assert.throws(
        () => checkSuccess(output, attempt),
        (error: Error) => (assert.equal(error.message.slice(0, start.length), start), true),
      );
    }
  });
});

describe("sbatch's options in words", () => {
  it('have units, and lose nothing', () => {
    for (const [options, words] of [
      [
        '--partition=gpu --nodes=1 --ntasks=1 --gres=gpu:a100:1 -c 8 --mem=4096 --time=240',
        '1 × a100, 8 CPUs, 4 GiB, 4h, partition gpu',
      ],
      [
        '-N2 --gpus-per-node=4 --mem=0 -t 1-2:30',
        '2 nodes, 4 GPUs per node, all memory per node, 1d 2h 30m',
      ],
      ['-n 4 -c 2 --mem-per-cpu=500M', '4 tasks, 2 CPUs per task, 500 MiB per CPU'],
      ['-t 5 -t 0 --exclusive', 'no time limit, --exclusive'],
      ['--gres=gpu:1,tmp:5G --time=soon -N 2-4', '--gres=gpu:1,tmp:5G --time=soon -N 2-4'],
      ['-c 2 : -c 4', '-c 2 : -c 4'],
      ['', ''],
    ] as const)
      assert.equal(describeOptions(options.split(' ').filter(Boolean)), words);
  });

  it("count a script's own lines, unless an option beats them", () => {
    assert.deepEqual(requestText(['--mem-per-cpu=1G', '--hold'], ['--mem=8G', '-t90', '-Jname']), {
      summary: '1 GiB per CPU, 1h 30m',
      others: '--hold',
    });
  });

  it('give one value its unit', () => {
    assert.deepEqual(
      [describeValue('time', '45'), describeValue('mem', '2048'), describeValue('mem', '')],
      ['45m', '2 GiB', ''],
    );
  });
});
