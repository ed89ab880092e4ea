import assert from 'node:assert/strict';
import { formatCount, formatTime, race, report, under } from '../support/bench';
import { eventually } from '../support/eventually';
import { exec, onLogin } from '../support/lab';
import { installProbe, longestStall, probe } from '../support/probe';
import { writeFiles, writeProject } from '../support/project';
import { resetLab } from '../support/reset';
import { EditorWindow } from '../support/window';

const RUNS = 11;
const SCRIPT = '#!/bin/sh\n#SBATCH --hold\n';

describe('hpc.submit, in the editor', () => {
  let editor: EditorWindow;
  const submit = () => probe('submit');

  async function openProject(files: number): Promise<string> {
    // The editor's own git and its search for ports start programs, which is not our work.
    const quiet = { 'git.enabled': false, 'remote.autoForwardPortsSource': 'output' };
    editor = await EditorWindow.open({ 'hpc.clusters': [{ name: 'hlrn' }], ...quiet });
    await writeProject(editor.profile.workspace, files, SCRIPT);
    await installProbe(editor);
    await submit();
    assert.equal(await onLogin('find hpc-workbench -name "m*.py" | wc -l'), String(files));
    return editor.profile.workspace;
  }

  afterEach(async () => {
    await editor.close();
    await resetLab();
  });

  for (const files of [5000, 50_000]) {
    it(`submits from a project of ${files} files in which nothing has changed`, async () => {
      const folder = await openProject(files);
      const rsync = () => exec(['rsync', '-a', '--exclude=.git', `${folder}/`, 'hlrn:by-hand']);
      await rsync();
      await exec(['sync']);
      const [ours, byHand] = (await race([submit, rsync], RUNS)) as [number, number];
      report({
        work: `Submit with nothing changed, ${formatCount(files)} files`,
        ours: `${formatTime(ours)}, ${(ours / byHand).toFixed(2)} times`,
        baseline: `${formatTime(byHand)}: \`rsync -a\`, which submits nothing`,
        target: files === 50_000 ? ['2 times', ours <= 2 * byHand] : undefined,
      });
    });
  }

  it('submits an edit of every file while many jobs wait in the project', async () => {
    const folder = await openProject(2000);
    let round = 0;
    const editAndSubmit = async () => {
      await exec([
        'find',
        `${folder}/src`,
        '-type',
        'f',
        '-exec',
        'sed',
        '-i',
        `$a # ${++round}`,
        '{}',
        '+',
      ]);
      writeFiles(folder, { [`new${round}.py`]: '' });
      return longestStall(submit);
    };
    const alone = await editAndSubmit();
    for (const [size, more] of [
      [500, 500],
      [5000, 4500],
    ] as const) {
      await onLogin(
        `cd hpc-workbench/projects/*; seq ${more} | xargs -P4 -I{} sbatch -Q job.sbatch`,
      );
      const hasRecordedAll = async () => /DBD Agent queue size: 0\b/.test(await onLogin('sdiag'));
      await eventually('accounting has caught up', hasRecordedAll, 120_000);
      const stall = await editAndSubmit();
      report({
        work: `Longest stall: a submit of 2,000 edited files, with ${formatCount(size)} live jobs`,
        ours: `${formatTime(stall)}; ${formatTime(await probe('longestGap'))} with waits for a core`,
        baseline: `${formatTime(alone)}: with one`,
        target: under(50, stall),
      });
    }
  });
});
