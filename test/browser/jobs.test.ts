import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import * as path from 'node:path';
import type { Locator } from 'playwright-core';
import { duringRedraw } from '../support/duringRedraw';
import { eventually, soon } from '../support/eventually';
import { installNvidiaSmi, sbatchScript } from '../support/jobs';
import { jobField, jobsNamed, liveJobs, onLogin, sbatch, untilState } from '../support/lab';
import { chooseOnRow, clickOnRow } from '../support/steps';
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

  it('follows a log, and links its traceback to the local file', async () => {
    await editor.chooseFromContextMenu(editor.row('fit.sbatch'), 'Submit to Cluster');
    await editor.notification(/Job \d+ fit-model on hlrn started/).waitFor();
    await editor.page.locator('.statusbar-item', { hasText: '1 running' }).click();
    await clickOnRow(editor, 'fit-model', 'Open Log', editor.line(/^100%$/));
    await onLogin('touch go');
    await editor
      .line(/model.py/)
      .locator('.detected-link')
      .first()
      // At its start, since the rest may lie beyond the window.
      .click({ modifiers: ['Control'], position: { x: 10, y: 5 }, force: true });
    await editor.page.locator('.tab.active', { hasText: 'model.py' }).waitFor();
    await editor.page.locator('.statusbar-item', { hasText: 'Ln 3,' }).waitFor();
  });

  it('says why a job failed, and edits its script', async () => {
    await refresh();
    const news = editor.notification('fit-model on hlrn: failed with exit code 1');
    await news.getByRole('button', { name: 'Show Why' }).click();
    await editor.webview.getByText('It ran out of GPU memory').waitFor();
    assert.match(await editor.webview.locator('pre').innerText(), /<img src=x> Tried to allocate/);
    await editor.screenshot('jobs-failed');
    await editor.webview.getByRole('button', { name: "Reduce PyTorch's fragmentation" }).click();
    await editor.line(/^export.PYTORCH_CUDA_ALLOC_CONF/).waitFor();
    assert.equal(readFileSync(path.join(editor.profile.workspace, 'fit.sbatch'), 'utf8'), FIT);
    await editor
      .notification('Edited fit.sbatch')
      .getByRole('button', { name: 'Save and Resubmit' })
      .click();
    const [, copy] = await eventually('it is submitted again', async () => {
      const ids = (await jobsNamed('fit-model')).sort((a, b) => Number(a) - Number(b));
      return ids.length === 2 ? ids : undefined;
    });
    assert.match(
      await onLogin('scontrol write batch_script "$1" -', copy!),
      /exit; export PYTORCH/,
    );
    await editor.runCommand('View: Close All Editors');
  });

  it('charts a running job', async () => {
    const body = 'timeout 20 bash -c "while :; do sleep 0.01; done"; sleep 600';
    const id = await sbatchScript('charted', body, '-c4', '--gpus=2', '--mem=2G', '-t30');
    await untilState(id, 'RUNNING');
    await refresh();
    await choose(/charted\s*Running/, 'Open Job Page');
    await editor.webview.getByText(/^GPU 1: [23]\d%/).waitFor();
    await editor.webview.locator('figure', { hasText: /Busy CPUs\d/ }).waitFor();
    const ranInline = await editor.webview.locator('body').evaluate((body) => {
      const script = body.ownerDocument.createElement('script');
      script.textContent = 'document.body.dataset.ran = "yes"';
      body.append(script);
      return 'ran' in body.dataset;
    });
    assert.equal(ranInline, false);
    await editor.clearNotifications();
    await editor.screenshot('jobs-charts');
    await editor.runCommand('Preferences: Toggle between Light/Dark Themes');
    await editor.webview.locator('body.vscode-light').waitFor();
  });

  it('shows an array as one row, and reruns its failed tasks', async () => {
    await editor.runCommand('View: Close All Editors');
    const id = await sbatchScript(
      'grid',
      'echo "task $SLURM_ARRAY_TASK_ID"; exit $((SLURM_ARRAY_TASK_ID / 3))',
      '-a1-3',
    );
    await eventually('accounting has its line', () =>
      onLogin('sacct -nX -j "$1_3" -s F -S now-60 -E now -o SubmitLine | grep sbatch', id),
    );
    await refresh();
    await editor.row(/grid\s*1 failed · 2 completed/).click();
    await clickOnRow(editor, `${id}_3 grid`, 'Open Log', editor.line(/task.3/));
    await choose(/grid\s*1 failed/, 'Rerun Failed Tasks', editor.dialog.getByText('--array=3'));
    await editor.screenshot('jobs-rerun');
    await editor.clickButton('Submit');
    await editor.notification(`Resubmitted ${id} as job`).waitFor();
    assert.equal((await jobsNamed('grid')).length, 4);
  });

  it('holds a mixed selection, and names the job that it could not', async () => {
    const later = await sbatch('-J', 'tonight', '--begin=now+3hours');
    await refresh();
    await editor.row(/tonight.*expected to start in 2h 59m/).click();
    await editor.row('charted').click({ modifiers: ['Control'] });
    await choose(
      'tonight',
      'Hold Job',
      editor.notification(/1 job on hlrn could not be held.*Its state is running/),
    );
    assert.equal(await jobField(later, 'Reason'), 'JobHeldUser');
  });

  it('releases a job, shortens it, and shows what another waits for', async () => {
    const [id] = await jobsNamed('tonight');
    await sbatch('-J', 'afterwards', `--dependency=afterok:${id}`);
    await editor.row(/tonight\s*Pending: held/).click();
    await choose('tonight', 'Release Job');
    await eventually(
      'it is released',
      async () => (await jobField(id!, 'Reason')) !== 'JobHeldUser',
    );
    await choose('tonight', 'Change Time Limit', editor.quickInput.getByText('The new limit'));
    await editor.answer('The new limit', '1:30:00');
    await editor.clickButton('Shorten Job');
    await editor.notification('Set the time limit of 1 job').waitFor();
    assert.equal(await jobField(id!, 'TimeLimit'), '1:30:00');
    await editor.row(new RegExp(`afterwards\\s*Pending: .*\\b${id}\\b`)).waitFor();
  });

  it('copies the ids of a selection, and resubmits it', async () => {
    const ids = [...(await jobsNamed('afterwards')), ...(await jobsNamed('tonight'))];
    await editor.page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
    await editor.row('afterwards').click();
    await editor.row('tonight').click({ modifiers: ['Control'] });
    await choose('tonight', 'Copy Job ID');
    await eventually(
      'they are copied',
      async () => (await editor.page.evaluate('navigator.clipboard.readText()')) === ids.join(' '),
    );
    await choose('tonight', 'Resubmit Job', editor.dialog.getByText('Resubmit 2 jobs?'));
    await editor.clickButton('Submit');
    await editor.notification(`Resubmitted ${ids[1]} as job`).waitFor();
    const copies = await Promise.all(['afterwards', 'tonight'].map(jobsNamed));
    assert.equal(copies.flat().length, 4);
    await onLogin('scancel "$@"', ...copies.flat().filter((id) => id !== ids[1]));
  });

  it('signals a job, requeues it, and sorts by name', async () => {
    const body = 'trap "touch signalled" USR1; touch trapped; while :; do sleep 0.1; done';
    const id = await sbatchScript('aardvark', body);
    await eventually('it has its trap', () => onLogin('ls trapped'));
    await refresh();
    await editor.row(/aardvark\s*Running/).click();
    await choose('aardvark', 'Signal Job', editor.quickInput.getByText('USR1'));
    await editor.pick('USR1');
    await editor.pick('The script');
    await eventually('it has the signal', () => onLogin('ls signalled'));
    await choose('aardvark', 'Requeue Job', editor.dialog);
    await editor.clickButton('Requeue Job');
    await eventually('it is requeued', async () => (await jobField(id, 'RestartCnt')) === '1');

    await editor.runCommand('HPC: Sort Jobs');
    await editor.pick('Name');
    const rowAt = (index: number) => editor.view('Jobs').locator(`[data-index="${index}"]`);
    await rowAt(3).getByText('charted').first().waitFor();
    assert.match(await rowAt(0).innerText(), /aardvark/);
    await onLogin('scancel "$1"', id);
    await untilState(id, 'CANCELLED');
    await refresh();
  });

  it('filters and groups, shows a script, and cancels all', async () => {
    await editor.clearNotifications();
    await editor.clickAction(editor.view('Jobs'), 'Filter Jobs');
    await editor.answer('Words to find', '-grid -completed -cancelled');
    await editor.row('grid').waitFor({ state: 'hidden' });
    await editor.runCommand('HPC: Group Jobs');
    await editor.pick('State');
    await editor.row(/^Pending\s*1 pending/).waitFor();
    await editor.row('charted').click();
    await choose('charted', 'Show Job Script', editor.line(/^timeout.20/));
    await editor.screenshot('jobs-grouped');
    await editor.runCommand('HPC: Cancel All Jobs');
    await editor.clickButton('Cancel Jobs');
    await eventually('the queue is empty', async () => (await liveJobs()).length === 0);
  });

  it('keeps a click, a selection and an open menu through a poll', async () => {
    const { page } = editor;
    const submit = (name: string) => sbatch('-J', name, '--hold');
    const [first, second] = [await submit('poll-a'), await submit('poll-b')];
    await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
    await editor.showSidebar('HPC');
    await editor.clickAction(editor.view('Jobs'), 'Filter Jobs');
    await editor.answer('Words to find', 'poll- -cancelled');
    await editor.runCommand('HPC: Sort Jobs');
    await editor.pick('Name');
    await editor.runCommand('HPC: Group Jobs');
    await editor.pick('Partition');
    await refresh();
    await editor.row(/^cpu\s*2 pending/).waitFor();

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
