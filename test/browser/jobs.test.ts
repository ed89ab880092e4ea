import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import * as path from 'node:path';
import type { Locator } from 'playwright-core';
import { duringRedraw } from '../support/duringRedraw';
import { eventually, soon } from '../support/eventually';
import { installNvidiaSmi, sbatchScript } from '../support/jobs';
import { HOME, jobField, jobsNamed, onLogin, sbatch, untilState } from '../support/lab';
import { chooseOnRow, clickOnRow, readLocal } from '../support/steps';
import { walk } from '../support/walk';
import { EditorWindow } from '../support/window';

const FIT = String.raw`#!/bin/bash
#SBATCH --job-name=fit-model
printf '\e[32m10%%\r100%%\e[0m\n'
until [[ -e ~/go ]]; do sleep 0.1; done
printf 'Traceback (most recent call last):\n  File "%s/lib/model.py", line 3, in step\n' "$PWD"
echo 'torch.OutOfMemoryError: CUDA out of memory. <img src=x> Tried to allocate 2.00 GiB'
exit 1
`;

describe('watching and understanding jobs, click by click', function () {
  let editor: EditorWindow;
  walk(this, 'jobs', () => editor);
  const refresh = () => editor.clickAction(editor.view('Jobs'), 'Refresh');
  const choose = (row: string | RegExp, label: string, outcome?: Locator) =>
    outcome
      ? chooseOnRow(editor, row, label, outcome)
      : editor.chooseFromContextMenu(editor.row(row), label);

  before(async () => {
    await installNvidiaSmi();
    editor = await EditorWindow.open({ 'hpc.clusters': [{ name: 'hlrn' }] });
    const { workspace } = editor.profile;
    mkdirSync(path.join(workspace, 'lib'));
    writeFileSync(path.join(workspace, 'lib/model.py'), 'import torch\n\nloss.backward()\n');
    writeFileSync(path.join(workspace, 'fit.sbatch'), FIT);
    await editor.clickAction(editor.page.locator('.sidebar .pane').first(), 'Refresh Explorer');
    await editor.widenSidebar(480);
  });

  it("leads from a job's log and its news to the cause and the fix", async () => {
    await editor.chooseFromContextMenu(editor.row('fit.sbatch'), 'Submit to Cluster');
    await editor.notification('Submitted fit.sbatch').waitFor();
    await untilState((await jobsNamed('fit-model'))[0]!, 'RUNNING');
    await editor.runCommand('HPC: Refresh');
    await editor.status('1 running').click();
    await clickOnRow(editor, 'fit-model', 'Open Log', editor.line(/^100%$/));
    await onLogin('touch go');
    await editor
      .line(/model.py/)
      .locator('.detected-link')
      .first()
      // At its start, since the rest may lie beyond the window.
      .click({ modifiers: ['Control'], position: { x: 10, y: 5 }, force: true });
    await editor.page.locator('.tab.active', { hasText: 'model.py' }).waitFor();
    await editor.status('Ln 3,').waitFor();

    await untilState((await jobsNamed('fit-model'))[0]!, 'FAILED');
    await refresh();
    const news = editor.notification('fit-model on hlrn: failed with exit code 1');
    await editor.clickButton('Show Why', news);
    await editor.webview.getByText('It ran out of GPU memory').waitFor();
    assert.match(await editor.webview.locator('pre').innerText(), /<img src=x> Tried to allocate/);
    await editor.screenshot('jobs-failed');
    await editor.webview.getByRole('button', { name: "Reduce PyTorch's fragmentation" }).click();
    await editor.line(/^export.PYTORCH_CUDA_ALLOC_CONF/).waitFor();
    assert.equal(readLocal(editor, 'fit.sbatch'), FIT);
    await editor.clickButton('Save and Resubmit', editor.notification('Edited fit.sbatch'));
    const [, copy] = await eventually('it is submitted again', async () => {
      const ids = (await jobsNamed('fit-model')).sort((a, b) => Number(a) - Number(b));
      return ids.length === 2 ? ids : undefined;
    });
    assert.match(
      await onLogin('scontrol write batch_script "$1" -', copy!),
      /exit; export PYTORCH/,
    );
  });

  it("charts a running job, and acts on an array's task and a mixed selection", async () => {
    await editor.runCommand('View: Close All Editors');
    const id = await sbatchScript('charted', 'sleep 600', '-c4', '--gpus=2', '--mem=2G', '-t30');
    const grid = await sbatchScript('grid', 'sleeep $SLURM_ARRAY_TASK_ID', '-a1-2');
    await onLogin('mkdir empty');
    const later = await sbatch('-J', 'tonight', '--begin=now+3hours', '--chdir=empty');
    await untilState(id, 'RUNNING');
    for (const task of [1, 2]) await untilState(`${grid}_${task}`, 'FAILED');
    await refresh();
    await choose(/charted\s*Running/, 'Open Job Page');
    await editor.page.locator('.tab.active', { hasText: 'charted' }).waitFor();

    // Meanwhile, as the samples take seconds to come. A poll would close the tooltip of a job's row.
    await editor.row(/^hlrn/).hover();
    await editor.page.locator('.monaco-hover', { hasText: 'Host: hlrn' }).waitFor();
    await choose('charted', 'Exclude This Node', editor.quickInput.getByText('Which script?'));
    await editor.quickInput.getByRole('option', { name: '..' }).waitFor();
    await editor.page.keyboard.press('Escape');
    await choose('tonight', 'Download Results', editor.notification(`no file in ${HOME}/empty`));
    await editor.row('tonight').click();
    await editor.row('charted').click({ modifiers: ['Control'] });
    const refusal = editor.notification(/1 job on hlrn could not be held.*Its state is running/);
    await choose('tonight', 'Hold Job', refusal);
    assert.equal(await jobField(later, 'Reason'), 'JobHeldUser');

    await editor.webview.getByText(/^GPU 1: [23]\d%/).waitFor();
    await editor.webview.locator('figure', { hasText: /Busy CPUs\d/ }).waitFor();
    const ranInline = await editor.webview.locator('body').evaluate((body) => {
      const script = body.ownerDocument.createElement('script');
      script.textContent = 'document.body.dataset.ran = "yes"';
      body.append(script);
      return 'ran' in body.dataset;
    });
    assert.equal(ranInline, false);
    await editor.screenshot('jobs-charts');
    await editor.runCommand('Preferences: Toggle between Light/Dark Themes');
    await editor.webview.locator('body.vscode-light').waitFor();
    await editor.runCommand('View: Close All Editors');
    await editor.clearNotifications();

    // This script is on the cluster alone.
    await editor.row(/grid\s*2 failed/).click();
    await editor.clickAction(editor.row(`${grid}_2 grid`), 'Open Job Page');
    await editor.webview.getByRole('button', { name: 'Correct the command' }).click();
    await editor.answer("The command's name or path", 'sleep');
    await editor.line(/^sleep.\$SLURM/).waitFor();
    await editor.notification('Edited grid. It is not saved yet').waitFor();
  });

  it('keeps a click, a selection and an open menu through a poll', async () => {
    const { page } = editor;
    const submit = (name: string) => sbatch('-J', name, '--hold');
    const [first, second] = [await submit('poll-a'), await submit('poll-b')];
    await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
    await editor.showSidebar('HPC');
    await editor.clickAction(editor.view('Jobs'), 'Filter Jobs');
    await editor.answer('Words to find', 'poll- -cancelled');
    await editor.row('grid').waitFor({ state: 'hidden' });
    await editor.runCommand('HPC: Sort Jobs');
    await editor.pick('Name');
    await editor.runCommand('HPC: Group Jobs');
    await editor.pick('Partition');
    await refresh();
    await editor.row(/^cpu\s*2 pending/).waitFor();
    await editor.view('Jobs').locator('[data-index="1"]', { hasText: 'poll-a' }).waitFor();

    const duringPoll = (change: () => Promise<unknown>, act: () => Promise<unknown>) =>
      duringRedraw(editor, 'hpc.jobs', () => change().then(refresh), act);
    const update = (field: string) => onLogin('scontrol update job="$1" "$2"', first, field);
    const copied = async (...ids: string[]) => {
      await soon('the ids are copied', async () =>
        assert.equal(await page.evaluate('navigator.clipboard.readText()'), ids.join(' ')),
      );
      await page.evaluate('navigator.clipboard.writeText("")');
    };

    // The row itself changes, and its neighbour is left alone.
    const redraw = await duringPoll(
      () => update('name=poll-a2'),
      () => choose('poll-a', 'Copy Job ID'),
    );
    await copied(first);
    await editor.row('poll-a2').waitFor();
    assert.deepEqual([...new Set(redraw.match(/poll-\w+/g))], ['poll-a2']);

    // A sibling comes as one of the row's buttons is clicked.
    let third = '';
    await duringPoll(
      async () => (third = await submit('poll-c')),
      () => editor.clickAction(editor.row('poll-a'), 'Cancel Job'),
    );
    await editor.dialog.getByText(`${first} poll-a2`).waitFor();
    await editor.dialog.getByRole('button', { name: /^(Cancel|Keep.*)$/ }).click();

    // A sibling goes while two rows are selected.
    await editor.row('poll-c').waitFor();
    await editor.row('poll-a').click();
    await editor.row('poll-b').click({ modifiers: ['Control'] });
    await duringPoll(
      () => onLogin('scancel "$1"', third),
      () => choose('poll-a', 'Copy Job ID'),
    );
    await copied(first, second);
    await editor.row('poll-c').waitFor({ state: 'detached' });

    // The menu stays open while its row changes and a sibling comes.
    await duringPoll(
      () => Promise.all([update('name=poll-a3'), submit('poll-d')]),
      () => editor.openContextMenu(editor.row('poll-a')),
    );
    for (const name of ['poll-a3', 'poll-d']) await editor.row(name).waitFor();
    await editor.screenshot('jobs-menu-after-poll');
    await editor.chooseFromOpenMenu('Copy Job ID');
    await copied(first, second);

    // The row moves to a new group, for which the whole view is redrawn.
    await editor.row('poll-a').click();
    await duringPoll(
      () => update('partition=debug'),
      () => choose('poll-a', 'Copy Job ID'),
    );
    await copied(first);
    await editor.row(/^debug\s*1 pending/).waitFor();
  });
});
