import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import * as path from 'node:path';
import type { Cluster } from '../../../../src/cluster/cluster';
import { readLog } from '../../../../src/features/jobs/logs/jobLog';
import { lacksKey } from '../../../../src/features/setup/keys';
import {
  confirmPrompt,
  keyQuestions,
  pickKey,
  wantsNewKey,
} from '../../../../src/features/setup/loginQuestions';
import { hostForLoginWindow } from '../../../../src/features/setup/loginWindow';
import * as operations from '../../../../src/features/setup/operations';
import {
  askChange,
  askNewCluster,
  confirmImport,
  confirmRemoval,
  confirmRemoveAll,
  describeLogin,
} from '../../../../src/features/setup/questions';
import { askToInclude } from '../../../../src/features/setup/sshInclude';
import { clustersView } from '../../../../src/features/setup/vscode/clustersView';
import { parseProfile } from '../../../../src/sites/parse';
import { makeKey, PASSWORD, signCommand, withAgent } from '../../../support/credentials';
import { eventually } from '../../../support/eventually';
import { asUser, exec } from '../../../support/lab';
import { Laptop } from '../../../support/laptop';
import { ENTER, ESCAPE, ScriptedUser } from '../../../support/user';

const ALPS = `name: Alps
hosts: [{ name: big, hostName: controller }]
jumpHosts: [{ name: door, hostName: login }]
login: { methods: [certificate], identityFile: ~/.ssh/alps-key, renewCommand: sign-it }`;

/** Tells the user as ssh does when a security key has to be touched. */
const WAIT_FOR_TOUCH = `SSH_ASKPASS_PROMPT=none "$SSH_ASKPASS" 'Confirm user presence' >&2 &
until [ -e ~/.ssh/touched ]; do sleep 0.1; done
kill $!
exec ssh -W login:22 gateway`;

describe('setting up, question by question', () => {
  const laptop = new Laptop();
  let user: ScriptedUser;
  const inSsh = (name: string) => path.join(laptop.sshFolder, name);
  const rowsOf = ({ snapshot }: Cluster) =>
    clustersView([snapshot], [])
      .rows[0]!.children!.map((row) => [row.label, row.command ?? row.description].join(': '))
      .join('\n');

  async function add(start: Parameters<typeof askNewCluster>[2]): Promise<Cluster> {
    const input = await askNewCluster(laptop.workbench, user, start);
    if ('existing' in input) return input.existing;
    return operations.addCluster(laptop.workbench, input, askToInclude(user));
  }

  beforeEach(() => {
    user = new ScriptedUser();
    laptop.answer = (prompt) => {
      assert.ok(prompt.kind !== 'notice');
      return prompt.kind === 'secret' ? PASSWORD : confirmPrompt(user, 'hlrn', prompt);
    };
  });
  afterEach(() => user.done());

  it('goes from a password to a key and a first job, and removes the cluster', async () => {
    const { workbench } = laptop;
    laptop.manageConfig = 'ask';
    workbench.clusters.configure([]);
    fs.rmSync(laptop.userConfig);
    user
      .answers("The login node's host name", 'login')
      .answers('Your user name', 'password-user')
      .answers('Add one line', 'Add Line');
    const cluster = await add({ site: 'generic' });
    await operations.connect(cluster);
    const summary = await operations.summariseLogin(cluster);
    assert.match(describeLogin(cluster, summary), /^Connected to login as password-user. Found 3/);
    assert.ok(summary.couldUseKey);

    user.answers('will ask for your password or code again', 'Open');
    assert.equal(await hostForLoginWindow(workbench, user, cluster, { isVscodium: true }), 'login');
    try {
      user.answers('Let this key log in', 'Install Key');
      const key = await operations.setUpKey(workbench, cluster, keyQuestions(user, cluster));
      assert.equal(key.remaining, undefined);
      assert.equal(await exec(['ssh', '-o', 'BatchMode=yes', 'login', 'id -un']), 'password-user');
    } finally {
      await asUser('password-user', 'rm -f .ssh/authorized_keys');
    }
    const { jobId } = await operations.submitTestJob(workbench, cluster, undefined);
    await eventually('it says hello', async () =>
      (await readLog(workbench, cluster, jobId)).text.includes('This cluster is ready'),
    );

    user.answers('Remove the cluster login?', 'Remove');
    await confirmRemoval(user, cluster);
    await operations.removeCluster(workbench, cluster);
    assert.deepEqual(workbench.clusters.all, []);
  });

  it('imports a site with certificates, has a new key signed, and renews it', async () => {
    const { workbench } = laptop;
    const profile = parseProfile(ALPS, 'alps.site.yaml');
    user
      .answers(/Import the profile[^]*controller as "big"[^]*login as "door"[^]*sign-it/, 'Import')
      .answers('Your user name', 'cert-user');
    await confirmImport(user, profile, false);
    await workbench.sites.import(workbench.sites.idFor('alps.site.yaml'), profile);
    const cluster = await add({ site: 'alps' });
    assert.deepEqual(cluster.config, { name: 'big', host: 'big', site: 'alps' });

    user.answers('Create an SSH key?', 'Create Key').answers('A passphrase', '');
    assert.ok((await lacksKey(workbench, cluster)) && (await wantsNewKey(user, cluster)));
    const key = await operations.setUpKey(workbench, cluster, keyQuestions(user, cluster));
    assert.deepEqual([key.file, key.remaining], [inSsh('alps-key'), 'sign']);
    const renew = async () => {
      await operations.renewCertificate(workbench, cluster, {
        async start(command, file) {
          assert.equal(command, 'sign-it');
          await exec(signCommand(file, '-1m:+10h'));
          return () => true;
        },
      });
      assert.equal(cluster.snapshot.connection.status, 'connected');
      assert.match(rowsOf(cluster), /^Certificate: 9h 5\dm left$/m);
    };
    await renew();
    assert.equal((await cluster.connect()).user, 'cert-user');

    await exec(signCommand(key.file, '-2d:-1d'));
    await cluster.connection.disconnect();
    assert.match(rowsOf(cluster), /^Connect: hpc.connect$/m);
    await assert.rejects(cluster.connect(), /certificate .* expired on/);
    assert.match(rowsOf(cluster), /^Renew Certificate: hpc.renewCertificate$/m);
    await renew();
  });

  it('logs in as a pasted command would, over both clients #full', async () => {
    const { workbench } = laptop;
    workbench.clusters.configure([]);
    laptop.configure('Host inner\n HostName controller', 'Host gateway\n User researcher');
    for (const ending of ['', '.pub'])
      fs.copyFileSync(inSsh(`id_ed25519${ending}`), inSsh(`my key${ending}`));
    for (const text of [
      'colleague@login:22',
      'ssh -Y -p 22 -i "~/.ssh/my key" -J gateway,researcher@login:22 researcher@inner',
    ]) {
      user.answers('A short name', ENTER);
      const { config } = await add({ host: text });
      for (const transport of ['openssh', 'builtin']) {
        const cluster = laptop.use({ host: config.host, transport }, laptop.openWindow());
        assert.equal((await cluster.connect()).user, /(\w+)@\S+$/.exec(text)![1]);
      }
    }
  });

  it('offers the fix for too many keys in the agent, and asks which hosts take the key', async () => {
    const { workbench } = laptop;
    const strangers = await Promise.all(
      [...'abcdefg'].map((name) => makeKey(path.join(laptop.storage, name))),
    );
    laptop.configure('Host crowded\n HostName login\n ProxyJump gateway\nHost *\n User researcher');
    await withAgent(strangers, async () => {
      user.answers('A short name', ENTER);
      const cluster = await add({ host: 'crowded' });
      await assert.rejects(cluster.connect(), /your agent offers more keys than it allows/);
      assert.match(rowsOf(cluster), /^Choose SSH Key: hpc.chooseKey$/m);
      user.answers('Choose the Key for crowded', 'id_ed25519').answers('Which hosts take', ENTER);
      const key = await pickKey(workbench, user, cluster);
      assert.deepEqual(key.hosts, ['gateway', 'crowded']);
      await operations.chooseKey(workbench, cluster, key);
      assert.equal((await cluster.connect()).user, 'researcher');
    });
  });

  it("passes on ssh's own question, and what it says while it waits for a security key", async () => {
    const otherKey = fs.readFileSync(`${await makeKey(inSsh('other'))}.pub`, 'utf8');
    fs.appendFileSync(inSsh('known_hosts'), `\n10.77.0.2 ${otherKey}`);
    fs.writeFileSync(inSsh('touch'), WAIT_FOR_TOUCH);
    laptop.configure(
      'Host checked\n HostName login\n CheckHostIP yes',
      'Host touchy\n HostName login\n ProxyCommand sh ~/.ssh/touch',
      'Host *\n User researcher',
    );
    laptop.ssh = { shareLogin: false };
    user.answers('differs from the key for the IP address', 'Yes');
    assert.equal((await laptop.use({ host: 'checked' }).connect()).user, 'researcher');

    // It has no answer: ssh takes it back.
    laptop.answer = () => new Promise(() => fs.writeFileSync(inSsh('touched'), ''));
    await laptop.use({ host: 'touchy' }).connect();
    assert.deepEqual(laptop.prompts.at(-1), { kind: 'notice', text: 'Confirm user presence' });
  });

  it("asks for a new key's passphrase twice, and keeps the key that is not installed", async () => {
    const halves = ['id_ed25519', 'id_ed25519.pub'].map(inSsh);
    for (const file of halves) fs.rmSync(file);
    const { workbench, cluster } = laptop;
    user
      .answers('A passphrase for', 'a long phrase')
      .answers('Type it again', 'another')
      .answers('The two differ', 'a long phrase')
      .answers('Let this key log in', ESCAPE);
    await assert.rejects(operations.setUpKey(workbench, cluster, keyQuestions(user, cluster)), {
      kind: 'cancelled',
    });
    assert.deepEqual(halves.filter(fs.existsSync), halves);
  });

  it('makes no key for a site that issues its own, and says how to get one', async () => {
    const cluster = laptop.use({ site: 'nersc' });
    await assert.rejects(
      operations.setUpKey(laptop.workbench, cluster, keyQuestions(user, cluster)),
      /NERSC takes only the keys that it issues\. Run its program sshproxy/,
    );
    assert.ok(!fs.existsSync(inSsh('nersc')));
  });

  it("edits a cluster, passes on its site's advice, and skips it in Remove All", async () => {
    const { workbench } = laptop;
    for (const [field, question, value] of [
      ['Site', 'Which site?', 'Alliance'],
      ['Transport', 'Which transport?', 'builtin'],
      ['Host', 'An SSH alias, user@host or', 'gateway'],
    ] as const) {
      user.answers('What should change?', field).answers(question, value);
      const change = await askChange(workbench, user, laptop.cluster);
      assert.ok(!('user' in change));
      await operations.changeCluster(workbench, laptop.cluster, change);
    }
    assert.deepEqual(laptop.cluster.config, {
      name: 'hlrn',
      host: 'gateway',
      site: 'alliance',
      transport: 'builtin',
    });

    const { site } = laptop.cluster;
    const rules = {
      ...site.rules,
      editorOnLoginNode: 'discouraged',
      editorNote: undefined,
    } as const;
    await workbench.sites.import('strict', { ...site, rules });
    const strict = laptop.use({ host: 'gateway', site: 'strict' });
    user.answers('would rather you used a compute node', ESCAPE);
    await assert.rejects(hostForLoginWindow(workbench, user, strict, {}), { kind: 'cancelled' });

    user
      .answers('Remove all that HPC Workbench added?', 'Remove')
      .answers('Leave hlrn as it is?', 'Skip It');
    await operations.clearClusters(workbench, await confirmRemoveAll(workbench, user));
  });
});
