import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { Laptop } from '../../support/laptop';

describe('choosing a transport', () => {
  const laptop = new Laptop();
  const via = async () => (await laptop.cluster.connection.connect()).transport.name;

  it("takes the built-in client when there is no ssh, or Windows 10's", async () => {
    laptop.ssh = { path: path.join(laptop.storage, 'ssh') };
    assert.equal(await via(), 'builtin');
    laptop.cluster.restart();
    fs.writeFileSync(laptop.ssh.path!, '#!/bin/sh\necho OpenSSH_for_Windows_8.1p1 >&2', {
      mode: 0o755,
    });
    assert.equal(await via(), 'builtin');
    laptop.cluster.restart();
    laptop.ssh = {};
    assert.equal(await via(), 'openssh');
  });

  it('never lets the built-in client go round a ProxyCommand', async () => {
    fs.appendFileSync(laptop.userConfig, 'Host hlrn\n ProxyCommand ssh -W %h:%p gateway\n');
    assert.equal(await via(), 'openssh');
    await assert.rejects(
      laptop.use({ transport: 'builtin' }).connect(),
      /can't run a ProxyCommand/,
    );
  });
});
