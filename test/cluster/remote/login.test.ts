import assert from 'node:assert/strict';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import * as path from 'node:path';
import { installKey } from '../../../src/remote/keys';
import { HOME, onLogin } from '../../support/lab';
import { Laptop } from '../../support/laptop';

describe('logging in', () => {
  const laptop = new Laptop();

  for (const transport of ['openssh', 'builtin']) {
    for (const host of ['hlrn', 'researcher@login', 'ssh://researcher@login:22']) {
      it(`takes the host ${host} over ${transport}`, async () => {
        assert.deepEqual(await laptop.use({ host, transport }).connect(), {
          user: 'researcher',
          home: HOME,
          loginOptions: {},
          slurmConfig: [],
        });
      });
    }

    const failures = [
      ['nowhere.invalid', 'unknown-host', /Can't find the host nowhere.invalid.*spelling/],
      ['nobody@login', 'login-refused', /refused the login.*user name/],
      ['ssh://login:2', 'unreachable', /refused.*VPN/i],
      ['gateway', 'no-slurm', /gateway has no Slurm: sbatch.*login node/],
    ] as const;
    for (const [host, kind, message] of failures) {
      it(`explains ${kind} over ${transport}`, async () => {
        const cluster = laptop.use({ host, transport });
        await assert.rejects(cluster.connect(), { kind, message });
        assert.equal(cluster.snapshot.connection.status, 'failed');
      });
    }
  }

  it('explains a missing ssh, a missing config and a broken one', async () => {
    laptop.use({ transport: 'openssh' });
    laptop.ssh = { path: '/no/such/ssh' };
    await assert.rejects(laptop.cluster.connect(), { kind: 'no-ssh', setting: 'hpc.ssh.path' });
    laptop.ssh = { configFile: path.join(laptop.storage, 'config') };
    await assert.rejects(laptop.cluster.connect(), { kind: 'ssh-config' });
    writeFileSync(laptop.ssh.configFile!, 'Hots hlrn\n');
    await assert.rejects(laptop.cluster.connect(), { kind: 'ssh-config', message: /line 1/ });
  });

  it('blames no config for an ssh that was killed while reading it, and tries again', async () => {
    const configFile = path.join(laptop.storage, 'config');
    const include = `Include "${path.join(homedir(), '.ssh/config')}"\n`;
    writeFileSync(configFile, `${include}Match exec "kill -9 $PPID"\n`);
    laptop.ssh = { configFile };
    const cluster = laptop.use({ transport: 'openssh' });
    await assert.rejects(cluster.connect(), { kind: 'connection-lost', message: /was stopped/ });
    writeFileSync(configFile, include);
    await cluster.connection.resume();
    assert.equal(cluster.snapshot.connection.status, 'connected');
  });

  it('writes nothing in the home folder by connecting and polling', async () => {
    await laptop.cluster.refresh();
    assert.equal(laptop.cluster.snapshot.storage.last?.value[0]?.path, HOME);
    assert.equal(await onLogin('ls -A'), '.ssh');
  });

  it('makes no login for an action that was cancelled already', async () => {
    await assert.rejects(laptop.cluster.connect(AbortSignal.abort()), { kind: 'cancelled' });
    assert.equal(laptop.cluster.snapshot.connection.status, 'idle');
  });

  it('installs a key that authorized_keys holds only in a comment', async () => {
    const key = 'ssh-ed25519 AAAAretired laptop';
    await onLogin('cp .ssh/authorized_keys before; echo "# $1" >>.ssh/authorized_keys', key);
    await laptop.cluster.connect();
    await laptop.cluster.run(installKey(key));
    assert.equal(
      await onLogin('tail -n 2 .ssh/authorized_keys; cat before >.ssh/authorized_keys'),
      `# ${key}\n${key}`,
    );
  });

  it('stays disconnected until the user connects', async () => {
    await laptop.cluster.connect();
    await laptop.cluster.connection.disconnect();
    await laptop.cluster.refresh();
    assert.equal(laptop.cluster.snapshot.connection.status, 'disconnected');
  });

  it("ignores what the host's entry sets up for a terminal", async () => {
    appendFileSync(laptop.userConfig, '\nHost hlrn\n RemoteCommand top\n RequestTTY force\n');
    const before = readFileSync(laptop.userConfig);
    assert.equal((await laptop.cluster.connect()).user, 'researcher');
    assert.deepEqual(readFileSync(laptop.userConfig), before);
  });
});
