import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { homedir } from 'node:os';
import * as path from 'node:path';
import { makeKey, PASSWORD, signCommand, withAgent } from '../support/credentials';
import { DUO_MENU, duoService } from '../support/duo';
import { eventually } from '../support/eventually';
import { asUser, exec, hostKeyFingerprint, killSessions, sshdLogCount } from '../support/lab';
import { walk } from '../support/walk';
import { EditorWindow } from '../support/window';

describe('first logins, click by click', function () {
  const duo = duoService();
  const sshFolder = path.join(homedir(), '.ssh');
  let editor: EditorWindow;
  walk(this, 'login', () => editor);

  const clusters = () => editor.settings['hpc.clusters'] as object[];
  const press = (within: 'dialog' | string, name: string) =>
    (within === 'dialog' ? editor.dialog : editor.notification(within))
      .getByRole('button', { name })
      .click();
  const importProfile = async (text: string) => {
    fs.writeFileSync(path.join(editor.profile.workspace, 'alps.site.yaml'), text);
    await editor.showSidebar('Explorer');
    await editor.chooseFromContextMenu(editor.row('alps.site.yaml'), 'Import Site Profile');
  };
  const removeCluster = async () => {
    await editor.runCommand('HPC: Remove Cluster');
    await press('dialog', 'Remove');
    await eventually('it has gone', () => clusters().length === 0);
    await editor.clearNotifications();
  };

  before(async () => {
    for (const name of ['config', 'known_hosts']) fs.rmSync(path.join(sshFolder, name));
    editor = await EditorWindow.open({ 'terminal.integrated.gpuAcceleration': 'off' });
    await editor.widenSidebar(480);
  });
  after(async () => {
    await asUser('password-user', 'rm -f .ssh/authorized_keys');
  });

  it('goes from the walkthrough and no SSH config to a password login', async () => {
    await editor.showSidebar('HPC');
    const step = editor.page.locator('.getting-started-step .monaco-button', {
      hasText: 'Add Cluster',
    });
    // The editor takes a moment after its start to learn of extensions' walkthroughs.
    await eventually('the walkthrough opens', async () => {
      await editor.view('Clusters').getByText('Take the walkthrough').click();
      return step.waitFor({ timeout: 2000 }).then(() => true);
    });
    await editor.screenshot('walkthrough');
    await step.click();
    await editor.quickInput.getByText('CSCS Alps').waitFor();
    await editor.screenshot('sites');
    await editor.pick('Another Slurm cluster');
    await editor.answer("The login node's host name", 'login');
    await editor.answer('Your user name', 'password-user');
    await press('dialog', 'Add Line');

    await editor.dialog.getByText(await hostKeyFingerprint()).waitFor();
    await editor.screenshot('host-key');
    await press('dialog', 'Trust');
    await editor.quickInput.getByText('Log in to login').waitFor();
    assert.equal(
      await editor.quickInput.locator('.quick-input-box input').getAttribute('type'),
      'password',
    );
    await editor.screenshot('password');
    await editor.answer("password-user@login's password", PASSWORD);
    await editor.notification('Connected to login as password-user. Found 3 partitions').waitFor();
  });

  it('installs a key, and runs a first job', async () => {
    await press('Connected to login', 'Use a Key Next Time');
    await press('dialog', 'Install Key');
    await editor.notification('now takes your key').waitFor();
    assert.equal(await exec(['ssh', '-o', 'BatchMode=yes', 'login', 'id -un']), 'password-user');
    await editor.runCommand('HPC: Submit a Test Job');
    await editor.line(/This.cluster.is.ready/).waitFor();
  });

  it("shows Duo's menu whole after the user name is edited", async () => {
    await editor.chooseFromContextMenu(editor.row(/login\s*connected/), 'Edit Cluster');
    await editor.pick('User name');
    await editor.answer('Your user name', 'duo-user');
    await editor.quickInput.getByPlaceholder('Passcode or option (1-2):').waitFor();
    const shown = await editor.quickInput.innerText();
    for (const line of DUO_MENU.split('\n').slice(0, -1))
      assert.ok(shown.includes(line.trim()), line);
    await editor.screenshot('duo');
    await editor.page.keyboard.press('Enter');
    await editor.row(/connected as duo-user/).waitFor();
    await editor.row(/Accounts\s*science/).waitFor();
    assert.deepEqual(duo.choices, ['push1']);
  });

  it('opens a terminal and reloads the window with no new login', async () => {
    const logins = await sshdLogCount('^Accepted');
    const inTerminal = async (command: string, output: string) => {
      const screen = (text: string) => editor.page.locator('.xterm', { hasText: text });
      await screen('duo-user@login').click();
      await editor.page.keyboard.type(`${command}\n`);
      await screen(output).waitFor();
    };
    await editor.clickAction(editor.row(/login\s*connected/), 'Open Terminal');
    // The editor notes a new terminal for restoring only after a moment.
    await inTerminal('kept=42; sleep 2; echo set-$kept', 'set-42');
    await editor.reload();
    await editor.row(/connected as duo-user/).waitFor();
    await inTerminal('echo still-$kept', 'still-42');
    assert.deepEqual([await sshdLogCount('^Accepted'), duo.challenges], [logins, 0]);
  });

  it('shows one Reconnect after a drop, which Escape leaves in place', async () => {
    await killSessions('duo-user');
    await editor
      .view('Jobs')
      .getByText(/Stale.*You need to log in/)
      .waitFor();
    await editor.screenshot('reconnect');
    assert.equal(duo.challenges, 0);
    const menu = editor.quickInput.getByPlaceholder('Passcode or option');
    await editor.row(/^Reconnect/).click();
    await menu.press('Escape');
    await editor.row(/^Reconnect/).click();
    await menu.waitFor();
    await editor.pick('Type a Passcode');
    await editor.answer(/Passcode or option.*Escape/, '123456');
    await editor.row(/connected as duo-user/).waitFor();
    assert.deepEqual(duo.choices, ['123456']);
  });

  it('opens a window on the login node, after saying that it will ask', async () => {
    await editor.installRemoteSshStandIn();
    await editor.showSidebar('HPC');
    await editor.chooseFromContextMenu(
      editor.row(/login\s*connected/),
      'Open Window on Login Node',
    );
    await editor.dialog.getByText('will ask for your password or code again').waitFor();
    const folder = await editor.folderOpenedBy(() => press('dialog', 'Open'));
    assert.equal(folder, 'vscode-remote://ssh-remote+login/home/duo-user');
    await removeCluster();
  });

  it('names the line at fault in a profile', async () => {
    await importProfile('name: Alps\nhosts:\n  - name: big\n    host: controller\n');
    await editor
      .notification('alps.site.yaml, line 4: "hosts.0.host" is not a known key')
      .waitFor();
  });

  it('imports a site with certificates, makes a key, and has it signed in a terminal', async () => {
    const key = path.join(sshFolder, 'alps-key');
    const sign = path.join(editor.profile.folder, 'sign');
    const words = signCommand(key, '-1m:+10h').map((word) => `'${word}'`);
    fs.writeFileSync(sign, `#!/bin/sh\n${words.join(' ')}\n`, { mode: 0o755 });
    await importProfile(`name: Alps
hosts: [{ name: big, hostName: controller }]
jumpHosts: [{ name: door, hostName: login }]
login: { methods: [certificate], identityFile: ~/.ssh/alps-key, renewCommand: ${sign} }`);
    const question = await editor.dialog.innerText();
    for (const fact of ['controller as "big"', 'login as "door"', sign])
      assert.ok(question.includes(fact), fact);
    await editor.screenshot('import');
    await press('dialog', 'Import');
    await press('Imported the site profile', 'Add Cluster');
    await editor.pick(/^Alps/);
    await editor.answer('Your user name', 'cert-user');
    await press('dialog', 'Make a Key');
    await editor.answer('A passphrase', '');
    await press('The site has to sign it', 'Run It');
    await press('dialog', 'Trust');
    await editor.row(/big\s*connected as cert-user/).waitFor();
    await editor.row(/Certificate\s*9h 59m left/).waitFor();
    assert.deepEqual(clusters(), [{ name: 'big', host: 'big', site: 'alps' }]);
  });

  it('says that the certificate has expired, and renews it with one click', async () => {
    await exec(signCommand(path.join(sshFolder, 'alps-key'), '-2d:-1d'));
    await editor.chooseFromContextMenu(editor.row(/big\s*connected/), 'Disconnect');
    await editor.row(/^Connect/).click();
    await editor.notification(/certificate .* expired on/).waitFor();
    await editor.screenshot('expired');
    await press('expired on', 'Renew Certificate');
    await editor.row(/big\s*connected as cert-user/).waitFor();
  });

  it('offers the fix for too many keys in the agent', async () => {
    await removeCluster();
    const strangers = await Promise.all(
      [...'abcdefg'].map((name) => makeKey(path.join(editor.profile.folder, name))),
    );
    await withAgent(strangers, async () => {
      const entry = `Host crowded\n HostName login\n User researcher\n IdentityAgent ${process.env.SSH_AUTH_SOCK}\n`;
      fs.appendFileSync(path.join(sshFolder, 'config'), entry);
      await editor.runCommand('HPC: Add Cluster');
      await editor.pick(/^crowded/);
      await editor.answer('A short name');
      await press('your agent offers more keys than it allows', 'Choose SSH Key');
      await editor.pick('id_ed25519');
      await editor.row(/crowded\s*connected as researcher/).waitFor();
    });
  });
});
