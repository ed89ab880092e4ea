import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { homedir } from 'node:os';
import * as path from 'node:path';
import { promisify } from 'node:util';
import { execFile } from 'node:child_process';
import { HPC, plainEnvironment } from '../support/command';
import { sshdLogCount } from '../support/lab';
import { writeFiles } from '../support/project';
import { walk } from '../support/walk';
import { EditorWindow } from '../support/window';

const SCRIPT = '#!/bin/bash\n#SBATCH --time=5\nsleep 600\n';

describe('the hpc command beside the editor #full', function () {
  let editor: EditorWindow;
  walk(this, 'command', () => editor);

  async function elsewhere(cwd: string, ...args: string[]) {
    const options = { cwd, env: plainEnvironment() };
    const run = promisify(execFile)(process.execPath, [HPC, ...args, '--json'], options);
    return JSON.parse((await run).stdout);
  }

  it('hands its cluster and its job to an editor that is installed later', async () => {
    const project = path.join(homedir(), 'early');
    writeFiles(project, { 'early.sbatch': SCRIPT, 'hpc.toml': '' });
    await elsewhere(project, 'clusters', 'add', 'hlrn');
    await elsewhere(project, 'submit', 'early.sbatch');
    editor = await EditorWindow.open({
      'terminal.integrated.gpuAcceleration': 'off',
      'terminal.integrated.defaultProfile.linux': 'bash',
    });
    await editor.showSidebar('HPC');
    await editor.row('early.sbatch').waitFor();
    assert.match(fs.readFileSync(editor.profile.settingsFile, 'utf8'), /"name": "hlrn"/);
  });

  it("runs in the editor's terminal with no Node, and its job shows with no new login", async () => {
    const logins = await sshdLogCount('^Accepted');
    writeFiles(editor.profile.workspace, { 'typed.sbatch': SCRIPT });
    await editor.runCommand('Terminal: Create New Terminal');
    const screen = (text: string | RegExp) => editor.page.locator('.xterm', { hasText: text });
    await screen('my project').click();
    await editor.page.keyboard.insertText(
      'PATH=$(dirname "$(type -P hpc)"):$(mktemp -d); /bin/ln -s /usr/bin/ssh "${PATH#*:}"; hpc submit typed.sbatch && hpc jobs',
    );
    await editor.page.keyboard.press('Enter');
    await screen(/NODES OR REASON.*typed.sbatch/).waitFor();
    await editor.row('typed.sbatch').waitFor();
    assert.equal(await sshdLogCount('^Accepted'), logins);
  });

  it('submits to the same folder as the editor, from a terminal outside it too', async () => {
    const { folder } = await elsewhere(
      editor.profile.workspace,
      'submit',
      'typed.sbatch',
      '-J',
      'outside',
    );
    await editor.row(/outside/).waitFor();
    await editor.runCommand('HPC: Set Project Folder');
    const box = editor.quickInput.locator('.quick-input-box input');
    await editor.quickInput.getByText('Set Project Folder', { exact: true }).waitFor();
    assert.equal(await box.inputValue(), folder);
  });
});
