import assert from 'node:assert/strict';
import { readFileSync, statSync } from 'node:fs';
import * as path from 'node:path';
import { jobField, onLogin, untilState } from '../support/lab';
import { commitAll, writeFiles } from '../support/project';
import { chooseOnRow, onFile, readLocal, refreshJobs, submittedJob } from '../support/steps';
import { walk } from '../support/walk';
import { EditorWindow } from '../support/window';

const TRAIN = `import os
from lab.model import RATE
os.makedirs("models", exist_ok=True)
with open("models/best", "w") as model:
    model.write(f"{RATE} on {open('data/set').read()}")
`;

describe('edit, submit, edit, submit, rerun and download', function () {
  let editor: EditorWindow;
  walk(this, 'runs', () => editor);
  let [first, second] = ['', ''];
  const write = (files: Record<string, string>) => writeFiles(editor.profile.workspace, files);
  const rowOf = (id: string) => new RegExp(`^${id} train`);
  const diffShows = (text: string) =>
    editor.page.locator('.multiDiffEditor .view-line', { hasText: text }).first();

  async function modelOf(id: string): Promise<string> {
    await onLogin('scontrol release "$1"', id);
    await untilState(id, 'COMPLETED');
    return onLogin('cat "$1/models/best"', await jobField(id, 'WorkDir'));
  }

  async function download(id: string): Promise<void> {
    await editor.clearNotifications();
    await chooseOnRow(
      editor,
      rowOf(id),
      'Download Results',
      editor.quickInput.getByText('models/'),
    );
    await editor.screenshot(`runs-results-${id}`);
    await editor.clickButton('OK', editor.quickInput);
  }

  before(async () => {
    editor = await EditorWindow.open({
      'hpc.clusters': [{ name: 'hlrn' }],
      'files.autoSave': 'off',
    });
    write({
      'job.sbatch': '#!/bin/bash\n#SBATCH -J train --hold\npython3 train.py --data data\n',
      'train.py': TRAIN,
      'lab/model.py': 'RATE = 0\n',
      '.gitignore': 'data/\n',
    });
    await commitAll(editor.profile.workspace);
    write({ 'lab/model.py': 'RATE = 1\n', 'data/set': 'digits', '.env': 'KEY=1' });
    await editor.load();
    await editor.widenSidebar(420);
    await editor.runCommand('HPC: Connect');
  });

  it('sends the ignored data and not the secrets, and gives the second job its own folder', async () => {
    await onFile(editor, 'job.sbatch', 'Submit to Cluster');
    await editor.dialog.getByText('data/ (6 B in 1 file)').waitFor();
    await editor.clickButton('Upload');
    await editor.dialog.getByText('.env: looks like secrets').waitFor();
    await editor.screenshot('runs-secrets');
    await editor.clickButton("Don't Send");
    first = await submittedJob(editor);

    write({ 'lab/model.py': 'RATE = 2\n', 'lab/new.py': 'NEW = True\n' });
    await onFile(editor, 'job.sbatch', 'Submit to Cluster');
    await editor.notification(`as job ${first} needs the project's folder`).waitFor();
    await editor.screenshot('runs-own-folder');
    second = await submittedJob(editor);

    await editor.runCommand('HPC: Open File on Cluster');
    await editor.quickInput.locator('.monaco-list-row', { hasText: 'hpc-workbench' }).waitFor();
    const input = editor.quickInput.locator('.quick-input-box input');
    await input.fill(`${await jobField(first, 'WorkDir')}/lab/model.py`);
    await editor.quickInput.locator('.monaco-list-row', { hasText: 'model.py' }).waitFor();
    await editor.clickButton('OK', editor.quickInput);
    await editor.line('RATE').click();
    await editor.page.keyboard.type('0');
    await editor.page.keyboard.press('Control+s');
    await editor.dialog.getByText(`This would change the code of job ${first}.`).waitFor();
    await editor.clickButton('Cancel');
    await editor.screenshot('runs-declined-save');
    await editor.runCommand('Revert and Close Editor');
    assert.deepEqual([await modelOf(second), await modelOf(first)], ['2 on digits', '1 on digits']);
  });

  it('compares the first with the workspace and with the second, also after a reload', async () => {
    await refreshJobs(editor);
    await editor.row(new RegExp(`${first} train\\s*Completed`)).waitFor();
    await chooseOnRow(editor, rowOf(first), 'Compare Code with the Workspace', diffShows('NEW'));
    await diffShows('RATE = 1').waitFor();
    await editor.screenshot('runs-compare');
    await chooseOnRow(
      editor,
      rowOf(second),
      'Open Job Page',
      editor.webview.getByText('a folder of its own'),
    );
    await editor.screenshot('runs-page');
    await editor.webview.getByRole('button', { name: 'Compare with Another Job' }).click();
    await editor.pick(`${first} train`);
    await editor.page.locator('.tab.active', { hasText: `Job ${first} ↔ job ${second}` }).waitFor();
    await editor.reload();
    await diffShows('RATE = 2').waitFor();
  });

  it('restores the uncommitted code of the first beside the project', async () => {
    await chooseOnRow(
      editor,
      rowOf(first),
      'Restore Code',
      editor.quickInput.getByText('my project', { exact: true }),
    );
    await editor.clickButton('Restore Here', editor.quickInput);
    await editor.notification(`to my project-job-${first}`).waitFor();
    const file = path.join(editor.profile.folder, `my project-job-${first}/lab/model.py`);
    assert.equal(readFileSync(file, 'utf8'), 'RATE = 1\n');
  });

  it("downloads each job's results, and keeps both", async () => {
    await download(first);
    await editor.notification('Downloaded 2 files').waitFor();
    await download(second);
    await editor.dialog.getByText('models/best').waitFor();
    await editor.screenshot('runs-keep-both');
    await editor.clickButton('Keep Both');
    await editor.notification(`to job-${second}`).waitFor();
    assert.deepEqual(
      [readLocal(editor, 'models/best'), readLocal(editor, `job-${second}/models/best`)],
      ['1 on digits', '2 on digits'],
    );
    assert.equal(statSync(path.join(editor.profile.workspace, 'models/best')).mode & 0o111, 0);
  });

  it('sends no download back, says what the next job wrote over, and reruns the first', async () => {
    await editor.clearNotifications();
    await onFile(editor, 'job.sbatch', 'Submit to Cluster');
    const third = await submittedJob(editor);
    assert.equal(await modelOf(third), '2 on digits');
    assert.equal(await onLogin('cd hpc-workbench/projects/*; ls -d job*'), 'job.sbatch');

    await refreshJobs(editor);
    await chooseOnRow(
      editor,
      rowOf(first),
      'Download Results',
      editor.dialog.getByText(`models/best: by job ${third}`),
    );
    await editor.screenshot('runs-overwritten');
    await editor.clickButton('Cancel');
    await chooseOnRow(
      editor,
      rowOf(first),
      'Resubmit Job',
      editor.dialog.getByText('uncommitted edits included'),
    );
    await editor.screenshot('runs-resubmit');
    await editor.clickButton('Same Code');
    await editor.dialog.getByText('has written over models/best').waitFor();
    await editor.screenshot('runs-differs');
    await editor.clickButton('Submit Anyway');
    const said = await editor.notification(`Resubmitted ${first} as job`).innerText();
    assert.equal(await modelOf(/as job (\d+)/.exec(said)![1]!), '1 on digits');
  });
});
