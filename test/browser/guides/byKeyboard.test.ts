import assert from 'node:assert/strict';
import type { Locator } from 'playwright-core';
import { ssh } from '../../support/attaching';
import { eventually } from '../../support/eventually';
import { installNvidiaSmi } from '../../support/jobs';
import { Keyboard } from '../../support/keyboard';
import { jobsNamed, onLogin, untilState, wrapProgram } from '../../support/lab';
import { LUSTRE_HEADER } from '../../support/quotas';
import { FOLLOW_SYSTEM, inEachTheme, type Theme } from '../../support/themes';
import { walk } from '../../support/walk';
import { EditorWindow } from '../../support/window';

const PAGE_CLASSES: Record<Theme, string> = {
  light: 'vscode-light',
  contrast: 'vscode-high-contrast',
  dark: 'vscode-dark',
};

describe('the main job by keyboard alone, in light, dark and high contrast', function () {
  let editor: EditorWindow;
  let keys: Keyboard;
  walk(this, 'look', () => editor);

  const spoken = (view: string, name: string | RegExp) =>
    editor.view(view).getByRole('treeitem', { name, exact: true }).waitFor();
  const tabTo = (target: Locator) =>
    keys.pressUntil('Tab', target.and(editor.webview.locator(':focus-visible')));
  const styleOf = (target: Locator, property: string, part?: string): Promise<string> =>
    target.evaluate(
      (node, [name, pseudo]) =>
        node.ownerDocument.defaultView!.getComputedStyle(node, pseudo).getPropertyValue(name!),
      [property, part],
    );
  const pageIn = (theme: Theme) => editor.webview.locator(`body.${PAGE_CLASSES[theme]}`).waitFor();
  const confirm = async (question: string, picture: string) => {
    await editor.dialog.getByText(question).waitFor();
    await inEachTheme(editor, `look-${picture}`);
    await keys.press('Enter');
  };

  async function chooseOnRow(view: string, row: RegExp, entry: string, outcome: Locator) {
    await keys.goToRow(view, row);
    await keys.chooseFromMenu(entry);
    await outcome.waitFor();
  }

  before(async () => {
    await installNvidiaSmi();
    await wrapProgram(
      'lfs',
      `[[ $2 == -u ]] && printf '${LUSTRE_HEADER} /home 49283072 52428800 0 - 8100 500000 0 -\n'`,
    );
    await onLogin('mkdir -p data/raw results; head -c 3M /dev/zero >data/raw/a; echo 1 >notes.txt');
    editor = await EditorWindow.open(
      { ...FOLLOW_SYSTEM, 'hpc.presets': [{ name: 'small', cluster: 'hlrn' }] },
      { hasRemoteSsh: true },
    );
    keys = new Keyboard(editor);
  });

  it('adds a cluster, and only then offers what needs one', async () => {
    await keys.run('HPC: Focus on Clusters View');
    await editor.view('Clusters').getByRole('button', { name: 'Add Cluster' }).last().waitFor();
    assert.doesNotMatch(await keys.clusterCommands(), /Remove Cluster/);
    await keys.run('HPC: Add Cluster');
    await editor.quickInput.getByPlaceholder('Pick a host').waitFor();
    await inEachTheme(editor, 'look-add');
    await keys.pick('hlrn');
    await editor.answer('A short name');
    await spoken('Clusters', 'hlrn, connected as researcher');
    assert.match(await keys.clusterCommands(), /Remove Cluster/);
  });

  it('submits, and says in words what icons show', async () => {
    await keys.openFile('train.sbatch');
    await keys.run('HPC: Submit to Cluster');
    await spoken('Jobs', /^\d+ train, Running, .* left, ggpu101, 2 GPUs/);
    await spoken('Clusters', /^small, preset/);
    await spoken('Clusters', /^debug, partition, 8\/8 CPUs/);
    await spoken('Storage', 'Home, 47 GiB of 50 GiB used (94%), nearly full');
    await editor.page.getByRole('button', { name: 'Jobs on hlrn: 1 running' }).waitFor();
  });

  it('fits the quotas in the sidebar at its first width', async () => {
    const labels = editor.view('Storage').locator('.monaco-icon-label-container');
    const overflows = await labels.evaluateAll((all) =>
      all.map((label) => label.scrollWidth - label.clientWidth),
    );
    assert.deepEqual(overflows, [0]);
  });

  it("opens the log from the row's three buttons", async () => {
    await keys.goToRow('Jobs', /train/);
    const buttons = editor.row('train').getByRole('button');
    assert.deepEqual(
      await buttons.evaluateAll((all) => all.map((button) => button.getAttribute('aria-label'))),
      ['Attach to Compute Node', 'Open Log', 'Cancel Job'],
    );
    await keys.pressUntil('Tab', editor.row('train').locator(':focus'));
    await keys.pressUntil('ArrowRight', editor.row('train').locator('[aria-label^=Open]:focus'));
    await keys.press('Enter');
    await editor.line(/Training.on.ggpu101/).waitFor();
    await inEachTheme(editor, 'look-sidebar');
  });

  it("puts a job's charts in words, and keeps their legend in every theme", async () => {
    await chooseOnRow('Jobs', /train/, 'Open Job Page', editor.page.locator('iframe.webview'));
    const page = editor.webview;
    await page.getByRole('img', { name: /^GPU load.*GPU 1 between \d+% and \d+%$/ }).waitFor();
    const button = page.getByRole('button', { name: 'Show Script' });
    await tabTo(button);
    await inEachTheme(editor, 'look-page', async (theme) => {
      await pageIn(theme);
      const dot = (kind: string) => styleOf(page.locator(`span.${kind}`), 'background', '::before');
      assert.notEqual(await dot('waited'), await dot('ran'));
      assert.equal(await styleOf(button, 'outline-style'), 'solid');
    });
    await keys.press('Enter');
    await editor.line(/^#SBATCH.--job-name=train/).waitFor();
    await keys.run('View: Close All Editors');
  });

  it('moves a file with no drag', async () => {
    await keys.openRow('Files', /^Home/);
    await keys.goToRow('Files', /^notes.txt$/);
    await keys.chooseFromMenu('Move…');
    const folder = editor.quickInput.getByRole('option', { name: 'results' });
    await folder.waitFor();
    await editor.page.keyboard.insertText('results/');
    // The editor's dialog takes no Enter while it lists a folder.
    await folder.waitFor({ state: 'detached' });
    await editor.quickInput
      .locator('.monaco-progress-container.active')
      .waitFor({ state: 'hidden' });
    await editor.answer('Move to Which Folder?');
    await confirm('Move notes.txt?', 'move');
    await eventually('it has moved', () => onLogin('ls results/notes.txt'));
  });

  it("deletes a folder from the map's table", async () => {
    await keys.run('HPC: What Is Using My Space?');
    const page = editor.webview;
    await page.getByRole('img', { name: /as a map. data, 3 MiB/ }).waitFor();
    await tabTo(page.getByRole('table', { name: 'Largest' }).getByLabel('data', { exact: true }));
    await keys.press('Space');
    await inEachTheme(editor, 'look-space', pageIn);
    await keys.pressUntil(
      'Shift+Tab',
      page.locator('button:focus', { hasText: 'Delete Selected' }),
    );
    await keys.press('Enter');
    await confirm('Delete data from', 'delete');
    await eventually('it is gone', async () => !(await onLogin('ls')).includes('data'));
    await page.getByText('data/').first().waitFor({ state: 'detached' });
  });

  it("attaches from a preset's row", async () => {
    await chooseOnRow('Clusters', /^small/, 'Attach to Compute Node', editor.dialog);
    const folder = await editor.folderOpenedBy(() => confirm('Add one line', 'include'));
    assert.match(folder, /ssh-remote\+hlrn-small\//);
    const id = await ssh('hlrn-small', 'echo $SLURM_JOB_ID');
    await editor.page.getByRole('button', { name: `Job ${id} on hlrn: ` }).waitFor();
    await inEachTheme(editor, 'look-attached');
  });

  it('cancels the highlighted job of a list, though its box is not ticked', async () => {
    const [id] = await jobsNamed('train');
    await keys.run('HPC: Cancel Jobs');
    await keys.pick('train');
    await confirm('Cancel this job?', 'cancel');
    await untilState(id!, 'CANCELLED');
  });
});
