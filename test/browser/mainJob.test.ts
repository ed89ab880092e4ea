import assert from 'node:assert/strict';
import { readFileSync, rmSync, statSync } from 'node:fs';
import * as path from 'node:path';
import { jobField, liveJobs, onLogin, sbatch, untilState } from '../support/lab';
import { commitAll, writeFiles } from '../support/project';
import {
  chooseOnRow,
  clickOnRow,
  onFile,
  readLocal,
  refreshJobs,
  submittedJob,
} from '../support/steps';
import { walk } from '../support/walk';
import { EditorWindow } from '../support/window';

const TRAIN = `import os
from lab.model import RATE
os.makedirs("models", exist_ok=True)
with open("models/best", "w") as model:
    model.write(f"{RATE} on {open('data/set').read()}")
print("Trained at", RATE)
`;

describe("a new user's first day, click by click, from the installed .vsix", function () {
  let editor: EditorWindow;
  walk(this, 'main', () => editor);
  let [first, second] = ['', ''];
  const write = (files: Record<string, string>) => writeFiles(editor.profile.workspace, files);
  const rowOf = (id: string) => new RegExp(`^${id} train`);
  const shows = (view: string, text: string) => editor.view(view).getByText(text).first().waitFor();
  const diffShows = (text: string) =>
    editor.page.locator('.multiDiffEditor .view-line', { hasText: text }).first();

  async function modelOf(id: string): Promise<string> {
    await onLogin('scontrol release "$1"', id);
    await untilState(id, 'COMPLETED');
    return onLogin('cat "$1/models/best"', await jobField(id, 'WorkDir'));
  }

  async function answerDialog(text: string, button: string): Promise<void> {
    await editor.dialog.getByText(text).waitFor();
    await editor.clickButton(button);
  }

  before(async () => {
    editor = await EditorWindow.open({
      'files.autoSave': 'off',
      // The editor shows three notifications at once, and hides the rest.
      'hpc.jobs.notify': 'none',
      'terminal.integrated.gpuAcceleration': 'off',
    });
    write({
      'job.sbatch': '#!/bin/bash\n#SBATCH -J train --hold\npython3 train.py --data data\n',
      'bad.sbatch': '#!/bin/sh\n#SBATCH --time=soon\n',
      'train.py': TRAIN,
      'lab/model.py': 'RATE = 0\n',
      '.gitignore': 'data/\n',
    });
    await commitAll(editor.profile.workspace);
    write({ 'lab/model.py': 'RATE = 1\n', 'data/set': 'digits', '.env': 'KEY=1' });
    // The Explorer misses files that come before its watcher is running.
    await editor.clickAction(editor.page.locator('.sidebar .pane').first(), 'Refresh Explorer');
    await editor.widenSidebar(480);
  });

  it('adds a typed host that has no Slurm, removes it, and adds one from the SSH config', async () => {
    await editor.showSidebar('HPC');
    await shows('Jobs', 'Your jobs appear here once you');
    const add = () => editor.view('Clusters').locator('.monaco-button').click();
    await add();
    await editor.quickInput.getByPlaceholder('type user@host').fill('ssh researcher@gateway');
    await editor.pick('Connect to researcher@gateway');
    await editor.answer('A short name');
    await editor.notification('researcher@gateway has no Slurm').waitFor();
    await editor.chooseFromContextMenu(editor.row(/gateway\s*not connected/), 'Remove Cluster');
    await editor.clickButton('Remove');

    await add();
    await editor.pick(/^hlrn/);
    await editor.answer('A short name');
    await editor.row(/hlrn\s*connected as researcher/).waitFor();
    assert.deepEqual(editor.settings['hpc.clusters'], [{ name: 'hlrn', host: 'hlrn' }]);
    await editor.row(/grete:shared\s*16\/16 CPUs, 2\/2 GPUs free/).waitFor();
    await shows('Jobs', 'No jobs in the queue. Right-click a script');
    await editor.row(/Home.* free for all users/).waitFor();
    for (const title of ['Clusters', 'Storage']) await editor.toggleView(title);
    await editor.clearNotifications();
  });

  it('edits, submits, edits and submits, and each job runs its own code', async () => {
    // With no script open, it asks for one.
    await editor.runCommand('HPC: Submit to Cluster');
    await editor.pick('bad.sbatch');
    await answerDialog('bad.sbatch has 1 error.', 'Go to Error');
    await editor.status('Ln 2, Col 1').waitFor();

    await onFile(editor, 'job.sbatch', 'Submit to Cluster');
    await answerDialog('data/ (6 B in 1 file)', 'Upload');
    await answerDialog('.env: looks like secrets', "Don't Send");
    first = await submittedJob(editor);

    write({ 'lab/model.py': 'RATE = 2\n', 'lab/new.py': 'NEW = True\n' });
    await editor.row('job.sbatch').click();
    await editor.chooseFromContextMenu(editor.line('python3'), 'Submit to Cluster');
    await editor.notification(`as job ${first} needs the project's folder`).waitFor();
    second = await submittedJob(editor);
    const models = await Promise.all([modelOf(second), modelOf(first)]);
    assert.deepEqual(models, ['2 on digits', '1 on digits']);

    await refreshJobs(editor);
    await editor.row(new RegExp(`${first} train\\s*Completed`)).waitFor();
    await clickOnRow(editor, rowOf(first), 'Open Log', editor.line(/Trained.at.1/));
  });

  it('compares, restores, downloads and reruns, also after a reload', async () => {
    await chooseOnRow(editor, rowOf(first), 'Compare Code with the Workspace', diffShows('NEW'));
    await diffShows('RATE = 1').waitFor();
    const page = editor.webview;
    await chooseOnRow(editor, rowOf(second), 'Open Job Page', page.getByText('folder of its own'));
    await page.getByRole('button', { name: 'Compare with Another Job' }).click();
    await editor.pick(`${first} train`);
    await editor.page.locator('.tab.active', { hasText: `Job ${first} ↔ job ${second}` }).waitFor();
    await editor.reload();
    await diffShows('RATE = 2').waitFor();

    const beside = editor.quickInput.getByText('my project', { exact: true });
    await chooseOnRow(editor, rowOf(first), 'Restore Code', beside);
    await editor.clickButton('Restore Here', editor.quickInput);
    await editor.notification(`to my project-job-${first}`).waitFor();
    const file = path.join(editor.profile.folder, `my project-job-${first}/lab/model.py`);
    assert.equal(readFileSync(file, 'utf8'), 'RATE = 1\n');

    const download = async (id: string) => {
      await editor.clearNotifications();
      const models = editor.quickInput.getByText('models/');
      await chooseOnRow(editor, rowOf(id), 'Download Results', models);
      await editor.clickButton('OK', editor.quickInput);
    };
    await download(first);
    await editor.notification('Downloaded 2 files').waitFor();
    await download(second);
    await answerDialog('models/best', 'Keep Both');
    await editor.notification(`to job-${second}`).waitFor();
    assert.deepEqual(
      [readLocal(editor, 'models/best'), readLocal(editor, `job-${second}/models/best`)],
      ['1 on digits', '2 on digits'],
    );
    assert.equal(statSync(path.join(editor.profile.workspace, 'models/best')).mode & 0o111, 0);
    write({ [`job-${second}/models/best`]: 'edited' });
    await download(second);
    await answerDialog('my project has', 'Keep Both');
    await answerDialog(`job-${second} has`, 'Keep Both');
    await editor.notification(`to job-${second}-2`).waitFor();
    assert.equal(readLocal(editor, `job-${second}-2/models/best`), '2 on digits');
    rmSync(path.join(editor.profile.workspace, `job-${second}`), { recursive: true });

    await editor.chooseFromContextMenu(editor.row(rowOf(first)), 'Resubmit Job');
    await answerDialog('uncommitted edits included', 'Same Code');
    const said = await editor.notification(`Resubmitted ${first} as job`).innerText();
    await onLogin('rm hpc-workbench/projects/*/models/best');
    assert.equal(await modelOf(/as job (\d+)/.exec(said)![1]!), '1 on digits');
  });

  it('works in terminals on nodes, with a preset made on the way, and cancels a selection #full', async () => {
    const { page, quickInput } = editor;
    const terminalShows = (text: string | RegExp) =>
      page.locator('.xterm', { hasText: text }).waitFor();
    const name = '[a](command:hpc.refresh) $(zap) <b>x</b>\ny';
    const awkward = await sbatch('--hold', `--job-name=${name}`);
    const busy = await sbatch('-J', 'busy', '-p', 'grete:shared', '-t', '30');
    await untilState(busy, 'RUNNING');
    await editor.clearNotifications();
    await refreshJobs(editor);
    await editor.chooseFromContextMenu(editor.row(/busy\s*Running/), 'Open Shell in Job');
    await terminalShows('researcher@ggpu101');
    await page.keyboard.type('echo "in-$SLURM_JOB_ID"\n');
    await terminalShows(`in-${busy}`);
    await page.keyboard.type('exit\n');
    await page.locator('.xterm').waitFor({ state: 'hidden' });
    assert.equal(await jobField(busy, 'State'), 'RUNNING');

    // The project is sent first, with an unsaved edit and with none of the downloads.
    await editor.showSidebar('Explorer');
    await editor.row('hello.sbatch').click();
    await editor.line('Hello').click();
    await page.keyboard.press('Control+End');
    await page.keyboard.insertText('unsaved');
    await editor.runCommand('HPC: Run Command on a Node');
    await editor.answer('A command line', 'echo $HOSTNAME has $(tail -1 hello.sbatch) job*');

    const back = quickInput.getByRole('button', { name: /^Back/ });
    const goBackTo = async (choice: string) => {
      await page.keyboard.press('Control+Alt+Minus');
      await quickInput.locator('.monaco-list-row.focused', { hasText: choice }).waitFor();
    };
    await quickInput.getByPlaceholder('What should it run on?').waitFor();
    assert.equal(await back.isVisible(), false);
    await editor.pick('Customise');
    await editor.pick(/^grete:shared/);
    await back.waitFor();
    await goBackTo('grete:shared');
    for (const choice of [/^debug/, 'No GPU', /^1 CPU/, /^8 GiB/, /^30m/, /^Venv/])
      await editor.pick(choice);
    await editor.answer("The venv's path", '');
    await editor.answer('This needs an answer.', 'envs/a');
    await quickInput.getByText('Modules to load first').waitFor();
    await page.keyboard.press('Control+Alt+Minus');
    await quickInput.getByText("The venv's path").waitFor();
    assert.equal(await quickInput.locator('input:focus').inputValue(), 'envs/a');
    await goBackTo('Venv');
    await editor.pick(/^None/);
    await editor.answer('A name for these answers');
    await editor.pick(/^None/);
    await terminalShows(/runner-01.has.unsaved.job\.sbatch\s*Ended.with.exit.code.0/);

    await editor.showSidebar('HPC');
    await clickOnRow(editor, '$(zap) <b>x</b>↵y', 'Cancel Job', editor.dialog);
    await editor.clickButton('Keep');
    await editor.row('$(zap)').click();
    await editor.row('busy').click({ modifiers: ['Control'] });
    await chooseOnRow(editor, 'busy', 'Cancel Job', editor.dialog.getByText('Cancel 2 jobs?'));
    const question = await editor.dialog.innerText();
    assert.ok(question.includes(`${awkward} ${name.replace('\n', '↵')} on hlrn`), question);
    assert.ok(question.includes(`${busy} busy on hlrn`), question);
    assert.equal(await jobField(awkward, 'State'), 'PENDING');
    await editor.clickButton('Cancel Jobs');
    await editor.row(/↵y\s*Cancelled/).waitFor();
    assert.ok(!(await liveJobs()).includes(busy));
  });
});
