// Writing hpc.toml in the editor, by hand and with Save as a Run.
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { eventually } from '../../support/eventually';
import { sbatchScript } from '../../support/jobs';
import {
  chooseOnRow,
  clickLens,
  expectProblems,
  onFile,
  readLocal,
  refreshJobs,
  replaceText,
} from '../../support/steps';
import { FOLLOW_SYSTEM, inEachTheme } from '../../support/themes';
import { walk } from '../../support/walk';
import { EditorWindow } from '../../support/window';

const RUNS = `# Our experiments
[defaults]
sbatch = ["--time=01:00", "--gpus-per-node=9"]

[runs.prepare]
command = "python prepare.py"
env = { DATA = "$SCRATCH/data" }

[runs.train]
command = "python train.py --lr {lr} --seed {seed}"
after = ["prepar"]
sweep = { lr = [1e-3, 3e-4], seed = [1, 2, 3] }
`;

describe('hpc.toml in the editor', function () {
  let editor: EditorWindow;
  walk(this, 'hpc-toml', () => editor);
  const local = (name: string) => path.join(editor.profile.workspace, name);
  const press = (key: string) => editor.page.keyboard.press(key);
  const lenses = () => editor.page.locator('.codelens-decoration a').filter({ visible: true });
  const untilLenses = (...titles: string[]) =>
    eventually(`the lenses are ${titles}`, async () => {
      const shown = (await lenses().allInnerTexts()).map((title) => title.replace(/\s/g, ' '));
      return shown.sort().join() === titles.sort().join();
    });

  before(async () => {
    editor = await EditorWindow.open({
      'hpc.clusters': [{ name: 'lab', host: 'hlrn' }],
      'files.autoSave': 'off',
      ...FOLLOW_SYSTEM,
    });
    fs.writeFileSync(local('fit.sbatch'), '#!/bin/bash\n#SBATCH -t 5\necho "$@"\n');
    await editor.page.setViewportSize({ width: 1200, height: 800 });
    await editor.load();
  });

  it('makes the file from Submit with Options', async () => {
    await editor.showSidebar('Explorer');
    await editor.row('fit.sbatch').click();
    // A menu that opens before the extension has loaded lacks its entries.
    await untilLenses('Submit', 'Check on Cluster', 'Cluster: lab');
    await onFile(editor, 'fit.sbatch', 'Submit with Options');
    await editor.pick('Arguments');
    await editor.answer("The script's arguments", '"a b" c');
    await editor.quickInput.getByText('Own Folder').waitFor();
    await editor.page.keyboard.type('Save as');
    await editor.pick('Save as a Run');
    await editor.answer('Its name in hpc.toml');
    await editor.line(/args.=/).waitFor();
    await eventually('it is saved', () => readLocal(editor, 'hpc.toml'));
    assert.equal(
      readLocal(editor, 'hpc.toml'),
      '[runs.fit]\nscript = "fit.sbatch"\nargs = ["a b", "c"]\n',
    );
    await untilLenses('Run', 'Debug', 'Preview');
  });

  it('previews a run from its lens', async () => {
    await editor.runCommand('HPC: Refresh');
    await clickLens(editor, 'Preview');
    await editor.line(/--job-name=fit/).waitFor();
    await editor.clickAction(editor.page.locator('.tab', { hasText: 'fit on lab' }), 'Close');
  });

  it('offers a first run in an empty file', async () => {
    await editor.line(/args.=/).click();
    for (const key of ['Control+a', 'Delete']) await press(key);
    await untilLenses('Add a Run', 'Add a Sweep');
    await editor.screenshot('hpc-toml-empty');
    await clickLens(editor, 'Add a Sweep');
    await untilLenses('Run 6 Points', 'Debug', 'Preview');
    await press('Escape');
  });

  it('marks, explains and completes', async () => {
    await replaceText(editor, 'hpc.toml', RUNS);
    await untilLenses('Run', 'Debug', 'Preview', 'Run 6 Points', 'Debug', 'Preview');
    await expectProblems(editor, 'hpc-toml-problems', [
      /\$SCRATCH" is not expanded/,
      /no run "prepar"/,
      /2 GPUs at most/,
    ]);
    await editor.line(/--lr/).getByText('{lr}').hover();
    await editor.page.locator('.monaco-hover').getByText('0.001, 0.0003').waitFor();
    await inEachTheme(editor, 'hpc-toml-hover');

    await editor.line(/^sweep/).click();
    await press('Control+End');
    const suggestion = (label: string) =>
      editor.page.locator('.suggest-widget .monaco-list-row.focused').filter({ hasText: label });
    for (const [typed, label] of [
      ['sba', 'sbatch'],
      ['--partit', '--partition'],
    ] as const) {
      await editor.page.keyboard.type(typed, { delay: 40 });
      await suggestion(label).waitFor();
      await press('Enter');
    }
    await suggestion('cpu').waitFor();
    await inEachTheme(editor, 'hpc-toml-completion');
    await press('Escape');
  });

  it("adds a terminal's job after unsaved edits, with the file's line ends", async () => {
    await editor.runCommand('Change End of Line Sequence');
    await editor.pick('CRLF');
    await sbatchScript('by-hand', 'true', '--hold', '--time=9');
    await refreshJobs(editor);
    await editor.row(/by-hand\s*Held/).waitFor();
    await chooseOnRow(editor, /by-hand\s*Held/, 'Save as a Run', editor.quickInput);
    await editor.answer('Its name in hpc.toml');
    await editor.notification('Added the run by-hand').waitFor();
    await inEachTheme(editor, 'hpc-toml-saved');
    assert.equal(readLocal(editor, 'hpc.toml'), RUNS);
    await press('Control+s');
    await eventually('it is saved', () => readLocal(editor, 'hpc.toml') !== RUNS);
    const text = readLocal(editor, 'hpc.toml');
    assert.ok(
      text.startsWith(
        `${RUNS}sbatch = ["--partition="]\n\n[runs.by-hand]\n`.replaceAll('\n', '\r\n'),
      ),
    );
    assert.doesNotMatch(text, /[^\r]\n|hold/);
  });

  it('goes on working in a file that another language has claimed', async () => {
    await editor.runCommand('Change Language Mode');
    await editor.page.keyboard.type('ini');
    await editor.pick(/^Ini$/);
    await editor.page
      .locator('.statusbar-item[id="status.editor.mode"]', { hasText: 'Ini' })
      .waitFor();
    await replaceText(editor, 'hpc.toml', '[runs.other]\r\ncomand = "true"\r\n');
    await untilLenses('Run', 'Debug', 'Preview');
    await expectProblems(editor, 'hpc-toml-claimed', [/Did you mean "command"/]);
  });

  it('shows no lens in a file below the root', async () => {
    fs.mkdirSync(local('below'));
    fs.writeFileSync(local('below/hpc.toml'), '[runs.deep]\ncommand = "go {it}"\n');
    await editor.showSidebar('Explorer');
    await editor.clickAction(editor.page.locator('.sidebar .pane').first(), 'Refresh Explorer');
    await editor.row('below').click();
    await editor.page.locator('.monaco-list-row[aria-level="2"]', { hasText: 'hpc.toml' }).click();
    await editor.line(/runs.deep/).waitFor();
    await editor.page.locator('.squiggly-hint').waitFor();
    assert.equal(await lenses().count(), 0);
  });
});
