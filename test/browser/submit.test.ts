import assert from 'node:assert/strict';
import { readFileSync, rmSync, truncateSync } from 'node:fs';
import * as path from 'node:path';
import { eventually } from '../support/eventually';
import { releasedOutput } from '../support/jobs';
import { asRoot, jobField, jobsNamed, onLogin, sbatch, untilState } from '../support/lab';
import { writeFiles } from '../support/project';
import { chooseOnRow, submittedJob } from '../support/steps';
import { walk } from '../support/walk';
import { EditorWindow } from '../support/window';

describe('a day of submitting, click by click', function () {
  let editor: EditorWindow;
  walk(this, 'submit', () => editor);
  const SCRIPT =
    '#!/bin/bash\r\n#SBATCH -J day --hold -t 60 -o out/%j\r\ncat code.txt env.sif\r\necho "$1 $HF_TOKEN"\r\n';
  const write = (files: Record<string, string>) => writeFiles(editor.profile.workspace, files);
  const asks = async (question: string, screenshot: string, button: string) => {
    await editor.dialog.getByText(question).waitFor();
    await editor.screenshot(`submit-${screenshot}`);
    await editor.clickButton(button);
  };
  const offers = (text: RegExp) =>
    editor.quickInput.locator('.monaco-list-row').filter({ hasText: text }).first().waitFor();
  const terminalShows = (text: string | RegExp) =>
    editor.page.locator('.xterm', { hasText: text }).waitFor();

  before(async () => {
    await asRoot('login', 'sacctmgr -i modify user researcher set AdminLevel=Admin');
    editor = await EditorWindow.open({
      'hpc.clusters': [{ name: 'hlrn' }],
      'hpc.presets': [{ name: 'small', cluster: 'hlrn', sbatchArgs: ['-p', 'debug', '-t', '5'] }],
      'files.autoSave': 'off',
      'terminal.integrated.gpuAcceleration': 'off',
    });
    write({ 'day.sbatch': SCRIPT, 'code.txt': 'one ', '.gitignore': '*.sif', 'env.sif': 'image ' });
    write({
      'bad.sbatch': '#!/bin/sh\n#SBATCH --time=soon\n',
      'run.py': 'open("ran", "w").write("yes")',
    });
    // The Explorer misses files that come before its watcher is running.
    await editor.load();
    await editor.widenSidebar(480);
    // Once this is in the palette, our entries are in the menus too.
    await editor.runCommand('HPC: Connect');
  });
  after(async () => {
    await asRoot('login', 'sacctmgr -i modify user researcher set AdminLevel=None');
    await asRoot('login', 'scontrol update NodeName=ggpu101 State=RESUME || true');
    await asRoot('login', 'scontrol delete Reservation=work || true');
  });

  it("shows the linter's errors first", async () => {
    await editor.chooseFromContextMenu(editor.row('bad.sbatch'), 'Submit to Cluster');
    await asks('bad.sbatch has 1 error.', 'errors', 'Show');
    await editor.page.getByText('Ln 2, Col 1').waitFor();
  });

  it('submits with options, a token and an ignored image, to a chosen folder', async () => {
    await editor.runCommand('HPC: Set Project Folder');
    await editor.answer('The folder on hlrn', '~/day');
    await editor.notification('goes to /home/researcher/day').waitFor();

    await editor.row('day.sbatch').click();
    await editor.chooseFromContextMenu(editor.row('day.sbatch'), 'Submit with Options');
    await editor.pick(/^Time/);
    await editor.answer('no override', '45');
    await editor.pick(/^Partition/);
    await offers(/debug\s*It allows 30m at most/);
    await editor.screenshot('submit-partitions');
    await editor.pick(/grete:shared\s*would start now/);
    await editor.pick(/^Arguments/);
    await editor.answer("The script's arguments", '"a b"');
    await editor.pick(/^Tokens/);
    await editor.pick('Hugging Face');
    await editor.answer('The value of HF_TOKEN', 's3cret');
    await offers(/^Tokens\s*HF_TOKEN/);
    await editor.screenshot('submit-options');
    await editor.pick(/^Submit/);
    await asks('Upload 1 ignored file', 'ignored', 'Upload');
    const id = await submittedJob(editor);
    assert.deepEqual(
      [await jobField(id, 'TimeLimit'), await jobField(id, 'Partition')],
      ['45:00', 'grete:shared'],
    );
    assert.equal(readFileSync(path.join(editor.profile.workspace, 'day.sbatch'), 'utf8'), SCRIPT);
  });

  it('remembers them, waits for the first job, and leaves that one its code', async () => {
    const [first] = await jobsNamed('day');
    write({ 'code.txt': 'two ' });
    await editor.runCommand('HPC: Submit with Options');
    await offers(/^Time\s*45 · in place of 60/);
    await editor.pick(/^Dependency/);
    await editor.pick(`${first} day`);
    await editor.pick('has succeeded');
    await editor.pick(/^Submit/);
    const second = await submittedJob(editor);
    assert.match(await jobField(second, 'Dependency'), new RegExp(`^afterok:${first}`));
    assert.equal(await releasedOutput(first!), 'one image a b s3cret');
    assert.equal(await releasedOutput(second), 'two image a b s3cret');
  });

  it("runs a Python file by a preset, after asking about the cluster's edit", async () => {
    await onLogin('printf theirs >day/code.txt');
    await editor.chooseFromContextMenu(editor.row('run.py'), 'Submit to Cluster');
    await editor.pick('small');
    await editor.clickButton('Compare');
    await editor.page
      .locator('.monaco-diff-editor .view-line', { hasText: 'theirs' })
      .first()
      .waitFor();
    await editor.chooseFromContextMenu(editor.row('run.py'), 'Submit to Cluster');
    await asks('Overwrite 1 file on hlrn?', 'conflict', 'Overwrite');
    const id = await submittedJob(editor);
    await untilState(id, 'COMPLETED');
    assert.deepEqual(
      [await jobField(id, 'Partition'), await onLogin('cat day/code.txt day/ran')],
      ['debug', 'two yes'],
    );
  });

  it('sends the project by itself, and deletes a token', async () => {
    const huge = path.join(editor.profile.workspace, 'data/huge.bin');
    write({ 'data/huge.bin': '', 'new.txt': '' });
    truncateSync(huge, 300 * 1024 * 1024);
    rmSync(path.join(editor.profile.workspace, 'bad.sbatch'));
    await editor.runCommand('HPC: Send Project to Cluster');
    await asks('Upload 300 MiB in 2 files', 'large', 'Skip Large Files');
    await asks('Delete 1 file on hlrn too?', 'deleted', 'Delete');
    await editor.notification(/Sent 1 file .* Too much to send: data.huge.bin/).waitFor();
    assert.equal(
      await onLogin('cd day; echo ba* data/* day* ne*'),
      'ba* data/* day.sbatch new.txt',
    );
    rmSync(huge);

    await editor.runCommand('HPC: Manage Tokens');
    await editor.pick('HF_TOKEN');
    await editor.pick('Delete');
    await editor.clickButton('Delete');
    await eventually(
      'its file has lost it',
      async () => !(await onLogin('cat hpc-workbench/tokens/*')).includes('HF_TOKEN'),
    );
  });

  it('opens a partition, and excludes, drains and resumes a node', async () => {
    await editor.runCommand('Preferences: Toggle between Light/Dark Themes');
    await asRoot(
      'login',
      'scontrol create reservation Reservation=work Users=root Flags=MAINT Nodes=ALL Duration=120 StartTime=now+49hours',
    );
    await untilState(await sbatch('-J', 'busy', '--gres=gpu:a100:1', '-t', '30'), 'RUNNING');
    await editor.row('train.sbatch').click();
    await editor.showSidebar('HPC');
    await editor.clickAction(editor.view('Jobs'), 'Refresh');
    for (const title of ['Storage', 'Jobs']) await editor.toggleView(title);
    await editor.row(/Maintenance\s*in 2d, for 2h/).waitFor();
    await editor.row(/^Accounts/).click();
    await editor.row(/science\s*fair share/).waitFor();
    await editor.row(/^grete:shared/).click();
    const node = editor.row(/^ggpu101/);
    await editor.row(/ggpu101\s*partly used · 1\/2 a100/).waitFor();

    await editor.chooseFromContextMenu(node, 'Exclude This Node');
    await editor.line(/#SBATCH.--exclude=ggpu101/).waitFor();
    await editor.chooseFromContextMenu(node, 'Drain Node');
    await editor.answer('The reason', 'a loud fan');
    await editor.row(/ggpu101\s*draining: a loud fan/).waitFor();
    await editor.screenshot('submit-nodes');
    await editor.chooseFromContextMenu(node, 'Resume Node');
    await editor.row(/ggpu101\s*partly used/).waitFor();

    await editor.chooseFromContextMenu(editor.row(/^grete:shared/), 'Show Who Is Using the GPUs');
    await offers(/researcher: 1 GPU on ggpu101/);
    await editor.screenshot('submit-gpu-users');
    await editor.page.keyboard.press('Escape');
  });

  it('joins a running job, opens a shell, and runs a command with unsaved edits sent', async () => {
    const [id] = await jobsNamed('busy');
    await editor.toggleView('Jobs');
    await chooseOnRow(editor, /busy\s*Running/, 'Open Shell in Job', editor.page.locator('.xterm'));
    await terminalShows('researcher@ggpu101');
    await editor.page.keyboard.type('echo "in-$SLURM_JOB_ID"\n');
    await terminalShows(`in-${id}`);
    await editor.page.keyboard.type('exit\n');
    await eventually('the terminal closes', () => editor.page.locator('.xterm').isHidden());
    assert.equal(await jobField(id!, 'State'), 'RUNNING');

    await editor.runCommand('HPC: Open Shell on a Node');
    await editor.pick('small');
    await editor.pick(/^None/);
    await terminalShows('researcher@runner-01:~/day');

    await editor.runCommand('HPC: Run Command on a Node');
    await editor.answer(
      'A command line',
      'echo "$(hostname) has $(grep -o exclude.* train.sbatch)"',
    );
    await editor.pick('small');
    await editor.pick(/^None/);
    await terminalShows(/runner-01.has.exclude=ggpu101.*Ended.with.exit.code.0/);
  });
});
