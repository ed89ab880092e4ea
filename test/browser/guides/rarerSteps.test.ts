// What only a browser shows, and few users meet.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { homedir } from 'node:os';
import * as path from 'node:path';
import { makeKey, withAgent } from '../../support/credentials';
import { eventually } from '../../support/eventually';
import { FilesView, untilPrints } from '../../support/filesView';
import { exec, HOME, jobsNamed, onLogin } from '../../support/lab';
import { clickLens, onFile, readLocal } from '../../support/steps';
import { FOLLOW_SYSTEM, inEachTheme } from '../../support/themes';
import { walk } from '../../support/walk';
import { EditorWindow } from '../../support/window';

const FILES = {
  'typed.sbatch':
    '#!/bin/bash\n#SBATCH --job-name=typed\n#SBATCH --array=1-10%2\n#SBATCH -n 1 -t 5 --mem=1G\n',
  'environment.yml': 'name: tools\ndependencies: [python]\n',
  'alps.site.yaml': 'name: Alps\n',
};

/** Tells the user as ssh does when a security key has to be touched. */
const WAIT_FOR_TOUCH = `SSH_ASKPASS_PROMPT=none "$SSH_ASKPASS" 'Confirm user presence' >&2 &
until [ -e ~/.ssh/touched ]; do sleep 0.1; done
kill $!
exec ssh -W login:22 gateway`;

describe('the rarer steps with logins and files', function () {
  let editor: EditorWindow;
  let files: FilesView;
  walk(this, 'rarer-steps', () => editor);
  const inSsh = (name: string) => path.join(homedir(), '.ssh', name);
  const local = (name: string) => path.join(editor.profile.workspace, name);
  const press = (key: string) => editor.page.keyboard.press(key);
  const row = (name: string) => files.row(name);

  before(async () => {
    await onLogin(
      `mkdir -p thesis data/clean today; echo 'rate = 0.151' >thesis/fit.py; touch today/a`,
    );
    fs.writeFileSync(inSsh('touch'), WAIT_FOR_TOUCH);
    const entry = 'Host touchy\n HostName login\n User researcher\n ProxyCommand sh ~/.ssh/touch\n';
    fs.appendFileSync(inSsh('config'), entry);
    editor = await EditorWindow.open(
      {
        ...FOLLOW_SYSTEM,
        'hpc.clusters': [{ name: 'My Lab', host: 'touchy', site: 'dei' }],
        'files.autoSave': 'off',
      },
      { hasRemoteSsh: true },
    );
    for (const [name, text] of Object.entries(FILES)) fs.writeFileSync(local(name), text);
    await editor.page.setViewportSize({ width: 1200, height: 900 });
    // The editor may not have been watching the folder yet.
    await editor.load();
    files = new FilesView(editor);
  });

  it('shows what ssh says while it waits for a security key', async () => {
    await editor.runCommand('HPC: Connect');
    const request = editor.notification('My Lab: Confirm user presence');
    await request.waitFor();
    fs.writeFileSync(inSsh('touched'), '');
    await request.waitFor({ state: 'hidden' });
  });

  it("checks a script from its lens, completes the cluster's partitions key by key, and submits", async () => {
    const suggestion = (label: string) =>
      editor.page.locator('.suggest-widget .monaco-list-row').filter({ hasText: label }).first();
    const complete = async (typed: string, label: string) => {
      await editor.page.keyboard.type(typed, { delay: 40 });
      await suggestion(label).and(editor.page.locator('.focused')).waitFor();
      await press('Enter');
    };
    await editor.showSidebar('Explorer');
    await editor.row('typed.sbatch').click();
    await editor.line(/10\stasks,\s2\sat\sa\stime/).waitFor();
    await clickLens(editor, 'Check on Cluster');
    await editor.notification('typed.sbatch on My Lab: sbatch would start it now').waitFor();
    await editor.line('--job-name').click();
    await press('Control+End');
    await complete('#SBATCH --parti', '--partition');
    await suggestion('grete:shared').waitFor();
    await complete('cp', 'cpu');
    await clickLens(editor, 'Submit');
    await editor.notification('Submitted typed.sbatch to My Lab').waitFor();
    assert.match(readLocal(editor, 'typed.sbatch'), /^#SBATCH --partition=cpu$/m);
    assert.notDeepEqual(await jobsNamed('typed'), []);
    await editor.clearNotifications();
  });

  it("imports a profile from the Explorer's menu, and leads on to its cluster", async () => {
    await onFile(editor, 'alps.site.yaml', 'Import Site Profile');
    await editor.clickButton('Import');
    await editor.clickButton('Add Cluster', editor.notification('Imported the site profile'));
    await editor.quickInput.getByText('Alps', { exact: true }).waitFor();
    await press('Escape');
  });

  it('builds from a file that its list does not offer', async () => {
    await editor.runCommand('HPC: Create Environment on Cluster');
    await editor.pick('Another File');
    await editor.quickInput.getByRole('option', { name: '..' }).waitFor();
    await editor.pick('environment.yml');
    await editor.quickInput.getByText('conda environment from environment.yml').waitFor();
    await press('Escape');
  });

  it('opens a window on the login node', async () => {
    await editor.runCommand('HPC: Open Window on Login Node');
    await editor.clickButton('Open Anyway');
    const folder = await editor.folderOpenedBy(() => editor.clickButton('Add Line'));
    assert.equal(folder, `vscode-remote://ssh-remote+my_lab_login${HOME}`);
  });

  it('asks before Disconnect cuts off a terminal', async () => {
    await editor.runCommand('HPC: Open Terminal');
    await editor.page.locator('.xterm').waitFor();
    await eventually('it has a shell', () => onLogin('pgrep -u researcher -fx -- -bash'));
    await editor.runCommand('HPC: Disconnect');
    await editor.dialog.getByText('Disconnect everything from My Lab?').waitFor();
    await inEachTheme(editor, 'disconnect-question');
    await editor.clickButton('Cancel');
    await editor.runCommand('Terminal: Kill All Terminals');
  });

  it('creates a folder, and shows a long one in part until asked', async () => {
    await files.showAlone();
    await files.expand('Home', 'data');
    await files.expand('data', 'clean');
    await editor.chooseFromContextMenu(row('data'), 'New Folder');
    await editor.answer('Its name', 'many');
    await untilPrints('cd data/many; seq 2001 | xargs touch; echo done', 'done');
    await files.expand('many', '1');
    await press('End');
    await row('Show all 2,001').click();
    await row('2001').waitFor();
    await press('Home');
    await row('data').click();
    await onLogin('rm -r data/many');
  });

  it('uploads from a menu, shows its speed, and resumes after a cancel', async () => {
    fs.writeFileSync(local('weights.bin'), randomBytes(30_000_000));
    await exec('tc qdisc add dev login root tbf rate 10mbit burst 32kb latency 1s'.split(' '));
    try {
      await editor.chooseFromContextMenu(row('thesis'), 'Upload Files');
      await editor.pick('weights.bin');
      const progress = editor.notification(/Uploading weights.bin.*iB\/s, .* left/);
      await progress.waitFor();
      await progress.getByRole('button', { name: 'Cancel' }).click();
      await editor.notification('was stopped').waitFor();
    } finally {
      await exec('tc qdisc del dev login root'.split(' '));
    }
    assert.equal(await onLogin('ls thesis | xargs'), 'fit.py');
    await editor.notification('was stopped').getByRole('button', { name: 'Resume' }).click();
    await untilPrints('ls thesis | xargs', 'fit.py weights.bin');
    assert.equal(
      await onLogin('md5sum <thesis/weights.bin'),
      await exec(['sh', '-c', 'md5sum <"$0"', local('weights.bin')]),
    );
  });

  it('downloads a file that is picked from the palette', async () => {
    await onLogin('rm thesis/weights.bin; echo notes >notes.txt');
    await editor.runCommand('HPC: Download from Cluster');
    await editor.pick('notes.txt');
    await editor.quickInput.getByText('Download to Which Folder?').waitFor();
    await editor.quickInput.getByRole('button', { name: 'Download Here' }).click();
    await eventually('it arrives', () => readLocal(editor, 'notes.txt') === 'notes\n');
    await editor.runCommand('Notifications: Clear All');
  });

  it('still asks before it saves an edit over a change that was made during a reload', async () => {
    await files.expand('thesis', 'fit.py');
    await row('fit.py').click();
    await files.type('6');
    await onLogin(`echo 'rate = 0.999' >thesis/fit.py`);
    // The editor backs up an edit a second later, and shows no sign of it.
    await editor.page.waitForTimeout(5000);
    await editor.reload();
    await editor.line(/0\.1516/).click();
    await press('Control+s');
    await editor.dialog.getByText('has changed on the cluster').waitFor();
    assert.equal(await onLogin('cat thesis/fit.py'), 'rate = 0.999');
    await editor.clickButton('Overwrite');
    await editor.page.locator('.tab.active:not(.dirty)').waitFor();
  });

  it('keeps an added folder and an open file when the cluster is renamed', async () => {
    await editor.showSidebar('HPC');
    await editor.runCommand('HPC: Add Folder to Files View');
    await editor.quickInput.getByText('thesis').waitFor();
    // It is in the folder that is shown, as the dialog takes no Enter while it lists another.
    await editor.quickInput.locator('input[type=text]').fill(`${HOME}/today`);
    await press('Enter');
    await row('today').filter({ hasText: HOME }).waitFor();
    await editor.runCommand('HPC: Edit Cluster');
    await editor.pick(/^Name/);
    await editor.answer('A short name', 'Our Lab');
    await editor.runCommand('HPC: Refresh');
    await editor.page.locator('.tab', { hasText: 'fit.py' }).click();
    await files.append('7');
    await untilPrints('cat thesis/fit.py', 'rate = 0.15167');
    await files.expand('today', 'a');
  });

  it('offers the fix for too many keys in the agent in its error', async () => {
    const strangers = await Promise.all(
      [...'abcdefg'].map((name) => makeKey(path.join(editor.profile.folder, name))),
    );
    await withAgent(strangers, async () => {
      const entry = `Host crowded\n HostName login\n User researcher\n IdentityAgent ${process.env.SSH_AUTH_SOCK}\n`;
      fs.appendFileSync(inSsh('config'), entry);
      await editor.clearNotifications();
      await editor.runCommand('HPC: Add Cluster');
      await editor.pick(/^crowded/);
      await editor.clickButton('Add Anyway');
      await editor.answer('A short name');
      await editor.clickButton('Choose SSH Key', editor.notification('offers more keys'));
      await editor.pick('id_ed25519');
      await editor.notification('Connected to crowded as researcher').waitFor();
    });
  });
});
