import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import * as path from 'node:path';
import { eventually } from '../support/eventually';
import { jobsNamed } from '../support/lab';
import { walk } from '../support/walk';
import { EditorWindow } from '../support/window';

const FILES = {
  'typed.sbatch': `#!/bin/bash
#SBATCH --job-name=typed
#SBATCH -t 01-03
#SBATCH --array=1-10%2
#SBATCH --output=%x-%A_%a.out   # one log for each task
#SBATCH –mem=4G
`,
  'torch.toml': `image = "nvcr.io#nvidia/pytorch:25.01-py3"
mounts = ["\${HOME}/datasets:/data:ro", "~/code"]

[annotations]
`,
  'image.def': `# The base for training
Bootstrap: docker
From: nvidia/cuda:{{ CUDA }}-runtime-ubuntu24.04
export TZ=Europe/Rome

%arguments
    CUDA=12.6.3

%post
    if [ ! -e /opt/venv ]; then
        apt-get install python3-venv # no -y
    fi
`,
};

describe('writing job files, key by key, in the installed .vsix', function () {
  let editor: EditorWindow;
  walk(this, 'languages', () => editor);
  const fileAt = (name: string): string => path.join(editor.profile.workspace, name);
  const press = (key: string) => editor.page.keyboard.press(key);
  const type = (text: string) => editor.page.keyboard.type(text, { delay: 40 });
  const lens = (title: string) =>
    editor.page.locator('.codelens-decoration a').filter({ hasText: title }).first();
  const suggestion = (label: string) =>
    editor.page.locator('.suggest-widget .monaco-list-row').filter({ hasText: label }).first();

  async function accept(label: string): Promise<void> {
    await suggestion(label).and(editor.page.locator('.focused')).waitFor();
    await press('Enter');
  }

  async function quickFix(title: string): Promise<void> {
    await editor.page.locator('.squiggly-error').first().waitFor();
    await press('Control+Home');
    await press('F8');
    await editor.page.locator('.marker-widget').waitFor();
    await press('Escape');
    await press('Control+.');
    await editor.page.locator('.action-widget').getByText(title).waitFor();
    await editor.screenshot(`languages-${title.replace(/\W+/g, '-')}`);
    await press('Enter');
    await editor.page.locator('.squiggly-error').waitFor({ state: 'detached' });
  }

  async function saved(name: string, pattern: RegExp): Promise<void> {
    await press('Control+s');
    await eventually(`${name} matches ${pattern}`, () =>
      pattern.test(readFileSync(fileAt(name), 'utf8')),
    );
  }

  before(async () => {
    editor = await EditorWindow.open({ 'hpc.clusters': [{ name: 'hlrn', site: 'gwdg' }] });
    for (const [name, text] of Object.entries(FILES)) writeFileSync(fileAt(name), text);
    // The editor may not have been watching the folder yet.
    await editor.load();
    await editor.showSidebar('Explorer');
  });

  it('1. shows what values mean, and mends a pasted dash', async () => {
    await editor.row('typed.sbatch').click();
    await editor.line(/10\stasks,\s2\sat\sa\stime/).click();
    await quickFix('Use plain hyphens');
    await saved('typed.sbatch', /--mem=4G/);
  });

  it("2. checks on the cluster, then completes the cluster's partitions", async () => {
    await lens('Check on Cluster').click();
    await editor.notification('typed.sbatch on hlrn: sbatch would start it now').waitFor();
    await editor.line('--mem').click();
    await press('Control+End');
    await type('#SBATCH --parti');
    await accept('--partition');
    await suggestion('grete:shared').waitFor();
    await editor.screenshot('languages-partitions');
    await type('cp');
    await accept('cpu');
    await saved('typed.sbatch', /^#SBATCH --partition=cpu$/m);
  });

  it('3. submits from the lens', async () => {
    await lens('Submit').click();
    await editor.notification('Submitted typed.sbatch to hlrn').waitFor();
    assert.notDeepEqual(await jobsNamed('typed'), []);
    await editor.clearNotifications();
  });

  it("4. completes an EDF's hook, and finds a mount missing", async () => {
    await editor.row('torch.toml').click();
    await editor.line('[annotations]').click();
    await lens('Check on Cluster').waitFor();
    await press('Control+End');
    await type('com.hooks.aws_ofi_nccl.en');
    await accept('aws_ofi_nccl.enabled');
    await type('t');
    await accept('true');
    await saved('torch.toml', /^com.hooks.aws_ofi_nccl.enabled = "true"$/m);
    await editor.line('mounts').getByText('datasets').hover();
    await editor.page.getByText('is not on the login node of hlrn').first().waitFor();
  });

  it("5. moves a command out of a definition's header, and explains a section", async () => {
    await editor.row('image.def').click();
    await editor.line('Bootstrap').click();
    await quickFix('Move the commands to %post');
    await saved('image.def', /%post\n {4}export TZ/);
    await editor.line('%post').getByText('%post').hover();
    await editor.page.getByText('Installs software in the image').waitFor();
  });

  it('6. starts a new script for the cluster', async () => {
    await editor.runCommand('HPC: New Job Script');
    await editor.pick('Job in Apptainer');
    await editor.line('--account=science').waitFor();
    await editor.line(/module\sload\sapptainer/).waitFor();
  });
});
