import assert from 'node:assert/strict';
import { eventually } from '../../support/eventually';
import { disableAccounting, installNvidiaSmi, sbatchScript } from '../../support/jobs';
import { jobField, jobsNamed, onLogin, sbatch, untilState, wrapProgram } from '../../support/lab';
import { Prompts } from '../../support/prompts';
import { inEachTheme } from '../../support/themes';
import { walk } from '../../support/walk';

const SHARES = `#!/bin/bash
#SBATCH --job-name=shares --array=1-2
sleeep $SLURM_ARRAY_TASK_COUNT
`;

/** It says what Slurm would, which takes over a minute to. */
const SLOW = 'raise SystemExit("CANCELLED DUE TO TIME LIMIT")\n';

describe('the rarer prompts about jobs', function () {
  let ask: Prompts;
  walk(this, 'prompts-jobs', () => ask.editor);

  async function applyFix(job: string, fix: string): Promise<void> {
    const { editor, keys } = ask;
    await keys.run('View: Close All Editors');
    await keys.run('HPC: Open Job Page');
    await keys.pick(job);
    const button = editor.webview.getByRole('button', { name: fix });
    await button.waitFor();
    await keys.pressUntil('Tab', button.and(editor.webview.locator(':focus-visible')));
    await keys.press('Enter');
  }

  async function failed(name: string, body: string, ...options: string[]): Promise<void> {
    const id = await sbatchScript(name, body, ...options);
    await untilState(id, 'FAILED');
    await eventually('accounting has its line', () =>
      onLogin('sacct -nX -j "$1" -o SubmitLine | grep sbatch', id),
    );
  }

  before(async () => {
    await installNvidiaSmi();
    const settings = {
      'hpc.clusters': [{ name: 'hlrn' }],
      'hpc.presets': [{ name: 'brief', cluster: 'hlrn', sbatchArgs: ['--time=5'] }],
      'files.autoSave': 'off',
    };
    ask = await Prompts.open(settings, { 'shares.sbatch': SHARES, 'slow.py': SLOW });
  });

  it('says when there is nothing to choose from', async () => {
    await ask.keys.run('HPC: Open Job Log');
    await ask.toast('You have no such jobs on hlrn');
    await ask.keys.run('HPC: Show Who Is Using the GPUs');
    await ask.toast('No job that you can see has a GPU');
    await onLogin('mkdir empty');
    await sbatch('--hold', '-J', 'idle', '--chdir=empty');
    await ask.keys.run('HPC: Download Results');
    await ask.keys.pick('idle');
    await ask.toast('has left no file in /home/researcher/empty');
  });

  it("asks which task's log, and which part of it", async () => {
    const id = await sbatchScript('pair', 'echo "task $SLURM_ARRAY_TASK_ID"', '-a1-2');
    await untilState(`${id}_2`, 'COMPLETED');
    await ask.keys.run('HPC: Open Job Log');
    await ask.keys.pick('pair');
    await ask.list('Which task?', `${id}_2`);
    await ask.editor.line(/task.2/).waitFor();
    await ask.keys.run('HPC: Show Another Part of the Log');
    await ask.list('Which part?', 'The start');
    await ask.editor.status('Ln 1,').waitFor();
  });

  it("asks which of a job's nodes to exclude, and from which script", async () => {
    const { editor, keys } = ask;
    await untilState(await sbatch('-J', 'wide', '-N2'), 'RUNNING');
    await keys.run('HPC: Open Shell in Job');
    await ask.list('Which job?');
    await ask.onRow(
      'Jobs',
      /wide, Running/,
      'Exclude This Node',
      editor.quickInput.getByText('runner-01'),
    );
    await ask.list('Which of its nodes?', 'runner-01');
    await ask.file('Which script?', ask.local('hello.sbatch'));
    await editor.line('--exclude=runner-01').waitFor();
    await keys.run('HPC: Exclude This Node');
    await ask.list('Which node?', 'runner-01');
    await ask.toast('excludes runner-01 already');
    await keys.run('File: Revert File');
  });

  for (const [view, row, text] of [
    ['Clusters', /^hlrn/, 'Host: hlrn'],
    ['Clusters', /^debug/, 'CPUs'],
    ['Jobs', /wide/, 'runner-01'],
    ['Storage', /^Home/, '/home/researcher'],
  ] as const) {
    it(`shows the tooltip of ${row.source} in ${view}`, async () => {
      // A change of theme closes it.
      await inEachTheme(ask.editor, `tooltip-${view}-${text.replace(/\W/g, '')}`, () =>
        eventually('the tooltip shows', async () => {
          await ask.keys.goToRow(view, row);
          for (const key of ['Control+k', 'Control+i']) await ask.keys.press(key);
          await ask.editor.page
            .locator('.monaco-hover', { hasText: text })
            .waitFor({ timeout: 5000 });
          return true;
        }),
      );
      await ask.keys.press('Escape');
    });
  }

  it('asks what only the user knows about a fix, and resubmits what no edit would change', async () => {
    await failed('typo', 'sleeep 1');
    await applyFix('typo', 'Correct the command');
    await ask.box("The command's name or path", 'sleep');
    await ask.editor.line(/^sleep.1/).waitFor();
    await ask.toast('Edited typo. It is not saved yet');
    await ask.keys.run('File: Revert File');

    await failed('full', 'echo "cp: a: Disk quota exceeded"; exit 1', '--chdir=/home/researcher');
    await applyFix('full', 'Run it in another folder');
    await ask.box('A folder with room', '/tmp');
    await ask.dialog('Resubmit with --chdir=/tmp?', 'Resubmit');
    await ask.toast('Resubmitted');
    assert.match(await onLogin('squeue -h -t all -n full -o %Z'), /^\/tmp$/m);
  });

  it("gives a Python file more time than its preset's", async () => {
    await ask.keys.openFile('slow.py');
    await ask.keys.run('HPC: Submit to Cluster');
    await ask.keys.pick('brief');
    await ask.toast('Submitted slow.py');
    await untilState((await jobsNamed('slow.py'))[0]!, 'FAILED');
    await applyFix('slow.py', 'Set the time limit');
    await ask.dialog('Resubmit with --time=00:10:00?', 'Resubmit');
    await eventually('it has more', () => onLogin('squeue -h -t F -n slow.py -o %l | grep 10:00'));
  });

  it('reruns failed tasks with the fix', async () => {
    await ask.keys.openFile('shares.sbatch');
    await ask.keys.run('HPC: Submit to Cluster');
    await ask.toast('Submitted shares.sbatch');
    for (const id of await jobsNamed('shares'))
      await untilState(id.replace('[1-2]', '2'), 'FAILED');
    await applyFix('shares', 'Correct the command');
    await ask.box("The command's name or path", 'sleep');
    await ask.toast('Edited shares.sbatch', 'Save and Rerun Failed Tasks');
    await eventually('they ran', () => onLogin('squeue -h -t CD -n shares | grep .'));
  });

  it('asks before it opens many tabs', async () => {
    const { editor, keys } = ask;
    await keys.run('View: Close All Editors');
    let newest = '';
    for (let count = 0; count < 11; count++) newest = await sbatch('--hold', '-J', 'many');
    await keys.run('HPC: Show Jobs');
    await editor.status('12 pending').waitFor();
    await keys.goToRow('Jobs', new RegExp(`^${newest} many`));
    // This drops any earlier selection, which the arrows would shrink on reaching it.
    await keys.press('Enter');
    for (let count = 0; count < 10; count++) await keys.press('Shift+ArrowDown');
    await keys.chooseFromMenu('Show Job Details');
    await ask.dialog('One for each job', 'Cancel');
    assert.equal(await editor.page.locator('.tab').count(), 0);
  });

  it('says when a cluster has no accounting to load from', async () => {
    await disableAccounting();
    await ask.keys.run('HPC: Load Finished Jobs');
    await ask.list('How far back?', 'The last day');
    await ask.toast('hlrn has no accounting');
  });

  it('says when a change of settings has kept a job from being cancelled', async () => {
    const { editor, keys } = ask;
    const id = await sbatch('--hold', '-J', 'spared');
    await wrapProgram('scancel', 'touch ~/started; exec sleep 600');
    await keys.run('HPC: Show Jobs');
    await editor.status('13 pending').waitFor();
    await ask.onRow('Jobs', new RegExp(`^${id} spared`), 'Cancel Job', editor.dialog);
    await ask.dialog('spared', 'Cancel Job');
    await eventually('scancel runs', () => onLogin('ls started'));
    await ask.editCluster('Transport', 'Which transport?', 'builtin');
    await ask.toast('The settings for hlrn changed');
    assert.equal(await jobField(id, 'State'), 'PENDING');
  });
});
