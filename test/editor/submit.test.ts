import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import * as vscode from 'vscode';
import type { Cluster } from '../../src/cluster/cluster';
import { remoteUri } from '../../src/features/shared/vscode/uris';
import { projectViews } from '../../src/features/submit/vscode/sendProject';
import { call, describeInLab, sample, setSetting, tidyUp, workspace } from '../support/editor';
import { eventually } from '../support/eventually';
import { holdSbatch } from '../support/jobs';
import { emptyQueue, HOME, jobField, jobsNamed, onLogin } from '../support/lab';
import { writeFiles } from '../support/project';
import { finish } from '../support/runs';

describeInLab('hpc.submit', () => {
  const SCRIPT = '#!/bin/sh\n#SBATCH --hold\n';
  const submit = async (file: string | vscode.Uri) => {
    const { jobId } = await call<{ jobId: string }>('hpc.submit', { cluster: 'hlrn', file });
    return { folder: await jobField(jobId, 'WorkDir'), script: await jobField(jobId, 'Command') };
  };

  before(() => setSetting('hpc.clusters', [{ name: 'hlrn' }]));
  after(async () => {
    rmSync(vscode.Uri.joinPath(workspace, 'lib').fsPath, { recursive: true, force: true });
    await tidyUp();
  });

  it("sends the workspace with another file's unsaved edits, but not what is excluded", async () => {
    writeFiles(workspace.fsPath, {
      'lib/job.sh': SCRIPT,
      'lib/a.py': '',
      'lib/__pycache__/a.pyc': '',
    });
    const editor = await vscode.window.showTextDocument(vscode.Uri.joinPath(workspace, 'lib/a.py'));
    await editor.edit((edit) => edit.insert(new vscode.Position(0, 0), 'edited'));
    const { folder } = await submit('lib/job.sh');
    assert.equal(await onLogin('cd "$1/lib"; ls; cat a.py', folder), 'a.py\njob.sh\nedited');
  });

  it('submits an hpc: file in place', async () => {
    await onLogin('mkdir run; printf %s "$1" >run/job.sh', SCRIPT);
    assert.deepEqual(await submit(`hpc://hlrn${HOME}/run/job.sh`), {
      folder: `${HOME}/run`,
      script: `${HOME}/run/job.sh`,
    });
  });

  it("runs a project's script in the project's folder, from the cluster's files too", async () => {
    writeFiles(workspace.fsPath, { 'lib/job.sh': SCRIPT });
    await emptyQueue();
    const { folder } = await submit('lib/job.sh');
    assert.equal((await submit(`hpc://hlrn${folder}/lib/job.sh`)).folder, folder);
  });

  it('returns the folder, and so does hpc.resubmit, which runs the same code or the current', async () => {
    const script = `${SCRIPT}#SBATCH -o out/%j\ncat lib/a.py; echo "$1"\n`;
    writeFiles(workspace.fsPath, { 'lib/job.sh': script, 'lib/a.py': 'one ' });
    await emptyQueue();
    const calling = (command: string, argument: object) =>
      call<{ jobId: string; folder: string }>(command, { cluster: 'hlrn', ...argument });
    const first = await calling('hpc.submit', { file: 'lib/job.sh', args: ['a  "b"'] });
    assert.deepEqual(first, { jobId: first.jobId, folder: await jobField(first.jobId, 'WorkDir') });
    await finish(first);
    writeFiles(workspace.fsPath, { 'lib/a.py': 'two ' });
    const current = await calling('hpc.resubmit', { jobId: first.jobId, code: 'current' });
    const same = await calling('hpc.resubmit', { jobId: first.jobId });
    assert.deepEqual([await finish(current), await finish(same)], ['two a  "b"', 'one a  "b"']);
    await assert.rejects(
      calling('hpc.resubmit', { jobId: first.jobId, only: 'failed' }),
      /not an array/,
    );
    await assert.rejects(
      calling('hpc.resubmit', { jobId: first.jobId, code: 'old' }),
      /"code" must be/,
    );
  });

  it("does not resubmit a terminal's job that it can't repeat", async () => {
    const jobId = await onLogin(
      `printf '#!/bin/sh\necho "$RATE"\n' >by-hand.sh; RATE=3 sbatch --parsable -H by-hand.sh`,
    );
    await assert.rejects(
      call('hpc.resubmit', { cluster: 'hlrn', jobId }),
      /can't be repeated.*RATE/,
    );
  });

  it("keeps a held job's code from a save there, and compares that file with the workspace's", async () => {
    writeFiles(workspace.fsPath, { 'lib/job.sh': SCRIPT, 'lib/a.py': 'sent' });
    await emptyQueue();
    const file = `${(await submit('lib/job.sh')).folder}/lib/a.py`;
    await call('hpc.listJobs', { cluster: 'hlrn' });
    const editor = await vscode.window.showTextDocument(remoteUri('hlrn', file));
    await editor.edit((edit) => edit.insert(new vscode.Position(0, 0), 'not '));
    // The editor declines every modal question in a test.
    assert.equal(await editor.document.save(), false);
    await vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor');
    assert.equal(await onLogin('cat "$1"', file), 'sent');

    await projectViews({ config: { name: 'hlrn' } } as Cluster, workspace).compare(
      'lib/a.py',
      file,
    );
    const { input } = await eventually('the diff is open', () => {
      const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
      return tab?.label === 'a.py (hlrn ↔ here)' ? tab : undefined;
    });
    const { original, modified } = input as vscode.TabInputTextDiff;
    assert.deepEqual([original.path, modified.fsPath], [file, sample('lib/a.py')]);
  });

  it('follows a check on the cluster, from the links above a script', async () => {
    writeFiles(workspace.fsPath, { 'lib/long.sh': `${SCRIPT}#SBATCH -p debug --time=600\ntrue\n` });
    const uri = vscode.Uri.file(sample('lib/long.sh'));
    await vscode.window.showTextDocument(uri);
    await call('hpc.checkOnCluster', uri);
    await eventually('the limit is shown', () =>
      JSON.stringify(vscode.languages.getDiagnostics(uri).map(({ code }) => code)).includes(
        'over-limit',
      ),
    );
    const lenses = await call<vscode.CodeLens[]>('vscode.executeCodeLensProvider', uri);
    assert.ok(lenses.some(({ command }) => command?.title === 'Cluster: hlrn'));
  });

  it('takes a second click as impatience', async () => {
    await emptyQueue();
    writeFiles(workspace.fsPath, { 'lib/job.sh': `${SCRIPT}#SBATCH -J twice\n` });
    const sbatch = await holdSbatch();
    // The wrapper is found from the next login on.
    await call('hpc.disconnect', { cluster: 'hlrn' });
    const click = () =>
      call<{ jobId: string } | undefined>('hpc.menu.submit', vscode.Uri.file(sample('lib/job.sh')));
    const first = click();
    await sbatch.untilRunning();
    assert.equal(await click(), undefined);
    await sbatch.release();
    assert.deepEqual([(await first)?.jobId], await jobsNamed('twice'));
  });

  // code-server reads any remote URI from its own disk, so the file is put on both.
  (vscode.env.remoteName ? it : it.skip)(
    "submits a Remote-SSH window's file in place",
    async () => {
      const folder = `/tmp/in-place-${process.pid}`;
      writeFiles(folder, { 'job.sh': SCRIPT });
      await onLogin('mkdir "$1"; printf %s "$2" >"$1/job.sh"', folder, SCRIPT);
      try {
        assert.deepEqual(await submit(`vscode-remote://ssh-remote+hlrn${folder}/job.sh`), {
          folder,
          script: `${folder}/job.sh`,
        });
      } finally {
        rmSync(folder, { recursive: true });
      }
    },
  );
});
