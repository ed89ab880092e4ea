import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { endSharedLogins } from '../support/credentials';
import { eventually } from '../support/eventually';
import { asRoot, exec, HOME, onLogin } from '../support/lab';
import { mountScratch, SCRATCH, unmountScratch } from '../support/smallScratch';
import { walk } from '../support/walk';
import { EditorWindow } from '../support/window';

const FILES = `fill() { mkdir -p "\${1%/*}"; head -c "$2"K /dev/zero >"$1"; }
  mkdir -p thesis/results; echo 'rate = 0.1' >thesis/train.py; echo 1,2 >thesis/results/loss.csv
  fill thesis/checkpoints/best.pt 5000; fill 'data/<b>raw/a' 3000; fill data/clean/a 1500
  fill .cache/pip/http-v2/a 4000; fill .cache/huggingface/hub/models--bert-base/a 7000
  mkdir -p venv/lib; (cd venv/lib; seq 300 | xargs touch)
  cd ${SCRATCH}; fill run-1/model.pt 900; fill run-2/model.pt 700; fill today/a 4
  touch -d '-70 days' run-1/*; touch -d '-50 days -1 hour' run-2/*`;

describe('files on the cluster, in the installed .vsix', function () {
  let editor: EditorWindow;
  walk(this, 'files', () => editor);
  const local = (...parts: string[]) => path.join(editor.profile.workspace, ...parts);
  const press = (key: string) => editor.page.keyboard.press(key);
  const row = (name: string) =>
    editor
      .view('Files')
      .locator(
        `.monaco-list-row:has(.label-name:text-is("${name}"), .label-name :text-is("${name}"))`,
      )
      .first();
  const there = (script: string, expected: string) =>
    eventually(`${script} prints ${expected}`, async () => (await onLogin(script)) === expected);

  async function append(text: string) {
    await editor.line(/rate/).click();
    await press('End');
    await editor.page.keyboard.type(text);
    await editor.page.locator('.tab.active.dirty').waitFor();
    await press('Control+s');
  }

  async function expand(name: string, child: string) {
    if ((await row(name).getAttribute('aria-expanded')) === 'false') await row(name).click();
    await row(child).waitFor();
  }

  async function drag(from: string, to: string) {
    await row(from).hover();
    await editor.page.mouse.down();
    // A drag starts with the first move, and finds its target with the next.
    for (const x of [80, 90]) await row(to).hover({ position: { x, y: 10 } });
    await editor.page.mouse.up();
  }

  before(async () => {
    await mountScratch('8m');
    await onLogin(FILES);
    editor = await EditorWindow.open({
      'hpc.clusters': [{ name: 'My Lab', host: 'hlrn', site: 'alliance' }],
      'files.autoSave': 'off',
    });
    await editor.page.setViewportSize({ width: 1200, height: 900 });
  });
  after(unmountScratch);

  it('browses, and saves an edit', async () => {
    await editor.showSidebar('HPC');
    await editor.view('Files').waitFor();
    for (const pane of await editor.page.locator('.sidebar .pane-header').all()) {
      const isWanted = /Files/i.test(await pane.innerText());
      if (isWanted !== ((await pane.getAttribute('aria-expanded')) === 'true'))
        await pane.locator('h3').click();
    }
    await row('Connect to see your files').click();
    await row('Scratch').waitFor();
    for (const name of ['Home', 'thesis', 'train.py']) await row(name).click();
    await append('5');
    await there('cat thesis/train.py', 'rate = 0.15');
    await editor.screenshot('files-view');
  });

  it('asks before it saves over a change of the same size', async () => {
    await editor.page.locator('.tab.active:not(.dirty)').waitFor();
    await onLogin(`echo 'rate = 0.99' >thesis/train.py`);
    await append('1');
    await editor.dialog.getByText('has changed on the cluster').waitFor();
    assert.equal(await onLogin('cat thesis/train.py'), 'rate = 0.99');
    await editor.clickButton('Cancel');
  });

  it('asks once when a submit saves that file, and overwrites it on request', async () => {
    await editor.notification('Failed to save').waitFor();
    await editor.runCommand('HPC: Submit to Cluster');
    await editor.clickButton('Cancel');
    await editor.notification('train.py is not saved').waitFor();
    await editor.clearNotifications();
    await editor.line(/rate/).click();
    await press('Control+s');
    await editor.clickButton('Overwrite');
    await there('cat thesis/train.py', 'rate = 0.151');
  });

  it('renames an open file, and deletes after showing the path and size', async () => {
    await editor.chooseFromContextMenu(row('train.py'), 'Rename');
    await editor.answer('Its name', 'fit.py');
    await editor.page.locator('.tab.active', { hasText: 'fit.py' }).waitFor();
    // The editor that follows the file takes the focus, which would close a menu.
    await editor.line(/rate/).click();
    await row('fit.py').waitFor();
    await editor.chooseFromContextMenu(row('checkpoints'), 'Delete');
    await editor.dialog
      .getByText('/home/researcher/thesis/checkpoints (4.9 MiB in 2 files)')
      .waitFor();
    await editor.clickButton('Delete');
    await row('checkpoints').waitFor({ state: 'detached' });
    await there('ls thesis', 'fit.py\nresults');
  });

  it('creates a folder, and shows a long one in part until asked', async () => {
    await expand('data', 'clean');
    await editor.chooseFromContextMenu(row('data'), 'New Folder');
    await editor.answer('Its name', 'many');
    await there('cd data/many; seq 2001 | xargs touch; echo done', 'done');
    await expand('many', '1');
    await press('End');
    await row('Show all 2,001').click();
    await row('2001').waitFor();
    await press('Home');
    await row('data').click();
    await onLogin('rm -r data/many');
  });

  it('downloads, uploads and moves by drag and drop', async () => {
    await drag('results', 'my project');
    await editor.notification('Downloaded 1 file').waitFor();
    assert.equal(fs.readFileSync(local('results/loss.csv'), 'utf8'), '1,2\n');
    await expand('my project', 'hello.sbatch');
    await drag('hello.sbatch', 'thesis');
    await row('hello.sbatch').and(editor.page.locator('[aria-level="3"]')).waitFor();
    await drag('hello.sbatch', 'Scratch');
    await editor.clickButton('Move');
    await row('hello.sbatch').and(editor.page.locator('[aria-level="2"]')).waitFor();
    await there(
      `ls thesis ${SCRATCH}/*.sbatch | xargs`,
      `${SCRATCH}/hello.sbatch thesis: fit.py results`,
    );
  });

  it('takes a file that is dropped from outside the editor, and asks before it replaces one', async () => {
    const dataTransfer = await editor.page.evaluateHandle(
      `(() => { const data = new DataTransfer(); data.items.add(new File(['3,4'], 'loss.csv')); return data; })()`,
    );
    const question = editor.dialog.getByText('Replace 1 file in /home/researcher/thesis/results?');
    for (const event of ['dragover', 'drop'])
      await row('results').dispatchEvent(event, { dataTransfer });
    await question.waitFor();
    await editor.clickButton('Replace');
    await there('cat thesis/results/loss.csv', '3,4');
  });

  it('uploads from a menu, shows its speed, and resumes after a cancel', async () => {
    await editor.runCommand('Notifications: Clear All');
    fs.writeFileSync(local('weights.bin'), randomBytes(30_000_000));
    await exec('tc qdisc add dev login root tbf rate 10mbit burst 32kb latency 1s'.split(' '));
    try {
      await editor.chooseFromContextMenu(row('thesis'), 'Upload Files');
      await editor.pick('weights.bin');
      const progress = editor.notification(/Uploading weights.bin.*iB\/s, .* left/);
      await progress.waitFor();
      await editor.screenshot('files-upload');
      await progress.getByRole('button', { name: 'Cancel' }).click();
      await editor.notification('was stopped').waitFor();
    } finally {
      await exec('tc qdisc del dev login root'.split(' '));
    }
    assert.equal(await onLogin('ls thesis | xargs'), 'fit.py results');
    await editor.notification('was stopped').getByRole('button', { name: 'Resume' }).click();
    await there('ls thesis | xargs', 'fit.py results weights.bin');
    assert.equal(
      await onLogin('md5sum <thesis/weights.bin'),
      await exec(['sh', '-c', 'md5sum <"$0"', local('weights.bin')]),
    );
  });

  it('downloads a file that is picked from the palette', async () => {
    await onLogin('rm thesis/weights.bin; echo notes >notes.txt');
    await editor.runCommand('HPC: Download from Cluster');
    await editor.pick('Home');
    await editor.pick('notes.txt');
    await editor.quickInput.getByText('Download to Which Folder?').waitFor();
    await editor.quickInput.getByRole('button', { name: 'Download Here' }).click();
    await eventually('it arrives', () => fs.readFileSync(local('notes.txt'), 'utf8') === 'notes\n');
    await editor.runCommand('Notifications: Clear All');
  });

  it('opens a restored editor after a reload, once the user has logged in', async () => {
    await editor.showSidebar('Explorer');
    await endSharedLogins();
    await editor.reload();
    await editor.notification('Log in to My Lab').getByRole('button', { name: 'Connect' }).click();
    await editor.line(/rate.=.0\.151/).waitFor();
  });

  it('still asks before it saves an edit over a change that was made during a reload', async () => {
    await editor.line(/rate/).click();
    await press('End');
    await editor.page.keyboard.type('6');
    await editor.page.locator('.tab.active.dirty').waitFor();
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

  it('pictures what uses the space, and deletes a cache', async () => {
    await editor.runCommand('HPC: What Is Using My Space?');
    await editor.pick('Home');
    await editor.webview.locator('.by-bytes .tile', { hasText: '<b>raw' }).waitFor();
    await editor.webview.getByLabel('.cache/pip/http-v2').check();
    await editor.screenshot('files-space');
    await editor.webview.getByRole('button', { name: 'Delete Ticked' }).click();
    await editor.dialog
      .getByText('/home/researcher/.cache/pip/http-v2 (3.9 MiB in 2 files)')
      .waitFor();
    await editor.screenshot('files-delete');
    await editor.clickButton('Delete');
    await there('ls .cache/pip', '');
    await editor.webview.getByText('pip cache').waitFor({ state: 'detached' });
    await editor.webview.getByLabel('By file count').check();
    await editor.runCommand('Toggle between Light/Dark Themes');
    await editor.webview.locator('body.vscode-light').waitFor();
    await editor.screenshot('files-space-light');
    await editor.webview.locator('.by-files .tile', { hasText: 'lib · 301 files' }).click();
    await editor.page.locator('.tab.active', { hasText: 'Space in lib' }).waitFor();
    await editor.runCommand('View: Close Editor');
  });

  it('asks for the name of ~/.ssh, and shows what is left of a delete that fails', async () => {
    await onLogin(
      'mkdir shared spent; head -c 900K /dev/zero | tee shared/a >spent/a; chmod 555 spent',
    );
    await asRoot(
      'login',
      `cd ${HOME}; mkdir shared/theirs; cp shared/a shared/theirs; cp shared/a .ssh/big`,
    );
    await editor.runCommand('HPC: What Is Using My Space?');
    await editor.pick('Home');
    const box = (name: string) =>
      editor.webview.locator('.by-bytes').getByLabel(name, { exact: true });
    const deleteTicked = () =>
      editor.webview.getByRole('button', { name: 'Delete Ticked' }).click();
    await box('.ssh').check();
    await deleteTicked();
    await editor.quickInput.getByText('you may be unable to log in').waitFor();
    await press('Enter');
    await editor.screenshot('files-delete-vital');
    await editor.answer('Type .ssh', '.ssh');
    await editor.clickButton('Cancel');
    await box('.ssh').uncheck();

    for (const name of ['shared', 'spent']) await box(name).check();
    await deleteTicked();
    await editor.clickButton('Delete');
    await editor.notification("Can't delete them all").waitFor();
    await box('shared').and(editor.webview.locator(':not(:checked)')).waitFor();
    assert.equal(await box('spent').count(), 0);
    await asRoot('login', `cd ${HOME}; rm -r shared .ssh/big`);
    await editor.clearNotifications();
    await editor.runCommand('View: Close Editor');
  });

  it('lists what the purge will take, and copies it home', async () => {
    await editor.runCommand('HPC: Show Files Due for Purging');
    await editor.webview.getByText('in 9 days').first().waitFor({ state: 'attached' });
    await editor.webview.getByText('run-1/', { exact: true }).click();
    await editor.screenshot('files-purge');
    await editor.webview.getByLabel('run-2/').uncheck();
    await editor.webview.getByRole('button', { name: 'Copy Ticked' }).click();
    await editor.pick('from-scratch');
    await editor.notification('Copied 1 file').waitFor();
    assert.equal(await onLogin('find from-scratch -type f'), 'from-scratch/run-1/model.pt');
  });

  it('keeps an added folder and an open file when the cluster is renamed', async () => {
    await editor.showSidebar('HPC');
    await editor.runCommand('HPC: Add Folder to Files View');
    await editor.pick('Scratch');
    await editor.quickInput.getByText('run-2').waitFor();
    await editor.quickInput.locator('input[type=text]').fill(`${SCRATCH}/today`);
    await press('Enter');
    await row('today').waitFor();
    await editor.runCommand('HPC: Edit Cluster');
    await editor.pick(/^Name/);
    await editor.answer('A short name', 'Our Lab');
    await editor.runCommand('HPC: Connect');
    await editor.page.locator('.tab', { hasText: 'fit.py' }).click();
    await append('7');
    await there('cat thesis/fit.py', 'rate = 0.15167');
    await expand('today', 'a');
  });
});
