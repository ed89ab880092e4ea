import assert from 'node:assert/strict';
import { eventually, soon } from '../support/eventually';
import { asNextflow, asSnakemake, sbatchScript } from '../support/jobs';
import { onLogin, sbatch, untilState } from '../support/lab';
import { startSnakemake, untilFile } from '../support/snakemake';
import { chooseOnRow, createFile, onFile, refreshJobs, submittedJob } from '../support/steps';
import { FOLLOW_SYSTEM, inEachTheme } from '../support/themes';
import { walk } from '../support/walk';
import { EditorWindow } from '../support/window';

describe('the list of jobs in a narrow sidebar #full', function () {
  let editor: EditorWindow;
  walk(this, 'list', () => editor);
  const rows = () => editor.view('Jobs').locator('.monaco-list-row');

  async function inPalette(text: string, first: string): Promise<string[]> {
    await editor.page.keyboard.press('F1');
    await editor.quickInput.locator('.quick-input-box input').fill(`>HPC: ${text}`);
    await editor.quickInput.getByRole('option', { name: first }).first().waitFor();
    await editor.screenshot(`list-palette-${text}`);
    const entries = await editor.quickInput.getByRole('option').allInnerTexts();
    await editor.page.keyboard.press('Escape');
    return entries;
  }

  before(async () => {
    editor = await EditorWindow.open({ 'hpc.clusters': [{ name: 'hlrn' }], ...FOLLOW_SYSTEM });
    await editor.showSidebar('HPC');
    for (const view of ['Clusters', 'Storage']) await editor.toggleView(view);
    await editor.view('Jobs').getByText('No jobs').waitFor();
  });

  it('has no command for a job while there is none', async () => {
    const entries = await inPalette('Job', 'Cancel Jobs');
    assert.doesNotMatch(entries.join(), /Hold Job|Resubmit Job|Open Job Log/);
  });

  it('says once that a job was submitted, if it starts at once', async () => {
    await createFile(editor, 'fit.sbatch', '#!/bin/bash\n#SBATCH -J fit\nsleep 600\n');
    await onFile(editor, 'fit.sbatch', 'Submit to Cluster');
    await untilState(await submittedJob(editor), 'RUNNING');
    await refreshJobs(editor);
    await editor.row(/fit\s*Running/).waitFor();
  });

  it('groups workflows, shows why jobs wait, and tells of one failure', async () => {
    const done = await sbatchScript('prepare', 'true');
    await untilState(done, 'COMPLETED');
    await refreshJobs(editor);
    await editor.notification('prepare on hlrn: completed').waitFor();
    await untilState(await asSnakemake('align_wildcards_s1', 'sleep 600'), 'RUNNING');
    await untilState(await asSnakemake('align_wildcards_a|b\n$(x) <i>', 'exit 1'), 'FAILED');
    await asSnakemake('plot', 'true', '--hold');
    for (const task of ['CALL_(1)', 'CALL_(2)']) await asNextflow(task, '--begin=now+3hours');
    await sbatch('-J', 'train_resnet50_imagenet_lr0.1', '--exclusive', '-N2');
    await refreshJobs(editor);
    await editor.notification(/align \(a\|b.*failed with exit code 1/s).waitFor();
    await untilState(await asSnakemake('count', 'exit 1'), 'FAILED');
    await refreshJobs(editor);
    await editor.row(/^rnaseq\s*1 running · 2 failed · 1 pending/).click();
    await editor.row(/^variants\s*2 pending/).click();
    await editor.row(/CALL \(2\)\s*Delayed/).waitFor();
    assert.match(
      (await rows().allInnerTexts()).join(' '),
      /align \(s1\).*count.*align \(a\|b.*plot.*fit.*train_.*variants.*prepare/s,
    );

    const reason = editor.row('imagenet').locator('.label-description');
    await editor.movePointerAway();
    const room = await reason.evaluate((element) => {
      const range = element.ownerDocument.createRange();
      range.setStart(element.firstChild!, 0);
      range.setEnd(element.firstChild!, element.textContent!.indexOf(' · '));
      const edge = element.closest('.monaco-icon-label-container')!.getBoundingClientRect().right;
      return edge - range.getBoundingClientRect().right;
    });
    assert.ok(room > 0, `The reason is cut by ${-room} pixels.`);
    await inEachTheme(editor, 'list-rows');

    await editor.runCommand('Notifications: Show Notifications');
    const told = await editor.page
      .locator('.notifications-center .notification-list-item-message')
      .allInnerTexts();
    assert.deepEqual(told.join().match(/started|completed|failed/g), ['failed', 'completed']);
    await editor.clearNotifications();
  });

  it("has a short menu, whose submenu acts on the job's row", async () => {
    await editor.openContextMenu(editor.row(/fit\s*Running/));
    assert.deepEqual(
      (await editor.page.getByRole('menu').getByRole('menuitem').allInnerTexts()).map((text) =>
        text.trim(),
      ),
      ['Attach to Compute Node', 'Open Log', 'Open Job Page', 'Cancel Job', 'More'],
    );
    await editor.openSubmenu();
    await editor.screenshot('list-menu');
    await editor.closeMenu();
    await chooseOnRow(editor, /fit\s*Running/, 'Show Job Details', editor.line(/JobName=fit/));
    await inPalette('Release', 'Release Job');
    await inPalette('Jobs', 'Cancel Jobs');
    await editor.runCommand('HPC: Act on a Job');
    await editor.pick(/^\d+ fit$/);
    await editor.quickInput.getByPlaceholder('What to do?').fill('script');
    await editor.pick('Show Job Script');
    await editor.line(/SBATCH.-J.fit/).waitFor();
  });

  it('heads the menu with what fits each state', async () => {
    const heads: [string, RegExp, string[]][] = [
      ['pending', /^\d+ train_/, ['Open Job Page', 'Hold Job', 'Change Time Limit…', 'Cancel Job']],
      ['held', /^\d+ plot/, ['Open Job Page', 'Release Job', 'Change Time Limit…', 'Cancel Job']],
      ['failed', /^\d+ count/, ['Open Log', 'Open Job Page', 'Clear from List']],
      [
        'completed',
        /^\d+ prepare/,
        ['Open Log', 'Download Results…', 'Resubmit Job', 'Clear from List'],
      ],
    ];
    for (const [state, row, head] of heads) {
      await editor.openContextMenu(editor.row(row));
      const entries = await editor.page.getByRole('menu').getByRole('menuitem').allInnerTexts();
      assert.deepEqual(entries.map((text) => text.trim()).sort(), [...head, 'More'].sort());
      await editor.openSubmenu();
      await editor.screenshot(`list-menu-${state}`);
      await editor.closeMenu();
    }
  });

  it("cancels a workflow's jobs, and no others", async () => {
    await chooseOnRow(editor, /^variants/, 'Cancel Job', editor.dialog.getByText('CALL (1)'));
    await editor.clickButton('Cancel Jobs');
    await editor.row(/^variants\s*2 cancelled/).waitFor();
    assert.equal(await onLogin('squeue -h --me | wc -l'), '4');
    await editor.runCommand('HPC: Cancel Jobs');
    await editor.quickInput.getByPlaceholder('Which jobs?').waitFor();
    await editor.quickInput.getByRole('checkbox', { name: 'Toggle all checkboxes' }).click();
    await editor.clickButton('OK', editor.quickInput);
    await editor.clickButton('Cancel Jobs');
    await soon('all have ended', async () => assert.equal(await onLogin('squeue -h --me'), ''));
    await refreshJobs(editor);
    await editor.row(/fit\s*Cancelled/).waitFor();
  });

  it('clears finished jobs through a reload, and brings them back', async () => {
    await editor.chooseFromContextMenu(editor.row('prepare'), 'Clear from List');
    await editor.row('prepare').waitFor({ state: 'detached' });
    await editor.chooseFromContextMenu(editor.row(/^variants/), 'Clear from List');
    await editor.row(/^variants/).waitFor({ state: 'detached' });
    await editor.runCommand('HPC: Clear Finished Jobs');
    await editor.view('Jobs').getByText('No jobs').waitFor();
    assert.equal(await rows().count(), 0);
    await editor.reload();
    await editor.view('Jobs').getByText('No jobs').waitFor();
    await editor.runCommand('HPC: Show Cleared Jobs');
    await editor.row('prepare').waitFor();
    await editor.view('Jobs').getByText('No jobs').waitFor({ state: 'hidden' });
    await editor.screenshot('list-restored');
  });

  it('follows real Snakemake to its end, which a reload does not tell again', async function () {
    this.timeout(400_000);
    await editor.runCommand('HPC: Clear Finished Jobs');
    await startSnakemake('atac', '--cluster sbatch');
    await eventually(
      'both run',
      async () => (await onLogin('squeue -h --me -t R | wc -l')) === '2',
    );
    await refreshJobs(editor);
    await editor.row(/^atac\s*2 running · Snakemake/).click();
    await editor.row(/^\d+ align\s*Running/).waitFor();
    await onLogin('touch atac/{go,last}');
    await untilFile('atac/ended');
    await refreshJobs(editor);
    await editor.notification('Workflow atac on hlrn completed with 4 of 4 steps done.').waitFor();
    await inEachTheme(editor, 'list-snakemake');
    await editor.reload();
    await refreshJobs(editor);
    await editor.row(/^atac\s*3 completed/).waitFor();
    await editor.runCommand('Notifications: Show Notifications');
    assert.doesNotMatch(await editor.page.locator('.notifications-center').innerText(), /atac/);
  });
});
