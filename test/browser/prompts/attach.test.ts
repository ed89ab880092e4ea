import assert from 'node:assert/strict';
import { ssh } from '../../support/attaching';
import { eventually } from '../../support/eventually';
import { jobsNamed, onLogin, sbatch, untilState, wrapProgram } from '../../support/lab';
import { Prompts } from '../../support/prompts';
import { walk } from '../../support/walk';

const PRESETS = [
  { name: 'small', cluster: 'hlrn', sbatchArgs: ['--nodelist=ggpu101'] },
  { name: 'spare', cluster: 'hlrn' },
  { name: 'broken', cluster: 'hlrn', sbatchArgs: 7 },
];

describe('the rarer prompts about attaching', function () {
  let ask: Prompts;
  walk(this, 'prompts-attach', () => ask.editor);
  const presets = () => ask.editor.settings['hpc.presets'] as Record<string, unknown>[];

  before(async () => {
    await wrapProgram('srun', '[[ $1 == --version ]] && echo slurm 21.08.8 || /usr/bin/srun "$@"');
    await onLogin('mkdir work; echo theirs >work/tiny.sif; chmod 500 work');
    ask = await Prompts.open(
      { 'hpc.clusters': [{ name: 'hlrn' }], 'hpc.presets': PRESETS },
      { 'tiny.sif': 'mine' },
    );
    await ask.keys.run('HPC: Set Project Folder');
    await ask.box('The folder on hlrn', '~/work');
    await ask.toast('Nothing was moved');
  });

  it("asks which of two images counts, when the cluster's differs", async () => {
    await ask.keys.openFile('tiny.sif');
    await ask.keys.run('File: Reveal Active File in Explorer View');
    await ask.editor.page.locator('.explorer-folders-view .monaco-list:focus').waitFor();
    await ask.keys.chooseFromMenu('Attach in This Container');
    await ask.dialog('has another version of tiny.sif', 'Cancel');
    assert.equal(await onLogin('cat work/tiny.sif'), 'theirs');
  });

  it('asks which preset, names a broken one, and goes on when the files cannot be sent', async () => {
    await onLogin('chmod 700 work; rm work/tiny.sif; chmod 500 work');
    await ask.keys.run('HPC: Attach to Compute Node');
    await ask.list('Which preset?');
    await ask.notice('sbatchArgs');
    await ask.keys.run('HPC: Attach to Compute Node');
    await ask.keys.pick('small');
    await ask.dialog('Add one line', 'Add Line');
    const folder = await ask.editor.folderOpenedBy(() =>
      ask.dialog('Attach without sending your changes?', 'Attach'),
    );
    assert.match(folder, /hlrn-small\/home\/researcher\/work$/);
    await ask.keys.run('Notifications: Clear All Notifications');
  });

  it('forwards the SSH agent only after a warning', async () => {
    await ask.onRow('Jobs', /vscode.*, Running/, 'Toggle Agent Forwarding', ask.editor.dialog);
    await ask.dialog('Forward your SSH agent?', 'Forward');
    await ask.toast('Agent forwarding is on for the preset small');
    assert.equal(presets()[0]!.forwardAgent, true);
  });

  it('warns about an old Slurm, and asks for the node of a job that has two', async () => {
    await untilState(await sbatch('-J', 'wide', '-N2', '-o', '/dev/null'), 'RUNNING');
    await ask.keys.run('HPC: Show Jobs');
    await ask.onRow('Jobs', /wide, Running/, 'Attach to Compute Node', ask.editor.dialog);
    await ask.dialog('Before Slurm 22.05', 'Join');
    const folder = await ask.editor.folderOpenedBy(() => ask.list('Which node?', 'runner-01'));
    assert.match(folder, /hlrn-runner-01\//);
    await ask.keys.run('Notifications: Clear All Notifications');
  });

  it('forwards a port that is typed, and stops', async () => {
    await ask.bindF7('hpc.stopForwarding');
    await ask.keys.run('HPC: Forward Port');
    await ask.list('Which job?', 'vscode');
    await ask.box('The port on ggpu101', '99999');
    await ask.editor.quickInput.getByText('Type a number up to 65535').waitFor();
    const browser = ask.editor.page.waitForEvent('popup');
    await ask.box('Type a number up to 65535', '16006');
    await (await browser).close();
    await ask.toast('leads to port 16006');
    await ask.keys.press('F7');
    await ask.list('Which port?', 'localhost:16006');
    await eventually('it has stopped', async () => {
      await ask.keys.press('Escape');
      await ask.keys.press('F7');
      await ask.editor.notification('forwards no port').waitFor({ timeout: 3000 });
      return true;
    });
    await ask.toast('This window forwards no port');
  });

  it('warns a caller that opens a second job on a node, and asks nothing', async () => {
    await ask.bindF7('hpc.attach', { cluster: 'hlrn', preset: 'spare', node: 'ggpu101' });
    await ask.editor.folderOpenedBy(() => ask.keys.press('F7'));
    await ask.toast('You are attached to ggpu101 already', 'Set');
    await eventually('it is set', () => ask.editor.settings['remote.SSH.serverInstallPath']);
    assert.ok((await jobsNamed('vscode')).includes(await ssh('hlrn-spare', 'echo $SLURM_JOB_ID')));
  });

  it('asks before it removes a preset', async () => {
    await ask.onRow('Clusters', /^spare/, 'Remove Preset', ask.editor.dialog);
    await ask.dialog('Remove the preset spare?', 'Remove');
    await eventually('it has gone', () => presets().length === 2);
  });
});
