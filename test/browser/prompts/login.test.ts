import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { homedir } from 'node:os';
import * as path from 'node:path';
import { obstacles } from '../../support/attaching';
import { makeKey, PASSWORD } from '../../support/credentials';
import { asUser, jobsNamed, onLogin, untilState } from '../../support/lab';
import { Prompts } from '../../support/prompts';
import { walk } from '../../support/walk';

const NODE = 'ggpu101';

/** Tells the user as ssh does when a security key has to be touched. */
const WAIT_FOR_TOUCH = `SSH_ASKPASS_PROMPT=none "$SSH_ASKPASS" 'Confirm user presence' >&2 &
until [ -e ~/.ssh/touched ]; do sleep 0.1; done
kill $!
exec ssh -W login:22 gateway`;

describe('the rarer prompts about logins and routes', function () {
  let ask: Prompts;
  walk(this, 'prompts-login', () => ask.editor);
  const block = obstacles();
  const inSsh = (name: string) => path.join(homedir(), '.ssh', name);
  const changeHost = (host: string) => ask.editCluster('Host', 'An SSH alias or user@host', host);

  before(async () => {
    const otherKey = fs.readFileSync(`${await makeKey(inSsh('other'))}.pub`, 'utf8');
    fs.appendFileSync(inSsh('known_hosts'), `\n10.77.0.2 ${otherKey}`);
    fs.appendFileSync(
      inSsh('config'),
      `Host checked\n  HostName login\n  User researcher\n  CheckHostIP yes
Host behind\n  HostName login\n  User researcher\n  ProxyJump gateway
Host touchy\n  HostName login\n  User researcher\n  ProxyCommand sh ~/.ssh/touch\n`,
    );
    fs.writeFileSync(inSsh('touch'), WAIT_FOR_TOUCH);
    ask = await Prompts.open({
      'hpc.clusters': [{ name: 'hlrn', site: 'dei' }],
      'hpc.presets': [{ name: 'held', cluster: 'hlrn', sbatchArgs: ['--hold', `-w${NODE}`] }],
      'hpc.ssh.manageConfig': 'never',
      'hpc.ssh.shareLogin': false,
    });
  });

  it("tells a caller of the site's rule, the Include line, and a route that loses the job's setup", async () => {
    await block.noSshdProgram(NODE);
    await block.nodeSshd(NODE);
    await ask.bindF7('hpc.attach', { cluster: 'hlrn', node: NODE, open: false });
    await ask.keys.press('F7');
    await ask.toast("Sessions come through the node's own sshd");
    await ask.notice('make this the first line of');
    await ask.notice("DEI's login host is meant as a gateway");
    await onLogin('scancel --me');
  });

  it("says when a job that was waited for can't be entered", async () => {
    await block.noSshdProgram(NODE);
    await ask.reloadWith({ 'hpc.ssh.manageConfig': undefined });
    const earlier = await jobsNamed('vscode');
    await ask.keys.run('HPC: Attach to Compute Node');
    await ask.dialog('Add one line', 'Add Line');
    await ask.editor.notification('held by you').waitFor();
    await ask.editor.reload();
    const id = (await jobsNamed('vscode')).find((one) => !earlier.includes(one))!;
    await onLogin('scontrol release "$1"', id);
    await untilState(id, 'RUNNING');
    await ask.keys.run('HPC: Show Jobs');
    await ask.toast("has started, but can't be attached to");
  });

  it("passes on ssh's own yes-or-no question", async () => {
    await changeHost('checked');
    await ask.keys.run('HPC: Show Jobs');
    await ask.dialog('differs from the key for the IP address', 'Yes');
    await ask.editor.row(/hlrn\s*connected as researcher/).waitFor();
  });

  it('shows what ssh says while it waits for a security key', async () => {
    await changeHost('touchy');
    await ask.keys.run('HPC: Show Jobs');
    const request = ask.editor.notification('hlrn: Confirm user presence');
    await ask.look('presence', request);
    fs.writeFileSync(inSsh('touched'), '');
    await request.waitFor({ state: 'hidden' });
  });

  it('asks which hosts on the way take a key', async () => {
    await changeHost('behind');
    await ask.keys.run('HPC: Choose SSH Key');
    await ask.keys.pick('id_ed25519');
    await ask.editor.quickInput.getByText('gateway').waitFor();
    await ask.list('Which hosts take it?');
  });

  it('says that a password is asked for again where logins are not shared', async () => {
    const { editor, keys } = ask;
    await changeHost('password-user@hlrn');
    await ask.bindF7('hpc.attach', { cluster: 'hlrn' });
    await editor.folderOpenedBy(async () => {
      await keys.press('F7');
      await ask.box('password:', PASSWORD);
    });
    await ask.notice('The new window');
    await keys.run('HPC: Forward Port');
    await ask.box('The port on', '16006');
    await ask.look('forward', editor.notification('Once you have logged in'));
    await asUser('password-user', 'scancel --me');
    await editor.runCommand('Terminal: Kill All Terminals');
  });

  it("asks for a new key's passphrase twice", async () => {
    const halves = ['id_ed25519', 'id_ed25519.pub'].map(inSsh);
    for (const file of halves) fs.renameSync(file, `${file}.kept`);
    await ask.keys.run('HPC: Set Up SSH Key');
    await ask.box('A passphrase for', 'a long phrase');
    await ask.box('Type it again', 'another');
    await ask.box('The two differ', 'a long phrase');
    await ask.dialog('Let this key log in', 'Cancel');
    assert.deepEqual(halves.filter(fs.existsSync), halves);
    for (const file of halves) fs.renameSync(`${file}.kept`, file);
  });

  it("lets Remove All skip a cluster that can't be read", async () => {
    await ask.editCluster('Transport', 'Which transport?', 'builtin');
    await changeHost('gateway');
    await ask.keys.run('HPC: Remove All That HPC Workbench Added');
    await ask.dialog('Remove all that HPC Workbench added?', 'Remove');
    await ask.dialog('Leave hlrn as it is?', 'Skip It');
    await ask.toast('You can now uninstall it');
  });
});
