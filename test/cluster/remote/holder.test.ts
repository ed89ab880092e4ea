import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:net';
import * as path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { isAlive } from '../../../src/base/processes';
import { attachToNewJob } from '../../../src/features/attach/attach';
import { ensureIncluded } from '../../../src/features/setup/sshInclude';
import { terminalCommand } from '../../../src/features/shared/terminal';
import { Login } from '../../../src/remote/login';
import { isAnswering } from '../../../src/remote/sharing/address';
import { startHolder } from '../../../src/remote/sharing/startHolder';
import { obstacles, planOf } from '../../support/attaching';
import { nextOneTimeCode, withAgent } from '../../support/credentials';
import { eventually } from '../../support/eventually';
import { asRoot, exec, HOME, onLogin, sshdLogCount } from '../../support/lab';
import { Laptop } from '../../support/laptop';

const WITH_CODE = 'Host hlrn\n HostName login\n User otp-user';

for (const transport of ['openssh', 'builtin']) {
  describe(`the process that holds a login over ${transport}`, () => {
    const laptop = new Laptop();
    const block = obstacles();
    let loginsBefore: number;
    const logins = async () => (await sshdLogCount('^Accepted')) - loginsBefore;
    const window = () => laptop.use({ transport }, laptop.openWindow());
    const ours = () => laptop.workbench.sshConfig.folder;
    const folder = () =>
      path.join(
        ours(),
        fs.readdirSync(ours()).find((name) => /^login-\w+$/.test(name))!,
      );
    const address = () => JSON.parse(fs.readFileSync(path.join(folder(), 'address.json'), 'utf8'));
    const untilGone = (id: number) => eventually('it has ended', async () => !isAlive(id));
    const attach = async () => {
      await ensureIncluded(laptop.workbench);
      return attachToNewJob(laptop.workbench, laptop.cluster, planOf());
    };
    const terminal = async (options: string[], command: string) => {
      const { program, args } = await terminalCommand(laptop.workbench, laptop.cluster);
      return [program, ...options, ...args, command];
    };

    beforeEach(async () => {
      laptop.ssh = { canMultiplex: false };
      laptop.use({ transport });
      laptop.answer = nextOneTimeCode;
      loginsBefore = await sshdLogCount('^Accepted');
    });

    it('is made once by windows that start together, and ends with Disconnect', async () => {
      laptop.configure(WITH_CODE);
      const windows = [laptop.cluster, window(), window()];
      const sessions = await Promise.all(windows.map((one) => one.connection.connect()));
      assert.deepEqual([laptop.prompts.length, await logins()], [1, 1]);
      assert.ok(sessions.every(({ needsUser }) => needsUser));
      const { processId } = address();
      await windows[1]!.connection.logOut();
      await untilGone(processId);
      assert.deepEqual(fs.readdirSync(folder()), []);
      await eventually(
        'nothing is left',
        async () =>
          !(await asRoot('login', 'find /tmp -maxdepth 1 -name "hpc-workbench-*" -user otp-user')),
      );
    });

    it('is replaced at the next action if it is killed, or is of another version #full', async () => {
      await laptop.cluster.connect();
      const killed = address().processId;
      process.kill(killed, 'SIGKILL');
      await untilGone(killed);
      assert.equal(
        await laptop.cluster.run({ argv: ['echo', 'hi'], parse: ({ stdout }) => String(stdout) }),
        'hi\n',
      );

      const older = address();
      fs.writeFileSync(
        path.join(folder(), 'address.json'),
        JSON.stringify({ ...older, protocol: 0 }),
      );
      await window().connect();
      laptop.workbench.dispose();
      await untilGone(older.processId);
      assert.deepEqual([await logins(), await isAnswering(address())], [3, true]);
    });

    it("gives a terminal its size, the site's variables, its errors and its exit status #full", async () => {
      await laptop.cluster.connect();
      const facts =
        'echo $PATH $SLURM_CONF $(umask) $(ulimit -n); env -u MAIL | cut -d= -f1 | sort';
      assert.equal(await exec(await terminal([], facts)), await exec(['ssh', 'hlrn', facts]));
      await assert.rejects(exec(await terminal([], 'echo no >&2; exit 7')), {
        code: 7,
        message: /^no$/m,
      });
      const words = (await terminal(['-t'], 'stty size')).map((word) => `'${word}'`).join(' ');
      assert.match(
        await exec(['script', '-qec', `stty rows 31 cols 97; ${words}`, '/dev/null']),
        /31 97\r$/m,
      );
      assert.equal(await logins(), 2);
    });

    it("leads each terminal's X11 and RemoteForward back to it, as far as the site allows #full", async () => {
      // Each answers with its name, as a display and as a port.
      const servers = ['one', 'two'].map((name, index) =>
        createServer((socket) => socket.once('data', () => socket.end(name))).listen(6071 + index),
      );
      const overX11 = `python3 -c '
import os, socket, subprocess
cookie = subprocess.check_output(["xauth", "list", "unix:" + os.environ["DISPLAY"].split(":")[1]]).split()[-1]
link = socket.create_connection(("localhost", 6000 + int(float(os.environ["DISPLAY"].split(":")[1]))))
link.send(b"l\\0\\13\\0\\0\\0\\22\\0\\20\\0\\0\\0MIT-MAGIC-COOKIE-1\\0\\0" + bytes.fromhex(cookie.decode()))
print(link.recv(9).decode())'`;
      const overPort = 'exec 3<>/dev/tcp/localhost/18071; echo >&3; cat <&3';
      const ask = async (display: number, command: string, options: string[] = []) =>
        exec(['env', `DISPLAY=127.0.0.1:${display}`, ...(await terminal(options, command))]);
      laptop.configure(
        'Host hlrn\n HostName login\n User researcher\n ForwardX11 yes\n ForwardX11Trusted yes',
        ' RemoteForward 18071 127.0.0.1:6071',
      );
      try {
        await laptop.cluster.connect();
        assert.equal(await ask(71, `echo "[$DISPLAY]"; ${overPort}`), '[]\none');
        await eventually(
          'the port is free',
          async () => !(await onLogin('ss -Hltn sport = 18071')),
        );
        const overSocket = `python3 -c 'import socket as s; a = s.socket(s.AF_UNIX); a.connect("back"); a.send(b"?"); print(a.recv(9).decode())'; rm back`;
        assert.equal(await ask(71, overSocket, ['-R', `${HOME}/back:127.0.0.1:6072`]), 'two');
        assert.equal(await logins(), 1);

        await laptop.cluster.connection.logOut();
        await block.sshdRule('X11Forwarding yes');
        await block.sshdRule('PermitListen 18072');
        await laptop.cluster.connect();
        const first = ask(71, `touch up; until [ -e go ]; do sleep 0.1; done; ${overX11}`);
        await eventually('the first is open', () => onLogin('ls up'));
        assert.deepEqual([await ask(72, `${overX11}; touch go`), await first], ['two', 'one']);
        await assert.rejects(ask(71, overPort), /Connection refused/);
        assert.equal(await logins(), 2);
      } finally {
        for (const server of servers) server.close();
      }
    });

    it('passes on all of both outputs when both back up', async () => {
      const flood = 'head -c 6000000 /dev/zero & head -c 6000000 /dev/zero >&2; wait; exit 3';
      const [program, ...args] = await terminal([], flood);
      const ssh = spawn(program!, args);
      const [status, out, err] = await Promise.all([
        once(ssh, 'close'),
        buffer(ssh.stdout),
        buffer(ssh.stderr),
      ]);
      assert.deepEqual([status[0], out.length, err.length], [3, 6e6, 6e6]);
    });

    it("opens a terminal on the new login after the host's entry has changed #full", async () => {
      await laptop.cluster.connect();
      await laptop.cluster.connection.disconnect();
      laptop.configure(
        'Host hlrn\n HostName login\n User researcher\n ProxyJump researcher@gateway',
      );
      assert.deepEqual(
        [await exec(await terminal([], 'id -un')), await logins()],
        ['researcher', 2],
      );
    });

    it('gives a terminal the agent if the config and the site allow it #full', () =>
      withAgent([path.join(laptop.sshFolder, 'id_ed25519')], async () => {
        laptop.configure('Host hlrn\n HostName login\n User researcher\n ForwardAgent yes');
        const keys = async () => exec(await terminal([], 'ssh-add -L 2>/dev/null | wc -l'));
        assert.equal(await keys(), '1');
        await laptop.cluster.connection.disconnect();
        await block.sshdRule('AllowAgentForwarding no');
        assert.deepEqual([await keys(), await keys(), await logins()], ['0', '0', 2]);
      }));

    it('carries scp and rsync through an alias, which logs in itself once it is gone #full', async () => {
      const { alias, jobId, route } = await attach();
      const [up, down] = ['up', 'down'].map((name) => path.join(laptop.storage, name));
      fs.writeFileSync(up!, randomBytes(20e6));
      await exec(['scp', up!, `${alias}:copy`]);
      await exec(['rsync', `${alias}:copy`, down!]);
      assert.ok(fs.readFileSync(up!).equals(fs.readFileSync(down!)));
      assert.deepEqual([route, await logins()], ['forward', 1]);

      laptop.workbench.dispose();
      const { processId } = address();
      process.kill(processId, 'SIGKILL');
      await untilGone(processId);
      const session = () => exec(['sh', '-c', 'ssh "$0" "echo \\$SLURM_JOB_ID" 2>&1', alias]);
      assert.deepEqual([await session(), await logins()], [jobId, 2]);
      fs.rmSync(folder(), { recursive: true });
      assert.deepEqual([await session(), await logins()], [jobId, 3]);
    });

    it('forwards nothing at a site that forbids it, and ends a relay with its client #full', async () => {
      await block.noForwarding();
      laptop.configure(WITH_CODE);
      const { alias, route, jobId } = await attach();
      assert.deepEqual([route, await exec(['ssh', alias, 'echo $SLURM_JOB_ID'])], ['relay', jobId]);
      const forward = ['ssh', '-F', path.join(folder(), 'config'), '-W', 'localhost:22', 'any'];
      await assert.rejects(exec(forward), /open failed/);
      const client = spawn('ssh', [alias, 'echo in; sleep 600']);
      await once(client.stdout, 'data');
      client.kill('SIGKILL');
      await eventually(
        'the relay has ended',
        async () => (await asRoot('login', 'squeue -hs -o %j')) === 'batch',
      );
      assert.equal(await logins(), 1);
    });

    it('forwards nothing for a key that may not #full', async () => {
      await onLogin('sed -i "s/^/no-port-forwarding /" .ssh/authorized_keys');
      await laptop.cluster
        .connect()
        .finally(() => onLogin('sed -i "s/^no-port-forwarding //" .ssh/authorized_keys'));
      const forward = ['ssh', '-F', path.join(folder(), 'config'), '-W', 'localhost:22', 'any'];
      await assert.rejects(exec(forward), /open failed/);
    });

    it('leaves a window and a terminal to log in themselves where it has no room #full', async () => {
      await block.sshdRule('MaxSessions 1');
      await laptop.cluster.connect();
      assert.equal(await logins(), 1);
      await window().connect();
      assert.equal(await logins(), 2);
      assert.equal(await exec(await terminal([], 'id -un')), 'researcher');
      assert.equal(await logins(), 3);
    });

    it('lets no other user of the laptop in', async () => {
      await laptop.cluster.connect();
      const asOther = (...argv: string[]) =>
        exec([
          'setpriv',
          '--reuid=nobody',
          '--regid=nogroup',
          '--clear-groups',
          '--reset-env',
          ...argv,
        ]);
      for (const name of fs.readdirSync(folder()))
        await assert.rejects(asOther('cat', path.join(folder(), name)), /Permission denied/);
      const ssh = `ssh -F none -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -p ${address().port}`;
      const withOwnKey = `cd "$(mktemp -d)"; ssh-keygen -qt ed25519 -N '' -f k; ${ssh} -i k program@127.0.0.1 true`;
      await assert.rejects(asOther('sh', '-c', withOwnKey), /Permission denied \(publickey\)/);
      const listening = (await exec(['ss', '-Hltnp']))
        .split('\n')
        .filter((line) => line.includes(`pid=${address().processId},`));
      assert.deepEqual(
        listening.map((line) => line.split(/\s+/)[3]),
        [`127.0.0.1:${address().port}`],
      );
    });

    if (transport === 'builtin') {
      it('ends by itself when nothing has used it for a while #full', async () => {
        const held = path.join(laptop.storage, 'held');
        const order = {
          host: 'hlrn',
          settings: {},
          askpass: { folder: '', client: '' },
          folder: held,
          persistMs: 500,
        };
        const { processId } = await startHolder(
          path.resolve('dist/login-holder.js'),
          order,
          new Login('silent'),
        );
        assert.equal(
          await exec(['ssh', '-F', path.join(held, 'config'), 'any', 'sleep 1; echo on']),
          'on',
        );
        await untilGone(processId);
        assert.deepEqual(fs.readdirSync(held), []);
      });
      return;
    }

    it("gives a terminal X11 by the same login where the site's rules can't be read #full", async () => {
      await block.sshdRule('X11Forwarding yes');
      await block.hiddenSshdConfig();
      laptop.configure(WITH_CODE, ' ForwardX11 yes', ' ForwardX11Trusted yes');
      const words = await terminal([], 'echo $DISPLAY');
      assert.match(await exec(['env', 'DISPLAY=127.0.0.1:71', ...words]), /^localhost:\d+\.0$/);
      const display = { argv: ['printenv', 'DISPLAY'], parse: ({ stdout }) => String(stdout) };
      assert.deepEqual([await laptop.cluster.run(display), await logins()], ['', 1]);
    });

    it("relays, and forwards nothing, where the site's rules can't be read #full", async () => {
      await block.hiddenSshdConfig();
      laptop.configure(WITH_CODE);
      const { alias, route } = await attach();
      assert.deepEqual(
        [route, await exec(['ssh', alias, 'id -un']), await logins()],
        ['relay', 'otp-user', 1],
      );
    });

    it('gives way to the built-in client where the home folder has a % in its name #full', async () => {
      // ssh asks the account database, so it alone gets another.
      const [passwd, ssh] = ['passwd', 'ssh'].map((name) => path.join(laptop.storage, name));
      fs.writeFileSync(passwd!, 'root:x:0:0::/tmp/100%:/bin/sh\n');
      const script = `#!/bin/sh\nexec unshare -m sh -c 'mount --bind ${passwd} /etc/passwd && exec ssh "$@"' - "$@"`;
      fs.writeFileSync(ssh!, script, { mode: 0o755 });
      laptop.ssh = { canMultiplex: false, path: ssh, configFile: laptop.userConfig };
      await assert.rejects(laptop.cluster.connect(), /home folder with a %/);
      const { transport: chosen } = await laptop.use({}).connection.connect();
      assert.deepEqual(
        [chosen.name, await exec(await terminal([], 'id -un'))],
        ['builtin', 'researcher'],
      );
      const { alias } = await attach();
      assert.equal(await exec([ssh!, '-F', laptop.userConfig, alias, 'id -un']), 'researcher');
      assert.equal(await logins(), 1);
    });

    it('spends one login on a window where the user may run no sshd', async () => {
      await block.noSshdProgram('login');
      laptop.configure(WITH_CODE);
      assert.equal((await laptop.cluster.connect()).user, 'otp-user');
      const { asksAgain } = await terminalCommand(laptop.workbench, laptop.cluster);
      assert.deepEqual([await logins(), asksAgain], [1, true]);
    });
  });
}
