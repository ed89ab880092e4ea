import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import * as path from 'node:path';
import {
  emptyQueue,
  jobField,
  jobsNamed,
  liveJobs,
  sbatch,
  whileControllerHangs,
} from '../support/lab';
import { chooseOnRow, clickOnRow, onFile } from '../support/steps';
import { walk } from '../support/walk';
import { EditorWindow } from '../support/window';

describe('the main job, click by click, from the installed .vsix', function () {
  let editor: EditorWindow;
  walk(this, 'main', () => editor);
  const shows = (view: string, text: string | RegExp) =>
    editor.view(view).getByText(text).first().waitFor();
  const submitFromExplorer = (file: string) => onFile(editor, file, 'Submit to Cluster');
  const startAttach = () => editor.clickAction(editor.view('Jobs'), 'Attach to Compute Node');

  before(async () => {
    editor = await EditorWindow.open();
    await editor.widenSidebar(520);
  });

  it('1. adds a cluster from the SSH config', async () => {
    await editor.showSidebar('HPC');
    await shows('Jobs', 'Your jobs appear here once you');
    await editor.view('Clusters').locator('.monaco-button').click();
    await editor.pick(/^hlrn/);
    await editor.answer('A short name');
    await editor.row(/hlrn\s*connected as researcher/).waitFor();
    assert.deepEqual(editor.settings['hpc.clusters'], [{ name: 'hlrn', host: 'hlrn' }]);
  });

  it('2. shows partitions, an empty queue and storage', async () => {
    await editor.row(/grete:shared\s*16\/16 CPUs, 2\/2 GPUs free/).waitFor();
    await shows('Jobs', 'No jobs in the queue. Right-click a script');
    await editor.row(/Home.* of .* used/).waitFor();
    await shows('Storage', 'Whole file system, not your quota');
  });

  it('3. submits from the Explorer and the editor, and opens a log', async () => {
    await submitFromExplorer('train.sbatch');
    await editor.notification('Submitted train.sbatch to hlrn as job').waitFor();
    await editor.row('sweep.sbatch').click();
    await editor.chooseFromContextMenu(
      editor.page.locator('.view-line').nth(5),
      'Submit to Cluster',
    );
    await editor.notification('Submitted sweep.sbatch').waitFor();

    await editor.showSidebar('HPC');
    await editor.row(/train\s*Running · .* left · ggpu101 · 2 GPUs · \w+ used/).waitFor();
    await editor.row(/sweep\s*2 running · 4 pending · waiting for the array's other/).waitFor();
    await clickOnRow(editor, 'train', 'Open Log', editor.page.locator('.tab', { hasText: '.log' }));
    await editor.page
      .locator('.view-line', { hasText: /Training.on.ggpu101.with.GPUs.0,1/ })
      .waitFor();
    await editor.clearNotifications();
    await editor.clickAction(editor.view('Jobs'), 'Refresh');
    await editor.row(/grete:shared.*0\/2 GPUs free/).waitFor();
    await editor.screenshot('overview');
  });

  it('4. cancels several jobs after naming them, and keeps them if told to', async () => {
    const name = '[a](command:hpc.refresh) $(zap) <b>x</b>\ny';
    const awkward = await sbatch('--hold', `--job-name=${name}`);
    const [train] = await jobsNamed('train');
    await editor.clickAction(editor.view('Jobs'), 'Refresh');
    await clickOnRow(editor, '$(zap) <b>x</b>↵y', 'Cancel Job', editor.dialog);
    await editor.clickButton('Keep');

    await editor.row('$(zap)').click();
    await editor.row('train').click({ modifiers: ['Control'] });
    await chooseOnRow(editor, 'train', 'Cancel Job', editor.dialog);
    const question = await editor.dialog.innerText();
    await editor.screenshot('cancel');
    assert.match(question, /Cancel 2 jobs\?/);
    assert.ok(question.includes(`${awkward} ${name.replace('\n', '↵')} on hlrn`), question);
    assert.ok(question.includes(`${train} train on hlrn`), question);
    assert.equal(await jobField(awkward, 'State'), 'PENDING');
    await editor.clickButton('Cancel Jobs');
    await editor.row(/↵y\s*Cancelled/).waitFor();
    assert.deepEqual(await liveJobs(), await jobsNamed('sweep'));
    await emptyQueue();
  });

  it('says before allocating that Remote-SSH is missing', async () => {
    await startAttach();
    await editor.notification('Attaching needs a Remote-SSH extension').waitFor();
    assert.deepEqual(await jobsNamed('vscode'), []);
  });

  it("shows sbatch's own words, as text, for a script that it refuses", async () => {
    const script = '#!/bin/sh\n#SBATCH [here](command:hpc.refresh)\n';
    writeFileSync(path.join(editor.profile.workspace, 'hello.sbatch'), script);
    await submitFromExplorer('hello.sbatch');
    await editor.clickButton('Submit Anyway');
    const error = editor.notification(/Invalid directive found in batch script: \[here\]/);
    await error.waitFor();
    assert.equal(await error.locator('.notification-list-item-message a').count(), 0);
  });

  it('marks the jobs stale while the controller is down', async () => {
    await editor.clearNotifications();
    await editor.showSidebar('HPC');
    await whileControllerHangs(async () => {
      await editor.clickAction(editor.view('Jobs'), 'Refresh');
      await shows('Jobs', /Stale: last read at .*controller is not answering/);
      assert.ok(await editor.row('train').isVisible());
    });
  });

  it('adds a typed user@host, says that it has no Slurm, and removes it', async () => {
    await editor.runCommand('HPC: Add Cluster');
    await editor.quickInput.getByPlaceholder('type user@host').fill('ssh researcher@gateway');
    await editor.pick('Connect to researcher@gateway');
    await editor.answer('A short name');
    await editor.notification('researcher@gateway has no Slurm').waitFor();
    await editor.screenshot('failed');
    await editor.chooseFromContextMenu(editor.row(/gateway\s*not connected/), 'Remove Cluster');
    await editor.clickButton('Remove');
    await editor.row('gateway').waitFor({ state: 'hidden' });
    assert.doesNotMatch(readFileSync(editor.profile.settingsFile, 'utf8'), /gateway/);
  });
});
