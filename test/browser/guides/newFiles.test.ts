// The help that a job script, an EDF and a definition file get from their first letter on.
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { onLogin } from '../../support/lab';
import { clickLens } from '../../support/steps';
import { FOLLOW_SYSTEM, inEachTheme } from '../../support/themes';
import { walk } from '../../support/walk';
import { EditorWindow } from '../../support/window';

const FILES = {
  'wrong.sbatch': '#!/bin/bash\n#SBATCH --nodes=1\n#SBATCH --ntasks=17\n#SBATCH --gres=gpus:1\n',
  'late.sbatch':
    '#!/bin/bash\n#SBATCH --time=5\n#SBATCH --distribution=plane=2\n#SBATCH -N 2 -n 2\n',
  'torch.def': '',
  'env.toml': '',
};

describe('new files and their mistakes', function () {
  let editor: EditorWindow;
  walk(this, 'new-files', () => editor);
  const press = (key: string) => editor.page.keyboard.press(key);
  const open = async (name: string) => {
    await editor.row(name).first().click();
    await editor.page.locator(`.monaco-editor[data-uri$="/${name}"]`).click();
  };
  const suggestion = (label: string) =>
    editor.page.locator('.suggest-widget .monaco-list-row').filter({ hasText: label }).first();

  before(async () => {
    editor = await EditorWindow.open({
      ...FOLLOW_SYSTEM,
      'hpc.clusters': [{ name: 'hlrn' }],
      'files.autoSave': 'off',
    });
    for (const [name, text] of Object.entries(FILES))
      fs.writeFileSync(path.join(editor.profile.workspace, name), text);
    await editor.load();
    await editor.showSidebar('Explorer');
  });

  it('marks the line that only sbatch knows to be wrong, until it is edited', async () => {
    const mark = editor.page.locator('.squiggly-error');
    await open('late.sbatch');
    for (let time = 0; time < 2; time++) {
      await clickLens(editor, 'Check on Cluster');
      await editor.notification('sbatch would refuse this job').waitFor();
      await mark.waitFor();
      await editor.line('--time').click();
      await press('F8');
      await editor.page.locator('.marker-widget').getByText('Too few processes').waitFor();
      await editor.status('Ln 3, Col 9').waitFor();
      if (time === 0) await inEachTheme(editor, 'refused');
      await press('Escape');
      await editor.clearNotifications();
      await editor.line('--time').click();
      await press('End');
      await press('0');
      await mark.waitFor({ state: 'detached' });
    }
    await editor.runCommand('File: Revert File');
  });

  it('mends a misspelt request for GPUs, and then tells what no node has', async () => {
    await open('wrong.sbatch');
    await editor.page.locator('.squiggly-warning').waitFor();
    await press('F8');
    await press('Control+.');
    await editor.page.locator('.action-widget').getByText('Change to "gpu:1"').waitFor();
    await press('Enter');
    await editor.line('--gres=gpu:1').waitFor();
    await editor.runCommand('View: Focus Problems');
    await editor.page.locator('.panel').getByText("can't give --ntasks=17").waitFor();
    await inEachTheme(editor, 'no-node');
    await editor.runCommand('View: Toggle Panel Visibility');
  });

  it('completes the first word of a definition, and fills an empty one from a template', async () => {
    await open('torch.def');
    await editor.page.keyboard.type('Bo', { delay: 40 });
    await suggestion('Bootstrap').waitFor();
    await press('Escape');
    await editor.runCommand('File: Revert File');
    await clickLens(editor, 'Start from an Apptainer Template');
    await editor.quickInput.getByText('CUDA definition').waitFor();
    await inEachTheme(editor, 'empty-def');
    await press('Escape');
    await clickLens(editor, 'Start from an Apptainer Template');
    await editor.pick('CUDA definition');
    await editor.page
      .locator('.monaco-editor[data-uri$="/torch.def"]')
      .getByText('%arguments')
      .waitFor();
    await editor.runCommand('HPC: New Definition File');
    await editor.pick('Two-stage definition');
    await editor.line(/Stage:\sbuild/).waitFor();
  });

  it('does the same for an EDF', async () => {
    await open('env.toml');
    await editor.page.keyboard.type('im', { delay: 40 });
    await suggestion('image').waitFor();
    await press('Escape');
    await editor.runCommand('File: Revert File');
    await clickLens(editor, 'Start from an EDF Template');
    await editor.pick('An image with');
    await editor.line('${HOME}:${HOME}').waitFor();
  });

  it('installs a new EDF that was never saved', async () => {
    await editor.runCommand('HPC: New EDF');
    await editor.pick('EDF with the NCCL hook');
    await editor.line('[annotations]').waitFor();
    await clickLens(editor, 'Install');
    await editor.quickInput.getByText('Its name').waitFor();
    await inEachTheme(editor, 'untitled-edf');
    await press('Escape');
    await clickLens(editor, 'Install');
    await editor.answer('Its name', 'fresh');
    await editor.notification('Use it with srun --environment=fresh').waitFor();
    assert.match(await onLogin('cat .edf/fresh.toml'), /^mounts = \["\$\{HOME\}:\$\{HOME\}"\]$/m);
  });
});
