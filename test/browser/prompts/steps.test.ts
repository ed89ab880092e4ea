import assert from 'node:assert/strict';
import { Keyboard } from '../../support/keyboard';
import { asUser, onLogin, untilState } from '../../support/lab';
import { FOLLOW_SYSTEM, inEachTheme } from '../../support/themes';
import { walk } from '../../support/walk';
import { EditorWindow } from '../../support/window';

describe('going back, reading a log and copying between clusters, by keyboard alone', function () {
  let editor: EditorWindow;
  let keys: Keyboard;
  walk(this, 'prompts', () => editor);

  const asked = (question: string) => editor.quickInput.getByPlaceholder(question).waitFor();
  const back = () => editor.quickInput.getByRole('button', { name: /^Back/ });
  const goBack = () => keys.press('Control+Alt+Minus');
  const highlighted = (text: string) =>
    editor.quickInput.locator('.monaco-list-row.focused', { hasText: text }).waitFor();

  before(async () => {
    await onLogin(`mkdir tools; cd tools; echo 1 >run.sh; echo 2 >secret; echo 3 >plain
      chmod 755 run.sh; chmod 600 secret; chmod 644 plain`);
    editor = await EditorWindow.open({
      ...FOLLOW_SYSTEM,
      'hpc.clusters': [{ name: 'hlrn' }, { name: 'other', host: 'colleague@hlrn' }],
    });
    keys = new Keyboard(editor);
  });
  after(() => asUser('colleague', 'rm -rf tools'));

  it('goes back through the questions of a new preset, and keeps the last answers', async () => {
    await keys.run('HPC: New Preset');
    await keys.pick('hlrn');
    await asked('Which partition?');
    assert.equal(await back().isVisible(), false);
    await keys.pick('debug');
    await asked('Which GPUs?');
    await goBack();
    await highlighted('debug');
    for (const choice of ['grete:shared', '1 × a100', '4 CPUs', '8 GiB', '4h', 'Venv'])
      await keys.pick(choice);
    await editor.answer("The venv's path", '');
    await editor.quickInput.getByText('This needs an answer.').waitFor();
    await editor.page.keyboard.insertText('envs/a');
    await keys.press('Enter');
    await editor.quickInput.getByText('Modules to load first').waitFor();
    await goBack();
    await editor.quickInput.getByText("The venv's path").waitFor();
    assert.equal(await editor.quickInput.locator('input:focus').inputValue(), 'envs/a');
    await goBack();
    await highlighted('Venv');
    await back().waitFor();
    await inEachTheme(editor, 'prompts-back');
    await goBack();
    await highlighted('4h');
    for (const choice of ['8h', 'None']) await keys.pick(choice);
    await editor.answer('A name for these answers');
    await editor.notification('Saved the preset a100').waitFor();
    const [preset] = editor.settings['hpc.presets'] as Record<string, unknown>[];
    assert.deepEqual(preset!.environment, {});
    assert.match(
      String(preset!.sbatchArgs),
      /--partition=grete:shared,.*gpu:a100:1,--cpus-per-task=4,--mem=8G,--time=480$/,
    );
  });

  it('opens a log with the cursor at its end, where the reader is', async () => {
    const id = await onLogin('sbatch --parsable -J count --wrap "seq 300"');
    await untilState(id, 'COMPLETED');
    await keys.run('HPC: Open Job Log');
    for (const choice of ['hlrn', 'count']) await keys.pick(choice);
    await editor.status('Ln 301,').waitFor();
    await keys.press('ArrowUp');
    await editor.status('Ln 300,').waitFor();
    await editor.line(/^300$/).waitFor();
  });

  it('copies a folder to another cluster, where its files stay private or executable', async () => {
    await keys.openRow('Files', /^Home, \/home\/researcher/);
    await keys.goToRow('Files', /^tools/);
    await keys.chooseFromMenu('Copy to Another Cluster…');
    await editor.quickInput.getByRole('option', { name: '.ssh' }).waitFor();
    await editor.quickInput
      .locator('.monaco-progress-container.active')
      .waitFor({ state: 'hidden' });
    await editor.answer('Copy to Which Folder on other?');
    await editor.notification('Uploaded 3 files (6 B) to /home/colleague').waitFor();
    assert.equal(
      await asUser('colleague', 'cd tools; cat *; find * -perm -u=x; find * ! -perm /go=r'),
      '3\n1\n2\nrun.sh\nsecret',
    );
    assert.equal(await onLogin('ls tools | xargs'), 'plain run.sh secret');
  });

  it("leaves one cluster's open folders alone when the other's login changes", async () => {
    await keys.goToRow('Files', /^tools/);
    await onLogin('mv tools unseen');
    await keys.run('HPC: Disconnect');
    await keys.pick('other');
    await keys.goToRow('Files', /^Connect to see your files/);
    await keys.goToRow('Files', /^tools/);
    await keys.goToRow('Files', /^Connect to see your files/);
    await keys.press('Enter');
    await keys.goToRow('Files', /^Home, \/home\/colleague/);
    await keys.goToRow('Files', /^tools/);
  });
});
