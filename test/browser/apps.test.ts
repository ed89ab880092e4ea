import assert from 'node:assert/strict';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import * as path from 'node:path';
import type { Page } from 'playwright-core';
import { appsPrefix, WRITE_EVENTS } from '../support/apps';
import { eventually } from '../support/eventually';
import { jobField, jobsNamed, killSessions, onLogin, sbatch, untilState } from '../support/lab';
import { screenshot } from '../support/screenshots';
import { FOLLOW_SYSTEM, inEachTheme } from '../support/themes';
import { walk } from '../support/walk';
import { EditorWindow } from '../support/window';

describe('apps, click by click #full', function () {
  let editor: EditorWindow;
  walk(this, 'apps', () => editor);
  let lab: Page;
  let jobId: string;
  const notebook = (source: string) =>
    JSON.stringify({
      cells: [{ cell_type: 'code', source, metadata: {}, outputs: [], execution_count: null }],
      metadata: { kernelspec: { name: 'python3', display_name: 'Python 3' } },
      nbformat: 4,
      nbformat_minor: 4,
    });
  async function tabOpenedBy(action: () => Promise<unknown>): Promise<Page> {
    const opened = editor.page.context().waitForEvent('page', { timeout: 90_000 });
    const [tab] = await Promise.all([opened, action()]);
    tab.setDefaultTimeout(60_000);
    return tab;
  }
  async function runCell(expected: string): Promise<void> {
    await lab.getByText(/Python 3.* \| Idle/).waitFor();
    await lab.locator('.jp-Cell .cm-content').first().click();
    await lab.keyboard.press('Control+Enter');
    await lab.locator('.jp-OutputArea-output').getByText(expected).waitFor();
  }

  before(async () => {
    editor = await EditorWindow.open({ ...FOLLOW_SYSTEM, 'hpc.clusters': [{ name: 'hlrn' }] });
    const write = (name: string, text: string) =>
      writeFileSync(path.join(editor.profile.workspace, name), text);
    write(
      'look.ipynb',
      notebook(
        "n = globals().get('n', 0) + 1; print('run', n, 'on', open('/proc/sys/kernel/hostname').read())",
      ),
    );
    write('index.html', 'my model');
    write(
      'hpc.toml',
      `[defaults]\nenvironment = { conda = "${appsPrefix()}" }
       [apps.model]\ncommand = "busybox httpd -f -p 18000"\nport = 18000\nnetwork = true\n`,
    );
    await editor.install('test/support/jupyterStandIn');
    await editor.showSidebar('HPC');
    await editor.widenSidebar(480);
  });

  it("opens Jupyter on the project's files, and runs a cell", async () => {
    await editor.runCommand('HPC: Open Jupyter on a Node');
    await editor.quickInput.getByText(/^1 × /).first().waitFor();
    await inEachTheme(editor, 'apps-which-job');
    lab = await tabOpenedBy(() => editor.pick(/^1 × /));
    await lab.locator('.jp-DirListing-item').getByText('look.ipynb').dblclick();
    assert.match(lab.url(), /^http:\/\/\w{16}\.localhost:\d+\/lab[^?]*$/);
    await runCell('run 1 on');
    await screenshot(lab, 'apps-jupyter');
    [jobId] = (await jobsNamed('jupyter')) as [string];
    await editor.row(/^Jupyter\s*127/).hover();
    await inEachTheme(editor, 'apps-row');
  });

  it('keeps its address and its kernel through a lost link and a reload', async () => {
    await killSessions('researcher');
    await editor.reload();
    await editor.row(/^Jupyter\s*127/).waitFor();
    await eventually('the page loads', async () => (await lab.reload())?.ok());
    await runCell('run 2 on');
    const again = await tabOpenedBy(() => editor.clickAction(editor.row(/^Jupyter/), 'Open App'));
    await again.waitForURL(`${new URL(lab.url()).origin}/lab**`, { waitUntil: 'commit' });
    await again.close();
  });

  it('brings home the notebook that Jupyter has saved', async () => {
    await lab.bringToFront();
    await lab.keyboard.press('Control+s');
    await eventually('it is saved', () =>
      onLogin('grep -l "run 2 on" hpc-workbench/projects/*/look.ipynb'),
    );
    await lab.close();
    await editor.runCommand('HPC: Show Edits on the Cluster');
    await editor.status('1 edit on hlrn').waitFor();
    await editor.runCommand('HPC: Bring Edits Home');
    const file = path.join(editor.profile.workspace, 'look.ipynb');
    await eventually('it is home', () => readFileSync(file, 'utf8').includes('run 2 on'));
  });

  it("gives a laptop's notebook a kernel there", async () => {
    await editor.showSidebar('Explorer');
    await editor.row('look.ipynb').click();
    await editor.page.locator('.notebook-editor .code-cell-row').waitFor();
    await editor.runCommand('Pick a Remote Kernel');
    await editor.pick(`Job ${jobId} on hlrn`);
    await editor.notification(`Started python3 in Job ${jobId}`).waitFor();
    await editor.showSidebar('HPC');
    await editor.clearNotifications();
  });

  it("says before it starts that an app can't be protected", async () => {
    await editor.chooseFromContextMenu(editor.row(/jupyter\s*Running/), 'Start App');
    await editor.pick('model');
    await editor.dialog.getByText('Other users could reach model').waitFor();
    await inEachTheme(editor, 'apps-exposed');
    await editor.clickButton('Start Anyway');
    const tab = await tabOpenedBy(() =>
      editor.clickButton('Open', editor.notification('model is ready')),
    );
    await tab.getByText('my model').waitFor();
    await tab.close();
    await editor.row(/^model.*open to other users/).waitFor();
  });

  it("opens TensorBoard on a finished job's row", async () => {
    await onLogin('mkdir run; echo "$1" >run/train.py', WRITE_EVENTS);
    const command = `${appsPrefix()}/bin/python train.py 2`;
    const trained = await sbatch('-J', 'fit', '-D', 'run', '--wrap', command);
    await untilState(trained, 'COMPLETED');
    await editor.runCommand('HPC: Refresh');
    await editor.row(/fit\s*Completed/).waitFor();
    const tab = await tabOpenedBy(() =>
      editor.chooseFromContextMenu(editor.row(/fit\s*Completed/), 'Open TensorBoard'),
    );
    await tab.locator('scalar-card').getByText('loss').first().waitFor();
    await screenshot(tab, 'apps-tensorboard');
    await tab.close();
    await editor.openContextMenu(editor.row(/^TensorBoard\s*127/));
    await editor.screenshot('apps-menu');
    await editor.chooseFromOpenMenu('Stop App');
    await untilState((await jobsNamed('tensorboard'))[0]!, 'CANCELLED');
  });

  it('stops Jupyter, and offers to cancel a job that has had another use', async () => {
    await editor.clickAction(editor.row(/^Jupyter/), 'Stop App');
    await editor.dialog.getByText(`Job ${jobId} runs on`).waitFor();
    await editor.clickButton('Stop');
    await editor.notification(`Job ${jobId} is still running`).waitFor();
    await editor.row(/^Jupyter\s*127/).waitFor({ state: 'hidden' });
  });

  it('starts from the kernel picker, opens by its copied address, and ends under a forgotten tab', async () => {
    const file = path.join(editor.profile.workspace, 'hpc.toml');
    appendFileSync(file, '[apps.jupyter]\nsbatch = ["--job-name=brief"]\nidle = 1\n');
    await editor.runCommand('Pick a Remote Kernel');
    await editor.pick('Start Jupyter on a Node');
    await editor.notification('Started python3').waitFor();
    await editor.chooseFromContextMenu(editor.row(/^Jupyter\s*127/), 'Show Log of App');
    await editor.line(/extension.was.successfully/).waitFor();

    const context = editor.page.context();
    await context.grantPermissions(['clipboard-read', 'clipboard-write']);
    await editor.chooseFromContextMenu(editor.row(/^Jupyter\s*127/), 'Copy Address of App');
    await editor.notification('Copied').waitFor();
    const address: string = await editor.page.evaluate('navigator.clipboard.readText()');
    lab = await context.browser()!.newPage();
    // As in a browser that knows no names under localhost.
    await lab.route(/\.localhost/, (route) => route.abort());
    await lab.goto(address.replace('/?', '/lab/tree/look.ipynb?'), { waitUntil: 'commit' });
    await runCell('run 1 on');
    assert.match(lab.url(), /^http:\/\/127\.0\.0\.1:\d+\/lab[^?]*$/);
    const [brief] = await jobsNamed('brief');
    const hasEnded = async () => (await jobField(brief!, 'State')) === 'COMPLETED';
    await eventually('it has ended', hasEnded, 150_000);
  }).timeout(300_000);
});
