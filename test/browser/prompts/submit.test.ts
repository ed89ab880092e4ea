import assert from 'node:assert/strict';
import { eventually } from '../../support/eventually';
import { installNvidiaSmi } from '../../support/jobs';
import { jobsNamed, onLogin, wrapProgram } from '../../support/lab';
import { Prompts } from '../../support/prompts';
import { walk } from '../../support/walk';

describe('the rarer prompts about submitting', function () {
  let ask: Prompts;
  walk(this, 'prompts-submit', () => ask.editor);

  /** Starts to submit hello.sbatch, to an sbatch that waits before it does `then`. */
  async function submitSlowly(then: string): Promise<void> {
    await onLogin('rm -f started go');
    await wrapProgram(
      'sbatch',
      `touch ~/started; until [[ -e ~/go ]]; do sleep 0.1; done; ${then}`,
    );
    await ask.keys.openFile('hello.sbatch');
    await ask.keys.run('HPC: Submit to Cluster');
    await eventually('sbatch runs', () => onLogin('ls started'));
  }

  async function reloadBeforeTheAnswer(): Promise<void> {
    await ask.editor.reload();
    await onLogin('touch go; rm bin/sbatch');
    await ask.keys.run('HPC: Show Jobs');
  }

  before(async () => {
    await installNvidiaSmi();
    ask = await Prompts.open(
      {
        'hpc.clusters': [{ name: 'hlrn' }],
        'hpc.presets': [{ name: 'small', cluster: 'hlrn' }],
      },
      { 'notes.txt': 'mine\n', 'long.sbatch': '#!/bin/sh\n#SBATCH -p debug --time=600\ntrue\n' },
    );
  });

  it('asks for a script when none is open', async () => {
    await ask.keys.run('HPC: Set Project Folder');
    await ask.box('The folder on hlrn', '~/work');
    await ask.toast('Nothing was moved');
    await ask.keys.run('HPC: Submit to Cluster');
    await ask.file('Submit to Cluster', ask.local('hello.sbatch'));
    await ask.toast('Submitted hello.sbatch');
    assert.equal(await onLogin('cat work/notes.txt'), 'mine');
  });

  it('checks a script from the links above it', async () => {
    const { editor, keys } = ask;
    const followLink = async (title: string) => {
      await editor.page.locator('.codelens-decoration a', { hasText: title }).waitFor();
      await keys.run('Show CodeLens Commands for Current Line');
      await keys.pick(title);
    };
    await keys.openFile('long.sbatch');
    await followLink('Cluster: hlrn');
    await ask.list('Which cluster?', 'hlrn');
    await followLink('Check on Cluster');
    await ask.toast('1 problem found', 'Show Problems');
    await editor.page.locator('.markers-panel').getByText('over-limit').waitFor();
  });

  it('stores tokens of each kind, and offers them to a job', async () => {
    await ask.keys.run('HPC: Manage Tokens');
    await ask.keys.pick('Another Variable');
    await ask.box("The variable's name", 'my key');
    await ask.box('Use letters, digits and underscores', 'MY_KEY');
    await ask.box('The value of MY_KEY', 'secret');
    await ask.toast('MY_KEY is stored');
    await ask.keys.run('HPC: Manage Tokens');
    for (const choice of ['Add a Token', 'Registry Login']) await ask.keys.pick(choice);
    await ask.box("The registry's host", 'registry.example');
    await ask.box('Your user name at registry.example', 'me');
    await ask.box('The password or token for', 'secret');
    await ask.toast('registry.example is stored');
    await ask.keys.openFile('hello.sbatch');
    await ask.keys.run('HPC: Submit with Options');
    await ask.keys.pick('Tokens');
    await ask.editor.quickInput.getByText('registry login as me').waitFor();
    await ask.list('Which tokens does it get?');
  });

  it('takes a second click as impatience, and tells of the job after a reload', async () => {
    await submitSlowly('exec /usr/bin/sbatch "$@"');
    await ask.keys.run('HPC: Submit to Cluster');
    await ask.toast('is still on its way');
    await reloadBeforeTheAnswer();
    await ask.toast('went through as job');
    assert.equal((await jobsNamed('hello')).length, 2);
  });

  it('tells when such a submission made no job, or left no trace', async () => {
    await submitSlowly('exec /usr/bin/sbatch --partition=none "$@"');
    await reloadBeforeTheAnswer();
    await ask.editor.notification(/made no job.*invalid partition specified: none/).waitFor();
    await ask.toast('made no job');
    await submitSlowly('kill -9 $$');
    await reloadBeforeTheAnswer();
    await ask.toast('it may have run');
  });

  it('says which files were left as they are on the cluster', async () => {
    await onLogin('echo theirs >work/notes.txt');
    await ask.bindF7('hpc.submit', { cluster: 'hlrn', file: ask.local('hello.sbatch') });
    await ask.keys.press('F7');
    await ask.toast('Changed on the cluster, and left so');
    await ask.keys.run('HPC: Open Shell on a Node');
    for (const choice of ['small', 'None']) await ask.keys.pick(choice);
    await ask.toast('Not all was sent to hlrn');
    assert.equal(await onLogin('cat work/notes.txt'), 'theirs');
  });
});
