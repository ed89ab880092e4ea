import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { expiryOf } from '../../../src/remote/certificate';
import { makeKey, signCommand } from '../../support/credentials';
import { exec, sshdLogCount } from '../../support/lab';
import { Laptop } from '../../support/laptop';

describe('certificates', () => {
  const laptop = new Laptop();
  const key = path.join(laptop.sshFolder, 'cscs-key');
  const sign = (validity: string) => exec(signCommand(key, validity));
  const attempts = () => sshdLogCount('cert-user', 'gateway');
  beforeEach(async () => {
    await makeKey(key);
    laptop.configure(
      'Host hlrn\n HostName login\n ProxyJump gateway',
      'Host *\n User cert-user\n IdentityFile ~/.ssh/cscs-key\n IdentitiesOnly yes',
    );
  });

  it('reads the expiry that ssh-keygen signed, for each type of key #full', async () => {
    for (const type of ['ed25519', 'ecdsa', 'rsa']) {
      const file = await makeKey(path.join(laptop.storage, type), '', type);
      for (const [validity, expected] of [
        ['20200101Z:20310203040506Z', Date.UTC(2031, 1, 3, 4, 5, 6)],
        ['always:forever', Infinity],
      ] as const) {
        await exec(signCommand(file, validity));
        const text = fs.readFileSync(`${file}-cert.pub`, 'utf8');
        assert.deepEqual([expiryOf(text), expiryOf(text.slice(0, 90))], [expected, undefined]);
      }
    }
  });

  it('logs in through a jump host, and knows the time left', async () => {
    await sign('+1d');
    assert.equal((await laptop.cluster.connect()).user, 'cert-user');
    assert.equal(
      Math.round((laptop.cluster.snapshot.certificate!.expiresAt - Date.now()) / 3600_000),
      24,
    );
  });

  it('says that one has expired, tries it no more, and connects by itself after a renewal', async () => {
    await sign('+1d');
    const cluster = laptop.use({ site: 'cscs' });
    await cluster.connect();
    await cluster.connection.disconnect();
    await sign('-2d:-1d');
    const error = await cluster.connect().catch((reason) => reason);
    assert.match(error.message, /certificate .*cscs-key-cert.pub expired on .* "cscs-key sign"/);
    assert.doesNotMatch(error.message, /Permission denied/);
    const before = await attempts();
    await cluster.poll(0);
    await laptop.use({ site: 'cscs' }, laptop.openWindow()).poll(0);
    assert.equal(await attempts(), before);
    await sign('+1d');
    await cluster.poll(0);
    assert.equal(cluster.snapshot.connection.status, 'connected');
  });

  it('says so when the site needs one and there is none', async () => {
    await assert.rejects(laptop.use({ site: 'cscs' }).connect(), /have none yet.*cscs-key sign/);
  });

  it('is beyond the built-in client, which says so', async () => {
    await sign('+1d');
    await assert.rejects(
      laptop.use({ transport: 'builtin' }).connect(),
      /can't log in with a certificate/,
    );
  });
});
