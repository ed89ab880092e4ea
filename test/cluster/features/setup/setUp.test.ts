import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { renamed } from '../../../../src/cluster/settings';
import { attachToNewJob } from '../../../../src/features/attach/attach';
import {
  changeUser,
  detectSite,
  findEntry,
  removeEntries,
  writeLoginEntries,
} from '../../../../src/features/setup/loginEntries';
import { ensureIncluded } from '../../../../src/features/setup/sshInclude';
import { submitTestJob } from '../../../../src/features/setup/testJob';
import { createKey, installKey, readPublicKey } from '../../../../src/remote/keys';
import { parseProfile } from '../../../../src/sites/parse';
import { planOf } from '../../../support/attaching';
import { makeKey, PASSWORD } from '../../../support/credentials';
import { asUser, exec, jobField, liveJobs } from '../../../support/lab';
import { Laptop } from '../../../support/laptop';

const PROFILE = `name: Lab
hosts: [{ name: big, hostName: controller }]
jumpHosts: [{ name: outer, hostName: gateway }, { name: inner, hostName: login }]
slurm: { requiredOptions: [partition, [mem, mem-per-cpu], account] }
attach: { routes: [] }`;

describe('setting up a site', () => {
  const laptop = new Laptop();
  const site = parseProfile(PROFILE, 'lab');
  const ourHosts = () =>
    fs.readFileSync(laptop.workbench.sshConfig.file, 'utf8').match(/(?<=^Host )\w.*/gm) ?? [];
  const setUp = async (user = 'researcher') => {
    await ensureIncluded(laptop.workbench);
    return writeLoginEntries(laptop.workbench, site, site.hosts[0]!, user);
  };

  it('writes entries that work for us and in a terminal, from no SSH config at all', async () => {
    fs.rmSync(laptop.userConfig);
    assert.equal(await setUp(), 'big');
    assert.equal(await exec(['ssh', 'big', 'id -un']), 'researcher');
    const cluster = laptop.use({ host: 'big' });
    await cluster.connect();
    await cluster.refresh();
    assert.deepEqual(cluster.snapshot.accounts.last?.value, [
      { account: 'science', qos: ['normal'], limits: [] },
    ]);
    await changeUser(laptop.workbench, 'big', 'colleague');
    assert.equal(await exec(['ssh', 'big', 'id -un']), 'colleague');
  });

  it('works on a laptop with no ssh program', async () => {
    laptop.ssh = { path: '/no/such/ssh' };
    assert.equal((await laptop.use({ host: await setUp() }).connect()).user, 'researcher');
  });

  it("reuses the user's entries, shadows none, and rewrites none", async () => {
    const mine =
      'Host my-door\n  HostName GATEWAY\n  User colleague\nHost big\n  HostName elsewhere.invalid\n' +
      'Host big-*\n  RemoteCommand false';
    laptop.configure(mine);
    assert.equal(await setUp(), 'big_2');
    assert.equal(await setUp(), 'big_2');
    assert.deepEqual(ourHosts(), ['inner', 'big_2']);
    assert.equal(
      fs.readFileSync(laptop.userConfig, 'utf8').replace(/^Include.*\n/, ''),
      `${mine}\n`,
    );
    assert.equal(await exec(['ssh', 'big_2', 'id -un']), 'researcher');
  });

  it('knows a site by the other and former names of its hosts', async () => {
    // Only `ssh -G` runs, which connects to nothing.
    const hosts = [
      'clariden.cscs.ch',
      'me@GLOGIN9.hlrn.de',
      'glogin-p3.hpc.gwdg.de',
      'blogin.hlrn.de',
    ];
    const sites = await Promise.all(hosts.map((host) => detectSite(laptop.workbench, host)));
    assert.deepEqual(sites, ['cscs', 'gwdg', 'gwdg', undefined]);
  });

  it('restores the public half of a key, unless that takes its passphrase', async () => {
    const [open, locked] = await Promise.all([
      makeKey(path.join(laptop.storage, 'open'), '', 'ecdsa'),
      makeKey(path.join(laptop.storage, 'locked'), 'open sesame'),
    ]);
    const original = await readPublicKey(open);
    for (const key of [open, locked]) fs.rmSync(`${key}.pub`);
    assert.equal(await readPublicKey(open), original);
    await assert.rejects(readPublicKey(locked), /ssh-keygen -y/);
  });

  it('passes over an entry that would submit a job', async () => {
    laptop.configure('Host job\n HostName controller\n ProxyCommand ssh x salloc nc');
    assert.equal(await findEntry(laptop.workbench, site.hosts[0]!), undefined);
  });

  it('removes its entries with the cluster, but for those that another one uses', async () => {
    laptop.configure('');
    await setUp();
    laptop.use({ host: 'inner' });
    await removeEntries(laptop.workbench, 'big');
    assert.deepEqual(ourHosts(), ['outer', 'inner']);
  });

  it('answers to its former names, until another entry takes one', () => {
    const { clusters } = laptop.workbench;
    const moved = ['b', 'hlrn', 'c'].reduce(renamed, laptop.cluster.config);
    assert.deepEqual(moved.formerNames, ['hlrn', 'b']);
    clusters.configure([moved]);
    assert.deepEqual([clusters.get('hlrn').config, clusters.get('b').config], [moved, moved]);
    clusters.configure([moved, { name: 'hlrn', host: 'login' }, { name: 'b', host: 7 }]);
    assert.equal(clusters.get('hlrn').config.host, 'login');
    assert.throws(() => clusters.get('b'), /Cluster 3 in the settings/);
  });

  it("follows an imported profile's required options and routes", async () => {
    const { workbench } = laptop;
    await workbench.sites.import('lab', site);
    await setUp();
    const cluster = laptop.use({ host: 'big', site: await detectSite(workbench, 'big') });
    await assert.rejects(
      attachToNewJob(workbench, cluster, planOf()),
      /Lab allows no way into a job/,
    );
    assert.deepEqual(await liveJobs(), []);
    const { jobId } = await submitTestJob(workbench, cluster, 'science');
    assert.equal(await jobField(jobId, 'MinMemory'), '2G');
  });

  it('makes a key with a passphrase that OpenSSH takes, and installs it once', async () => {
    const file = path.join(laptop.sshFolder, 'id_ecdsa');
    const publicKey = await createKey(file, 'open sesame');
    await assert.rejects(createKey(file), /Can't create the key/);
    fs.writeFileSync(`${file}-in-agent.pub`, 'mine');
    await assert.rejects(createKey(`${file}-in-agent`), /\.pub exists/);
    await asUser('password-user', 'printf "# mine" >.ssh/authorized_keys');
    const cluster = laptop.use({ host: 'password-user@login' });
    try {
      laptop.answer = () => PASSWORD;
      await cluster.connect();
      await cluster.run(installKey(publicKey));
      await cluster.run(installKey(publicKey));
      assert.equal(
        await asUser('password-user', 'cat .ssh/authorized_keys'),
        `# mine\n${publicKey}`,
      );
      await cluster.connection.disconnect();
      laptop.answer = () => 'open sesame';
      assert.equal((await cluster.connect()).user, 'password-user');
    } finally {
      await asUser('password-user', 'rm .ssh/authorized_keys');
    }
  });
});
