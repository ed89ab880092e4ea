import assert from 'node:assert/strict';
import { walk } from '../support/walk';
import { EditorWindow } from '../support/window';

const NOTE_ADVICE = `window.advice = new Set();
new MutationObserver(() => {
  const text = document.querySelector('.sidebar')?.innerText ?? '';
  for (const line of text.match(/.*add a (Slurm )?cluster.*/gi) ?? []) advice.add(line);
}).observe(document, { childList: true, subtree: true });`;

describe('the advice to add a cluster', function () {
  let editor: EditorWindow;
  walk(this, 'welcome', () => editor);
  const adviceSeen = () => editor.page.evaluate<string[]>('[...advice]');

  before(async () => {
    editor = await EditorWindow.open({ 'hpc.clusters': [{ name: 'hlrn' }] });
    await editor.page.addInitScript(NOTE_ADVICE);
    await editor.reload();
  });

  it('never shows while the views of a cluster are loading', async () => {
    await editor.showSidebar('HPC');
    await editor.row('grete:shared').waitFor();
    await editor.row(/^Home/).waitFor();
    assert.deepEqual(await adviceSeen(), []);
  });

  it('shows once the last cluster is removed', async () => {
    await editor.runCommand('HPC: Remove Cluster');
    await editor.dialog.getByRole('button', { name: 'Remove' }).click();
    for (const text of ['Add a Slurm cluster', 'jobs appear here once', 'usage appears here once'])
      await editor.page.getByText(text).waitFor();
    assert.equal((await adviceSeen()).length, 3);
  });
});
