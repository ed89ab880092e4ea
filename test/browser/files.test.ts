import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { endSharedLogins } from '../support/credentials';
import { FilesView, untilPrints } from '../support/filesView';
import { asRoot, HOME, killSessions, onLogin } from '../support/lab';
import { mountScratch, SCRATCH, unmountScratch } from '../support/smallScratch';
import { FOLLOW_SYSTEM, inEachTheme } from '../support/themes';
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
  let files: FilesView;
  walk(this, 'files', () => editor);
  const local = (...parts: string[]) => path.join(editor.profile.workspace, ...parts);
  const press = (key: string) => editor.page.keyboard.press(key);
  const row = (name: string) => files.row(name);

  before(async () => {
    await mountScratch('8m');
    await onLogin(FILES);
    editor = await EditorWindow.open({
      'hpc.clusters': [{ name: 'My Lab', host: 'hlrn', site: 'alliance' }],
      'files.autoSave': 'off',
      ...FOLLOW_SYSTEM,
    });
    await editor.page.setViewportSize({ width: 1200, height: 900 });
    files = new FilesView(editor);
  });
  after(unmountScratch);

  it('saves an edit, asks before it saves over a change, and opens the file again after a reload', async () => {
    await files.showAlone();
    await row('Connect to see your files').click();
    await row('Scratch').waitFor();
    for (const name of ['Home', 'thesis', 'train.py']) await row(name).click();
    await files.append('5');
    await untilPrints('cat thesis/train.py', 'rate = 0.15');

    await editor.page.locator('.tab.active:not(.dirty)').waitFor();
    await onLogin(`echo 'rate = 0.99' >thesis/train.py`);
    await files.append('1');
    await editor.dialog.getByText('has changed on the cluster').waitFor();
    assert.equal(await onLogin('cat thesis/train.py'), 'rate = 0.99');
    await editor.clickButton('Cancel');

    await editor.notification('Failed to save').waitFor();
    await editor.runCommand('HPC: Submit to Cluster');
    await editor.clickButton('Cancel');
    await editor.notification('train.py is not saved').waitFor();
    await editor.clearNotifications();
    await editor.line(/rate/).click();
    await press('Control+s');
    await editor.clickButton('Overwrite');
    await untilPrints('cat thesis/train.py', 'rate = 0.151');

    await editor.page.locator('.tab.active:not(.dirty)').waitFor();
    await editor.showSidebar('Explorer');
    await endSharedLogins();
    await editor.reload();
    await editor.notification('Log in to My Lab').getByRole('button', { name: 'Connect' }).click();
    await editor.line(/rate.=.0\.151/).waitFor();
  });

  it('opens a typed path from the home folder, and browses from a folder #full', async () => {
    await onLogin('echo typed-path >thesis/results/.note');
    for (const path of ['~/nothing', '~/thesis', '~/thesis/results/.note']) {
      await editor.runCommand('HPC: Open File on Cluster');
      await editor.quickInput.getByRole('option', { name: 'Scratch' }).waitFor();
      await editor.page.keyboard.type(path);
      await editor.screenshot('files-typed-path');
      await press('Enter');
      if (path === '~/nothing') await editor.notification(`${HOME}/nothing`).waitFor();
      if (path !== '~/thesis') continue;
      await editor.quickInput.getByRole('option', { name: 'train.py' }).waitFor();
      await press('Escape');
    }
    await editor.line(/typed-path/).waitFor();
    await editor.runCommand('View: Close Editor');
    await editor.clearNotifications();
    await onLogin('rm thesis/results/.note');
  });

  it('renames an open file, deletes, and takes drags and drops', async () => {
    await editor.showSidebar('HPC');
    await files.expand('Home', 'thesis');
    await files.expand('thesis', 'train.py');
    // A key acts on the row with the focus, which an arrow moves away from the selection.
    await row('results').click();
    await row('loss.csv').waitFor();
    for (const key of ['ArrowLeft', 'ArrowDown', 'F2']) await press(key);
    await editor.quickInput.getByText('Rename /home/researcher/thesis/train.py').waitFor();
    await editor.answer('Its name', 'fit.py');
    await editor.page.locator('.tab.active', { hasText: 'fit.py' }).waitFor();
    // The editor that follows the file takes the focus, which would close a menu.
    await editor.line(/rate/).click();
    await row('fit.py').waitFor();
    await row('checkpoints').click();
    await press('Delete');
    await editor.dialog
      .getByText('/home/researcher/thesis/checkpoints (4.9 MiB in 2 files)')
      .waitFor();
    await editor.clickButton('Delete');
    await row('checkpoints').waitFor({ state: 'detached' });
    await untilPrints('ls thesis', 'fit.py\nresults');

    await files.drag('results', 'my project');
    await editor.notification('Downloaded 1 file').waitFor();
    assert.equal(fs.readFileSync(local('results/loss.csv'), 'utf8'), '1,2\n');
    await files.expand('my project', 'hello.sbatch');
    await files.drag('hello.sbatch', 'thesis');
    await row('hello.sbatch').and(editor.page.locator('[aria-level="3"]')).waitFor();
    await files.drag('hello.sbatch', 'Scratch');
    await editor.clickButton('Move');
    await row('hello.sbatch').and(editor.page.locator('[aria-level="2"]')).waitFor();
    await untilPrints(
      `ls thesis ${SCRATCH}/*.sbatch | xargs`,
      `${SCRATCH}/hello.sbatch thesis: fit.py results`,
    );

    const dataTransfer = await editor.page.evaluateHandle(
      `(() => { const data = new DataTransfer(); data.items.add(new File(['3,4'], 'loss.csv')); return data; })()`,
    );
    const question = editor.dialog.getByText('Replace 1 file in /home/researcher/thesis/results?');
    for (const event of ['dragover', 'drop'])
      await row('results').dispatchEvent(event, { dataTransfer });
    await question.waitFor();
    await editor.clickButton('Replace');
    await untilPrints('cat thesis/results/loss.csv', '3,4');
  });

  it('pictures what uses the space and what the purge will take, and acts on what is selected', async () => {
    await onLogin('mkdir shared spent; head -c 900K /dev/zero | tee shared/a >spent/a');
    await asRoot('login', `cd ${HOME}; mkdir shared/theirs; cp shared/a shared/theirs`);
    await editor.runCommand('HPC: What Is Using My Space?');
    await editor.pick('Home');
    const page = editor.webview;
    const box = (name: string) => page.locator('.by-bytes').getByLabel(name, { exact: true });
    await page.locator('.by-bytes .tile', { hasText: '<b>raw' }).waitFor();
    await page.getByLabel('.cache/pip/http-v2').check();
    for (const name of ['shared', 'spent']) await box(name).check();
    await page.getByRole('button', { name: 'Delete Selected' }).click();
    await editor.dialog.getByText(`${HOME}/.cache/pip/http-v2 (3.9 MiB in 2 files)`).waitFor();
    await editor.clickButton('Delete');
    await editor.notification("Can't delete them all").waitFor();
    await box('shared').and(page.locator(':not(:checked)')).waitFor();
    assert.deepEqual(
      [await box('spent').count(), await page.getByText('pip cache').count()],
      [0, 0],
    );
    assert.equal(await onLogin('ls .cache/pip'), '');
    await page.getByLabel('By file count').check();
    await page.locator('.by-files .tile', { hasText: 'lib · 301 files' }).click();
    await editor.page.locator('.tab.active', { hasText: 'Space in lib' }).waitFor();
    await editor.clearNotifications();
    await editor.runCommand('View: Close Editor');

    await editor.runCommand('HPC: Show Files Due for Purging');
    await editor.webview.getByText('in 9 days').first().waitFor({ state: 'attached' });
    await editor.webview.getByText('run-1/', { exact: true }).click();
    await editor.webview.getByLabel('run-2/').uncheck();
    await editor.webview.getByRole('button', { name: 'Copy Selected' }).click();
    await editor.pick('from-scratch');
    await editor.notification('Copied 1 file').waitFor();
    assert.equal(await onLogin('find from-scratch -type f'), 'from-scratch/run-1/model.pt');
  });

  it("says in plain words why a file can't be opened, renamed, deleted or saved #full", async () => {
    async function told(name: string, words: RegExp): Promise<void> {
      const notification = editor.notification(words);
      await notification.waitFor();
      assert.doesNotMatch(await notification.innerText(), /Error|E[A-Z]{4}|\.hpc-workbench|“/);
      await inEachTheme(editor, `files-${name}`);
      await editor.clearNotifications();
    }
    await onLogin(`echo 'rate = 1' >${SCRATCH}/own.py`);
    await asRoot(
      'login',
      `cd ${SCRATCH}; mkdir theirs; echo 'rate = 2' | tee theirs/open.py >theirs/closed.py; chmod 600 theirs/closed.py`,
    );
    await editor.clearNotifications();
    await editor.runCommand('View: Close All Editors');
    await files.showAlone();
    await row('Home').click();
    await editor.clickAction(editor.view('Files'), 'Refresh Files');
    await files.expand('Scratch', 'theirs');
    await files.expand('theirs', 'closed.py');

    await row('closed.py').click();
    await told('open', /Can't read \S+closed.py on the cluster. Permission denied. Check/);
    await editor.chooseFromContextMenu(row('open.py'), 'Rename');
    await editor.answer('Its name', 'mine.py');
    await told('rename', /Can't move \S+open.py to \S+ on the cluster. Permission denied. Check/);
    await editor.chooseFromContextMenu(row('open.py'), 'Delete');
    await editor.clickButton('Delete');
    await told('delete', /Can't delete \S+open.py on the cluster. Permission denied. Check/);
    await row('open.py').click();
    await editor.line(/rate.=.2/).waitFor();
    await files.append('0');
    await told('save', /Failed to save 'open.py'.*\(Permission denied. Check/);
    await editor.runCommand('File: Revert File');

    await onLogin(`head -c 9M /dev/zero >${SCRATCH}/filler || true`);
    await row('own.py').click();
    await editor.line(/rate.=.1/).waitFor();
    await files.append('0');
    await told('full', /Failed to save 'own.py'.*\(The disk or your quota is full. Free some/);

    // The site asks for a second factor, so the link does not come back by itself.
    await killSessions('researcher');
    await files.append('0');
    await told('offline', /Failed to save 'own.py'.*\(You need to log in/);
  });
});
