import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { obstacles } from '../support/attaching';
import { nextOneTimeCode, PASSWORD } from '../support/credentials';
import { eventually } from '../support/eventually';
import { asUser, HOME, onLogin, sshdLogCount, untilState } from '../support/lab';
import { writeFiles } from '../support/project';
import { inExtension, inProfile, PROFILE, SSH_EXE, WindowsLaptop } from './laptop';

const FAILED = '^(Failed|error: PAM)';
const withSshExe = SSH_EXE ? it : it.skip;
const hostFor = (user: string) => ['Host hlrn', ' HostName login', ` User ${user}`];
const read = (name: string) => fs.readFileSync(inProfile(name), 'utf8');

/** Stands in for PowerShell's dialog, with a user who types ANSWER. */
const DIALOG = `const processes = require('node:child_process');
const { execFile } = processes;
processes.execFile = (program, args, options, done) => {
  if (!program.endsWith('powershell.exe')) return execFile(program, args, options, done);
  require('node:fs').writeFileSync(__dirname + '/asked', options.env.HPC_PROMPT);
  const reply = 'console.log("answer:" + btoa(process.env.ANSWER))';
  return execFile(process.execPath, ['-e', reply], options, done);
};`;

/** Counts the lines that sshd logs from now on. */
async function counter(pattern: string, host = 'login') {
  const before = await sshdLogCount(pattern, host);
  return async () => (await sshdLogCount(pattern, host)) - before;
}

function printed({ succeeded, stdout, stderr }: Record<string, unknown>): string {
  assert.ok(succeeded, String(stderr));
  return String(stdout).trim();
}

for (const transport of ['builtin', 'openssh']) {
  const suite = transport === 'builtin' || SSH_EXE ? describe : describe.skip;
  suite(`Windows, over ${transport}`, () => {
    const laptop = new WindowsLaptop();

    it('asks about a new host, for a password, and again if it was wrong', async () => {
      laptop.configure(hostFor('password-user'));
      fs.rmSync(inProfile('.ssh/known_hosts'));
      const failures = await counter(FAILED);
      const window = await laptop.openWindow({ transport, answers: ['yes', 'wrong', PASSWORD] });
      assert.equal(await window.connect(), 'password-user');
      const kinds = (await window.prompts()).map(({ kind }) => kind);
      assert.deepEqual([kinds, await failures()], [['host-key', 'secret', 'secret'], 1]);
    });

    // Wine's taskkill always fails, as it knows no /t.
    for (const server of ['login', 'gateway']) {
      for (const shareLogin of [true, false]) {
        it(`sends ${server} nothing for a dismissed prompt, with shareLogin ${shareLogin}`, async () => {
          const jump = server === 'gateway' ? [' ProxyJump password-user@gateway'] : [];
          laptop.configure([...hostFor('password-user'), ...jump]);
          const failures = await counter(FAILED, server);
          const closed = await counter('^Connection (closed|reset)', server);
          const window = await laptop.openWindow({ transport, ssh: { shareLogin } });
          await assert.rejects(window.connect(), { kind: 'cancelled' });
          await eventually('the server has seen it go', closed);
          assert.deepEqual([(await window.prompts()).length, await failures()], [1, 0]);
        });
      }
    }

    it('submits a project that has Windows line ends', async () => {
      writeFiles(inProfile('work'), {
        'job.sbatch': '#!/bin/bash\r\n#SBATCH -t 1\r\ncat "data/größe 1.txt" >~/seen\r\n',
        'data/größe 1.txt': 'forty-two',
      });
      const window = await laptop.openWindow({ transport });
      await untilState(await window.submit('work', 'job.sbatch'), 'COMPLETED');
      assert.equal(await onLogin('cat seen'), 'forty-two');
    });

    it('needs one login for two windows, 50 MB each way, attaching and two sessions', async () => {
      laptop.configure(hostFor('otp-user'));
      const logins = await counter('^Accepted');
      const first = await laptop.openWindow({ transport, answers: [await nextOneTimeCode()] });
      const second = await laptop.openWindow({ transport });
      assert.deepEqual([await first.connect(), await second.connect()], ['otp-user', 'otp-user']);

      const content = randomBytes(50e6);
      fs.writeFileSync(inProfile('large'), content);
      await second.upload('large', '/home/otp-user');
      assert.deepEqual(await first.download('/home/otp-user/large', 'work'), []);
      assert.ok(fs.readFileSync(inProfile('work/large')).equals(content));
      await asUser('otp-user', 'rm large');

      if (!SSH_EXE) for (const window of [first, second]) await window.standInForSsh();
      const { alias, jobId } = await first.attach();
      const session = async (env = {}) =>
        printed(await second.ssh(['--', alias, 'echo $SLURM_JOB_ID'], env));
      assert.deepEqual(await Promise.all([session(), session()]), [jobId, jobId]);
      assert.equal(await logins(), 1);
      if (!SSH_EXE) return;

      assert.deepEqual([printed(await first.terminal('id -un')), await logins()], ['otp-user', 1]);
      const onLoginNode = await second.ssh([await first.loginWindow(), 'hostname']);
      assert.deepEqual([printed(onLoginNode), await logins()], ['login', 1]);
      for (const window of [first, second]) await window.close();
      assert.equal(await first.killHolders(), 1);
      const SSH_ASKPASS = `"cmd.exe" /c echo ${await nextOneTimeCode()}&rem`;
      assert.equal(await session({ SSH_ASKPASS, SSH_ASKPASS_REQUIRE: 'force' }), jobId);
      assert.equal(await logins(), 2);
    });

    it('keeps the login when its window has gone, and ends it with Disconnect', async () => {
      const logins = await counter('^Accepted');
      const sessions = async () => (await onLogin('pgrep -u researcher sshd || true')).split('\n');
      // Wine may keep a killed process's socket open, and with it an earlier test's session.
      const earlier = await sessions();
      await (await laptop.openWindow({ transport })).connect();
      await laptop.closeWindow();
      const window = await laptop.openWindow({ transport });
      await window.connect();
      const [session] = (await sessions()).filter((id) => !earlier.includes(id));
      assert.deepEqual([Boolean(session), await logins()], [true, 1]);
      await window.disconnect();
      await eventually('it has ended', async () => !(await sessions()).includes(session!));
    });
  });
}

describe("Microsoft's ssh", () => {
  const laptop = new WindowsLaptop();
  const block = obstacles();

  withSshExe('attaches by the relay, on one login, where forwarding is forbidden', async () => {
    await block.noForwarding();
    laptop.configure(hostFor('otp-user'));
    const logins = await counter('^Accepted');
    const answers = [await nextOneTimeCode()];
    const window = await laptop.openWindow({ transport: 'openssh', answers });
    const { alias, jobId, route } = await window.attach();
    const session = await window.ssh([alias, 'echo $SLURM_JOB_ID']);
    assert.deepEqual([route, printed(session), await logins()], ['relay', jobId, 1]);
  });

  withSshExe(
    'gives VSCodium the shared login, or else one of its own through a dialog',
    async () => {
      laptop.configure(hostFor('otp-user'));
      const answers = [await nextOneTimeCode()];
      const window = await laptop.openWindow({ transport: 'openssh', answers });
      const { alias, jobId } = await window.attach();
      const attempts = await counter('^(Accepted|Failed|error: PAM)');
      const ask = (env = {}) => window.asVscodium(alias, 'echo $SLURM_JOB_ID', env);
      assert.equal(await ask(), `${jobId}\n`);
      await window.close();
      assert.equal(await window.killHolders(), 1);

      // Wine's PowerShell does nothing, as one that a policy bars.
      await assert.rejects(ask(), /The ProxyCommand ended.*No answer was given/);
      assert.equal(await attempts(), 0);

      fs.writeFileSync(inProfile('dialog.cjs'), DIALOG);
      const NODE_OPTIONS = `--require "${PROFILE.replaceAll('\\', '/')}/dialog.cjs"`;
      assert.equal(await ask({ NODE_OPTIONS, ANSWER: await nextOneTimeCode() }), `${jobId}\n`);
      assert.match(read('asked'), /one-time password/i);
      assert.equal(await attempts(), 1);
    },
  );

  withSshExe("costs no login attempt when its prompts' helper can't start", async () => {
    laptop.configure(hostFor('password-user'));
    const failures = await counter(FAILED);
    const window = await laptop.openWindow({ transport: 'openssh', answers: [PASSWORD] });
    fs.renameSync(inExtension('askpass.js'), inExtension('gone.js'));
    await assert
      .rejects(window.connect(), { kind: 'local-file', message: /shows ssh's prompts/ })
      .finally(() => fs.renameSync(inExtension('gone.js'), inExtension('askpass.js')));
    assert.equal(await failures(), 0);
  });

  withSshExe('passes two jump hosts with a config file whose path has a space', async () => {
    const jumps = [' HostName controller', ' ProxyJump gateway,login:22'];
    laptop.configure(['Host hlrn', ...jumps, 'Host *', ' User researcher'], '.ssh/my config');
    const ssh = { configFile: `${PROFILE}\\.ssh\\my config`, shareLogin: false };
    const window = await laptop.openWindow({ transport: 'openssh', ssh });
    const { alias, jobId } = await window.attach();
    const viaGateway = await counter('^Accepted', 'gateway');
    const session = await window.ssh(['-v', '-F', ssh.configFile, alias, 'echo $SLURM_JOB_ID']);
    const terminal = await window.terminal('id -un');
    assert.deepEqual([printed(session), printed(terminal)], [jobId, 'researcher']);
    assert.equal(await viaGateway(), 2);
    for (const { stderr } of [session, terminal]) assert.match(stderr, /cipher: aes256-gcm/);
  });

  for (const HOME of ['C:\\cygwin64\\home\\zoe', PROFILE]) {
    withSshExe(`finds our config file when HOME is ${HOME}`, async () => {
      const before = read('.ssh/config');
      const window = await laptop.openWindow({ transport: 'openssh', env: { HOME } });
      await window.include();
      const settings = printed(await window.ssh(['-G', 'hpc-workbench-include-check']));
      assert.match(settings, /^hostkeyalias hpc-workbench-include-check/m);
      await (await laptop.openWindow({ transport: 'openssh' })).removeInclude();
      assert.equal(read('.ssh/config'), before);
    });
  }
});

describe('a download to Windows', () => {
  const laptop = new WindowsLaptop();
  const connected = async () => {
    const window = await laptop.openWindow({ transport: 'builtin' });
    await window.connect();
    return window;
  };

  it('brings each file whole or names it, whatever its name', async () => {
    const twins = ['Data', 'data', 'Runs/a', 'runs/a', 'ΟΔΟΣ', 'οδοσ'];
    const forbidden = ['a:b', 'a?', 'a\\b', 'NUL', 'con.txt', 'Data.', 'Data ', 'aux/a'];
    const names = [...twins, ...forbidden, 'größe 1'];
    const write = 'mkdir -p out/{Runs,runs,aux}; for name; do printf %s "$name" >"out/$name"; done';
    await onLogin(write, ...names);
    const skipped = await (await connected()).download(`${HOME}/out`, 'work');
    const isNamed = (name: string) =>
      skipped.some(({ path }) => `${HOME}/out/${name}/`.startsWith(`${path}/`));
    const brought = names.filter((name) => !isNamed(name));
    assert.equal(brought.length, twins.length / 2 + 1);
    assert.deepEqual(
      brought.map((name) => read(`work/out/${name}`)),
      brought,
    );
    assert.equal(fs.readdirSync(inProfile('work/out')).length, brought.length);
  });

  for (const size of [10, 20e6]) {
    it(`keeps a file that is open, and replaces it with ${size} bytes once it is closed`, async () => {
      await onLogin('head -c "$1" /dev/zero >result', String(size));
      writeFiles(inProfile('work'), { result: 'old' });
      const window = await connected();
      const open = await window.openFile('work/result');
      const [skipped] = await window.download(`${HOME}/result`, 'work');
      assert.deepEqual([skipped?.path, read('work/result')], [`${HOME}/result`, 'old']);
      assert.match(skipped!.reason, /another program has it open/);
      await window.closeFile(open);
      assert.deepEqual(await window.download(`${HOME}/result`, 'work'), []);
      assert.equal(fs.statSync(inProfile('work/result')).size, size);
      assert.deepEqual(fs.readdirSync(inProfile('work')), ['result']);
    });
  }
});
