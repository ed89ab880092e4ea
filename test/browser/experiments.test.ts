import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import * as path from 'node:path';
import { soon } from '../support/eventually';
import { onLogin } from '../support/lab';
import { writeFiles } from '../support/project';
import { FOLLOW_SYSTEM, inEachTheme } from '../support/themes';
import { walk } from '../support/walk';
import { EditorWindow } from '../support/window';

const RUNS = `
[runs.fit]
command = "sh fit.sh {n}"
sweep = { n = [1, 2, 3], tag = "<b>007" }

[runs.report]
command = "echo score=1"
after = ["gate"]

[runs.gate]
command = "test -e ~/open"

[runs.many]
command = "echo loss={n}; sleep 300"
sweep = { a = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9], b = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9], n = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] }
parallel = 2
`;

/** The point with the lowest loss fails, until it is mended. */
const FIT = `for step in 1 2 3; do echo "step=$step loss=0.$((9 - step * $1))1"; done
echo "$1" >model
[ "$1" != 3 ] || [ -e ~/mended ]`;

describe('a sweep and its results, click by click', function () {
  let editor: EditorWindow;
  walk(this, 'experiments', () => editor);
  const page = () => editor.webview;
  const runRow = (text: string | RegExp) =>
    editor.view('Runs').locator('.monaco-list-row').filter({ hasText: text }).first();
  const point = (index: number) => page().locator(`[role=row][data-key^="${index} of"]`).first();
  const press = (name: string) => page().getByRole('button', { name, exact: true }).click();
  const shown = (text: string | RegExp) => page().getByText(text).first().waitFor();
  const cells = (column: number) =>
    page().locator(`.body [role=gridcell]:nth-child(${column})`).allInnerTexts();

  async function startAndOpen(name: string): Promise<void> {
    await editor.clickAction(runRow(new RegExp(`^${name}`)), 'Run');
    const news = editor.notification(new RegExp(`Submitted ${name}`));
    await editor.clickButton('Open Results', news);
    await page().getByRole('heading', { name }).waitFor();
  }

  before(async () => {
    editor = await EditorWindow.open({
      'hpc.clusters': [{ name: 'hlrn' }],
      'hpc.jobs.notify': 'none',
      ...FOLLOW_SYSTEM,
    });
    await editor.showSidebar('HPC');
    await editor.view('Jobs').waitFor();
    assert.equal(await editor.view('Runs').count(), 0);
    writeFiles(editor.profile.workspace, { 'hpc.toml': RUNS, 'fit.sh': FIT });
    // The Runs view may appear by itself, and move a button from under the pointer.
    await editor.runCommand('HPC: Refresh');
  });

  it('leads from Run to a table that marks the best point that succeeded', async () => {
    await startAndOpen('fit');
    await shown('1 failed');
    await shown('2 completed');
    await page()
      .locator('.best', { hasText: /Lowest loss\s*0.3100\s*n=2/ })
      .waitFor();
    assert.deepEqual(await cells(5), ['<b>007', '<b>007', '<b>007']);
    assert.equal(await page().locator('path.line').count(), 3);
    await runRow(/on hlrn/).waitFor();
    await inEachTheme(editor, 'results');
  });

  it('sorts, filters and chooses by keyboard, and keeps that over a reload #full', async () => {
    await editor.toggleView('Clusters');
    await editor.toggleView('Storage');
    await press('loss');
    await soon('it is sorted', async () => assert.deepEqual(await cells(2), ['2', '1', '0']));
    await page().getByLabel('Filter').fill('loss < 0.5');
    await shown('2 of 3 points');
    await page().getByRole('grid').focus();
    for (const key of ['ArrowDown', 'Space']) await editor.page.keyboard.press(key);
    await shown('1 selected');
    await editor.reload();
    await shown('2 of 3 points · 1 selected');
    await soon('it is sorted', async () => assert.deepEqual(await cells(2), ['2', '1']));
    await page().getByLabel('Filter').fill('');
  });

  it('runs selected points again as one array, in the same rows #full', async () => {
    await onLogin('touch mended');
    await point(0).click({ modifiers: ['Control'] });
    await shown('2 selected');
    await press('Rerun');
    await editor.clickButton('Same Code');
    await shown('3 completed');
    await page()
      .locator('.best', { hasText: /0.0100\s*n=3/ })
      .waitFor();
    const arrays = await onLogin(
      'squeue -h -t all -n fit -o %F | sort | uniq -c | awk "{ print \\$1 }" | sort',
    );
    assert.equal(arrays, '2\n3');
    await runRow(/on hlrn\s*3 completed/).waitFor();
  });

  it('exports and downloads the selected points, and opens a log #full', async () => {
    await editor.clearNotifications();
    await press('Export CSV');
    const input = editor.quickInput.locator('.quick-input-box input');
    await soon('it has a name', async () =>
      assert.match(await input.inputValue(), /hpc-points.fit-\d+\.csv$/),
    );
    const file = await input.inputValue();
    await editor.answer('Export 2 Rows');
    await soon('it is written', async () =>
      assert.match(
        readFileSync(file, 'utf8'),
        /^\ufeffPoint,State,n,tag,loss,.*\n2,Completed,3,<b>007,0.01,/,
      ),
    );
    await editor.clearNotifications();
    await press('Download');
    await editor.answer(/model/);
    const folder = path.join(editor.profile.workspace, 'hpc-points');
    await soon('they have come', async () => {
      const model = (index: string) =>
        readFileSync(path.join(folder, readdirSync(folder).sort()[1], index, 'model'), 'utf8');
      assert.deepEqual(['0', '2'].map(model), ['1\n', '3\n']);
    });
    await point(1).dblclick();
    await editor.line(/loss=0.31/).waitFor();
    await editor.runCommand('View: Close All Editors');
  });

  it("compares a second launch with the first, and shows the code's diff #full", async () => {
    writeFiles(editor.profile.workspace, { 'fit.sh': FIT.replace('))1', '))5') });
    await startAndOpen('fit');
    await shown('3 completed');
    await editor.clearNotifications();
    await press('Compare…');
    await editor.pick(/other code/);
    await editor.page.keyboard.press('Enter');
    await shown('6 points');
    await inEachTheme(editor, 'results-compared');
    await press('Show Code Diff');
    await editor.page.locator('.tab.active', { hasText: '↔' }).waitFor();
    await editor.runCommand('View: Close All Editors');
  });

  it('previews and starts a run from its links in hpc.toml #full', async () => {
    const lens = (title: string) =>
      editor.page
        .locator('.codelens-decoration a', { hasText: title })
        .filter({ visible: true })
        .first();
    await editor.showSidebar('Explorer');
    await editor.row('hpc.toml').click();
    await lens('Preview').click();
    await editor.line(/--array=0-2/).waitFor();
    await editor.clearNotifications();
    await lens('Run 3 Points').click();
    await editor.notification('Submitted fit').waitFor();
    await editor.runCommand('View: Close All Editors');
    await editor.showSidebar('HPC');
  });

  it('shows what a failed stage blocked, and goes on from there #full', async () => {
    await editor.toggleView('Jobs');
    await startAndOpen('report');
    await shown('Blocked by gate, which did not succeed.');
    await runRow('Blocked report').waitFor();
    await editor.screenshot('results-blocked');
    await onLogin('touch open');
    await editor.clearNotifications();
    await editor.clickAction(runRow('Blocked by gate'), 'Continue from Failure');
    await editor.clickButton('Open Results', editor.notification('Submitted'));
    await shown('1 completed');
    await editor.screenshot('results-single');
    await editor.runCommand('View: Close All Editors');
  });

  it('keeps its place among 1,000 points while they are cancelled half way #full', async () => {
    await startAndOpen('many');
    await shown('2 running');
    await editor.clearNotifications();
    await point(1).click();
    await editor.page.keyboard.press('Shift+End');
    await shown('999 selected');
    assert.ok((await page().getByRole('row').count()) < 60);
    await press('Cancel');
    await editor.clickButton('Cancel Job');
    await shown('999 cancelled');
    await shown('1 running');
    await point(999).getByText('Cancelled').waitFor();
    await editor.screenshot('results-many');

    await editor.runCommand('View: Close All Editors');
    await editor.toggleView('Jobs');
    await editor.chooseFromContextMenu(
      editor.view('Jobs').locator('.monaco-list-row', { hasText: 'many' }),
      'Open Results',
    );
    await shown('1000 points');
    await point(2).click();
    await shown('1 selected');
    await press('Rerun');
    await editor.clickButton('Same Code');
    await shown('2 running');
  });

  it('asks about a stage whose data has changed while a later run was at work #full', async () => {
    writeFiles(editor.profile.workspace, {
      'hpc.toml': `
        runs.learn = { script = "learn.sh", after = ["count"] }
        runs.count.command = "wc ~/corpus/*"`,
      'learn.sh': 'sleep 1; date >>~/corpus/words; echo loss=1',
    });
    await onLogin('mkdir corpus; touch corpus/words');
    await editor.runCommand('HPC: Refresh');
    await startAndOpen('learn');
    await shown('1 completed');
    await editor.clearNotifications();
    const ask = async () => {
      await editor.clickAction(runRow(/^learn/), 'Run');
      await editor.dialog
        .getByText('corpus/words has changed on the cluster while learn')
        .waitFor();
    };
    await ask();
    await inEachTheme(editor, 'stage-in-doubt');
    await editor.clickButton('Cancel');
    await ask();
    await editor.clickButton('Always Keep');
    await editor.notification(/count is kept from job \d+, although/).waitFor();
  });
});
