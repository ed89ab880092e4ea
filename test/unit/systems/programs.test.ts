// Starting programs on the laptop. These use the system's own ssh, and connect to nothing.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { promisify } from 'node:util';
import { buildSync } from 'esbuild';
import { makeOwnFolder, restrictToOwner } from '../../../src/base/accessLists';
import { runProgram } from '../../../src/base/programs';
import type { JobEntry } from '../../../src/remote/config/entry';
import { renderEntry } from '../../../src/remote/config/render';
import { createKey } from '../../../src/remote/keys';
import { Login } from '../../../src/remote/login';
import { bridgePrompts } from '../../../src/remote/openssh/askpass';
import { socketPath } from '../../../src/remote/openssh/sockets';
import { inspectSsh } from '../../../src/remote/openssh/version';
import { findProgram, findSsh } from '../../../src/remote/sshProgram';
import { examples, inFolder, posixOnly, scratchFolder } from '../../support/helpers';
import { JOB_ENTRY } from '../../support/jobEntry';

const AWKWARD_FOLDER = "Ann O'Lee (100%) & co";

describe('finding a program on Windows', () => {
  const scratch = scratchFolder();
  const program = (name: string): string => {
    fs.writeFileSync(scratch(name), '', { mode: 0o755 });
    return scratch(name);
  };

  it('takes an executable, and no shim that needs cmd.exe', async () => {
    const files = ['a.exe', 'b.EXE', 'c.cmd', 'd.BAT'].map(program);
    const found = await Promise.all(files.map((file) => findProgram(file, 'win32')));
    assert.deepEqual(found, [files[0], files[1], undefined, undefined]);
  });

  it('says what is wrong with a batch file for ssh', async () => {
    await assert.rejects(findSsh({ path: program('ssh.bat') }, 'win32'), /batch file.*ssh\.exe/);
  });

  it('passes over the current folder, which may be a cloned repository', async () => {
    const { PATH } = process.env;
    program('cloned.exe');
    process.env.PATH = `.${path.delimiter}${PATH}`;
    await inFolder(scratch(), async () => {
      assert.equal(await findProgram('cloned.exe', 'win32'), undefined);
    }).finally(() => (process.env.PATH = PATH));
  });
});

describe("an alias's ProxyCommand", () => {
  const scratch = scratchFolder();
  const job: JobEntry = { ...JOB_ENTRY, ssh: 'C:\\ssh.exe' };
  const files = {
    keyFile: '/id',
    knownHostsFile: '/known',
    askFile: '/ask-on-desktop.sh',
    desktopLogin: ['node', '/login.cjs'],
  };
  const render = (entry: Partial<JobEntry>, platform: NodeJS.Platform): string =>
    renderEntry({ ...job, ...entry }, files, platform);

  const options = '-o RemoteCommand=none';
  const forward = `${options} -W "[%h]:%p" hlrn`;
  examples(
    (entry: Partial<JobEntry>) =>
      /^Host \w[^]*ProxyCommand (.*)/m.exec(render(entry, 'win32'))?.[1],
    [
      [{ ssh: 'C:\\OpenSSH\\ssh.EXE' }, `"C:/OpenSSH/ssh.EXE" ${forward}`],
      [{ configFile: '\\\\files\\5% a\\c' }, `"C:/ssh.exe" -F "//files/5%% a/c" ${forward}`],
      [
        { jumpCommand: 'a "b \\"c\\""', ciphers: 'x,y' },
        `"C:/ssh.exe" -o "Ciphers=x,y" -o "ProxyCommand=a \\"b \\\\\\"c\\\\\\"\\"" ${forward}`,
      ],
      [
        { relay: "srun bash -c 'cat <&3 & cat'" },
        `"C:/ssh.exe" ${options} -o ClearAllForwardings=yes -Tax hlrn "srun bash -c 'cat <&3 & cat'"`,
      ],
    ],
  );

  for (const platform of new Set([process.platform, 'win32'] as const)) {
    it(`hands a path whole to the inner ssh, as written for ${platform}`, async () => {
      // The inner ssh stops at a config that is missing, and names it.
      const ssh = await findSsh({});
      const configFile = scratch(AWKWARD_FOLDER, 'missing');
      fs.writeFileSync(scratch('config'), render({ ssh, configFile }, platform));
      const { stderr } = await runProgram(ssh, ['-F', scratch('config'), job.alias]);
      assert.ok(stderr.includes(`/${AWKWARD_FOLDER}/missing: `), stderr);
    });
  }
});

describe("Windows' access lists", () => {
  const scratch = scratchFolder();

  posixOnly('are set once for a folder, to be inherited, and for a key alone', async () => {
    const standIns = {
      whoami: `printf '"pc\\\\zoe","S-1-5-21-7-1001"\\r\\n'`,
      icacls: 'echo "$*" >>"$SystemRoot/calls"',
    };
    fs.mkdirSync(scratch('System32'));
    for (const [name, body] of Object.entries(standIns))
      fs.writeFileSync(scratch('System32', `${name}.exe`), `#!/bin/sh\n${body}`, { mode: 0o755 });
    process.env.SystemRoot = scratch();
    try {
      await makeOwnFolder(scratch('ours'), 'win32');
      await makeOwnFolder(scratch('ours'), 'win32');
      await restrictToOwner(scratch('id'), 'win32');
    } finally {
      delete process.env.SystemRoot;
    }
    const call = (name: string, rights: string) =>
      `${scratch(name)} /inheritance:r /grant:r *S-1-5-21-7-1001:${rights} *S-1-5-18:${rights}\n`;
    const calls = fs.readFileSync(scratch('calls'), 'utf8');
    assert.equal(calls, call('ours', '(OI)(CI)F') + call('id', 'F'));
  });
});

describe('the askpass bridge', () => {
  const scratch = scratchFolder();

  it("carries a prompt of OpenSSH's and its answer, from a folder with an awkward name", async () => {
    const folder = scratch(AWKWARD_FOLDER);
    const client = path.join(folder, 'askpass.js');
    const entryPoints = ['src/remote/openssh/askpassClient.ts'];
    buildSync({ entryPoints, outfile: client, bundle: true, platform: 'node' });
    const passphrase = 'a "b" %PATH% & ^c\\';
    const publicKey = await createKey(scratch('id'), passphrase);

    const ssh = await inspectSsh({});
    const login = new Login('interactive', async () => passphrase);
    const { cwd, env, findFault } = await bridgePrompts(
      login,
      ssh,
      { folder, client },
      () => '',
      () => undefined,
    );
    assert.equal(await findFault(), undefined);
    const { stdout } = await promisify(execFile)(
      path.join(path.dirname(ssh.path), 'ssh-keygen'),
      ['-y', '-f', scratch('id')],
      { cwd, env, timeout: 30_000 },
    ).finally(() => login.finish());
    assert.equal(stdout.trim(), publicKey);
    assert.match(JSON.stringify(login.asked), /^\[\{"kind":"secret","text":"Enter passphrase/);
  });

  posixOnly(
    "finds a socket a path within macOS's 104 bytes, with room for ssh's suffix",
    async () => {
      const socket = await socketPath(scratch('é'.repeat(40)), 'cm-0123456789abcdef');
      assert.ok(Buffer.byteLength(socket) + 17 < 104, socket);
    },
  );
});
