import assert from 'node:assert/strict';
import { endSharedLogins } from '../../support/credentials';
import { busyboxImage } from '../../support/images';
import { onLogin, sbatch, wrapProgram } from '../../support/lab';
import { writeFiles } from '../../support/project';
import { LUSTRE_HEADER } from '../../support/quotas';
import { clickLens, windowOpenedBy } from '../../support/steps';
import { FOLLOW_SYSTEM, inEachTheme } from '../../support/themes';
import { walk } from '../../support/walk';
import { EditorWindow } from '../../support/window';

describe('what a user sees first', function () {
  let editor: EditorWindow;
  walk(this, 'first', () => editor);
  const attach = () => editor.clickAction(editor.view('Jobs'), 'Attach to Compute Node');

  before(async () => {
    await wrapProgram(
      'lfs',
      `[[ $2 == -u ]] && printf '${LUSTRE_HEADER} /home 49283072 52428800 0 - 8100 500000 0 -\n'`,
    );
    await onLogin('cp "$1" old.sif', await busyboxImage());
    await sbatch('--hold', '-J', 'train');
    editor = await EditorWindow.open(
      { ...FOLLOW_SYSTEM, 'hpc.clusters': [{ name: 'hlrn' }] },
      { hasRemoteSsh: true },
    );
    const header = `Bootstrap: localimage\nFrom: ${await busyboxImage()}\n`;
    writeFiles(editor.profile.workspace, { 'tools.def': header });
  });

  it('attaches from one list, after a first try that was dismissed', async () => {
    const choice = editor.quickInput.getByText('1 × a100, 8 CPUs, 31 GiB, 1h');
    await editor.showSidebar('HPC');
    await editor.row(/Home\s*94% of 50 GiB/).waitFor();
    await attach();
    await editor.clickButton('Add Line');
    await choice.waitFor();
    await inEachTheme(editor, 'first-ready');
    for (const answer of ['Customise', /^grete:shared/, '1 × a100']) await editor.pick(answer);
    const type = (question: string, text: string) =>
      editor.quickInput.getByPlaceholder(question).fill(text);
    const enter = () => editor.page.keyboard.press('Enter');
    const titled = (end: string) => editor.quickInput.getByText(`1 × a100, ${end}`).waitFor();
    // As a filter, this would take 16.
    await type('How many CPUs?', '6');
    await enter();
    await titled('6 CPUs');
    await editor.quickInput.getByRole('button', { name: 'Back' }).click();
    await editor.quickInput.getByRole('option', { name: /^6 CPUs/ }).waitFor();
    await enter();
    await titled('6 CPUs');
    await editor.pick(/^31 GiB/);
    await type('For how long?', 'soon');
    await enter();
    await editor.quickInput.getByRole('option', { name: 'Type a time such as' }).waitFor();
    await inEachTheme(editor, 'first-nonsense');
    await type('For how long?', '90m');
    await editor.quickInput.getByRole('option', { name: '1h 30m' }).waitFor();
    await editor.screenshot('first-typed');
    await type('For how long?', '');
    await editor.pick('Type a Time…');
    await editor.answer('The time limit', '2:30');
    await editor.quickInput.getByText('Type a time such as').waitFor();
    await editor.screenshot('first-time');
    await editor.page.keyboard.press('Escape');
    assert.equal(editor.settings['hpc.presets'], undefined);

    await attach();
    const { alias } = await windowOpenedBy(editor, () => choice.click());
    assert.equal(alias, 'hlrn-a100');
    await editor.row(/^\d+ a100\s*Running/).waitFor();
  });

  it('shows the last known jobs and quotas while a login takes its time', async () => {
    await editor.showSidebar('Explorer');
    await onLogin(`echo 'until [ -e ~/go ]; do sleep 0.2; done' >.bash_profile`);
    await endSharedLogins();
    await editor.reload();
    await editor.showSidebar('HPC');
    await editor.view('Jobs').getByText('Stale: last read').waitFor();
    await editor.row(/Home\s*94%/).waitFor();
    await editor.row('train').hover();
    assert.equal(await editor.row('train').getByRole('button').count(), 0);
    await editor.movePointerAway();
    await inEachTheme(editor, 'first-old');
    await onLogin('touch go');
    await editor.view('Jobs').getByText('Stale: last read').waitFor({ state: 'hidden' });
    await editor.clickAction(editor.row('train'), 'Cancel Job');
    await editor.clickButton('Cancel Job');
    await editor.row(/train\s*Cancelled/).waitFor();
  });

  it('deletes an image with the Delete key, and builds a definition from its link', async () => {
    for (const view of ['Clusters', 'Images']) await editor.toggleView(view);
    await editor.row('old.sif').click({ position: { x: 50, y: 10 } });
    await editor.page.keyboard.press('Delete');
    await editor.dialog.getByText('/home/researcher/old.sif').waitFor();
    await editor.screenshot('first-delete');
    await editor.clickButton('Delete');
    await editor.row('old.sif').waitFor({ state: 'detached' });
    assert.doesNotMatch(await onLogin('ls'), /old\.sif/);

    await editor.showSidebar('Explorer');
    await editor.row('tools.def').click();
    await clickLens(editor, 'Build');
    await editor.quickInput.getByText(/^Start/).waitFor();
  });
});
