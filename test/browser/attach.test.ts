import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import * as path from 'node:path';
import { ssh } from '../support/attaching';
import { eventually } from '../support/eventually';
import { busyboxImage } from '../support/images';
import { emptyQueue, HOME, jobField, liveJobs, onLogin, sbatch, untilState } from '../support/lab';
import { chooseOnRow, clickOnRow } from '../support/steps';
import { walk } from '../support/walk';
import { EditorWindow } from '../support/window';

describe('attaching, click by click, from the installed .vsix', function () {
  let editor: EditorWindow;
  walk(this, 'attach', () => editor);
  let jobId: string;
  let project: string;
  const userConfig = path.join(homedir(), '.ssh/config');
  const originalConfig = readFileSync(userConfig, 'utf8');

  before(async () => {
    const clusters = [{ name: 'hlrn', site: 'dei' }];
    editor = await EditorWindow.open(
      { 'hpc.clusters': clusters, 'workbench.colorTheme': 'Default Light Modern' },
      { hasRemoteSsh: true },
    );
    await editor.widenSidebar(480);
  });

  it("asks once, with what is free on top, and opens the project's folder on the preset's alias", async () => {
    await untilState(
      await sbatch('--gres=gpu:a100:1', '-J', 'other', '-o', '/dev/null'),
      'RUNNING',
    );
    await editor.showSidebar('HPC');
    await editor.clickAction(editor.view('Jobs'), 'Attach to Compute Node');
    await editor.dialog.getByText('meant as a gateway').waitFor();
    await editor.clickButton('Continue');
    await editor.clickButton('Add Line');
    await editor.pick('grete:shared');
    await editor.quickInput.getByText('Would wait').waitFor();
    const offers = await editor.quickInput.locator('.monaco-list-row').allInnerTexts();
    assert.deepEqual(
      offers.map((text) => text.replace(/\s+/g, ' ').trim()),
      ['1 × a100 Free now', 'No GPU', '2 × a100 Would wait'],
    );
    await editor.screenshot('attach-gpus');
    for (const choice of ['1 × a100', '4 CPUs', '8 GiB', /^2h/]) await editor.pick(choice);
    await editor.quickInput.getByText('Conda Environment…').waitFor();
    await editor.screenshot('attach-environments');
    await editor.pick('None');
    const folder = await editor.folderOpenedBy(() => editor.answer('A name for these answers'));
    project =
      /^vscode-remote:\/\/ssh-remote\+hlrn-a100(\/home\/researcher\/hpc-workbench\/projects\/my-project-\w+)$/.exec(
        folder,
      )![1]!;

    jobId = await ssh('hlrn-a100', 'echo $SLURM_JOB_ID');
    assert.match(await ssh('hlrn-ggpu101', `ls ${project}`), /train.sbatch/);
    const asked = await Promise.all(
      ['Partition', 'NumCPUs', 'MinMemory', 'TimeLimit'].map((field) => jobField(jobId, field)),
    );
    assert.deepEqual(asked, ['grete:shared', '4', '8G', '2:00:00']);
    assert.equal((editor.settings['hpc.presets'] as { name: string }[])[0]!.name, 'a100');
    await editor.status(/ggpu101 · (2h|1h 59m)/).waitFor();
  });

  it("changes Remote-SSH's settings only when told to", async () => {
    const offer = editor.notification('remotePlatform for hlrn-a100');
    await offer.waitFor();
    assert.equal(editor.settings['remote.SSH.remotePlatform'], undefined);
    await editor.clickButton('Set', offer);
    await eventually('both are set', () => editor.settings['remote.SSH.connectTimeout'] === 60);
    assert.deepEqual(editor.settings['remote.SSH.remotePlatform'], { 'hlrn-a100': 'linux' });
    await editor.clearNotifications();
  });

  it("offers the preset's live job", async () => {
    const offer = editor.quickInput.getByText('Start Another Job');
    await clickOnRow(editor, /^a100\s*Running/, 'Attach to Compute Node', offer);
    await editor.screenshot('attach-live-job');
    assert.match(
      await editor.folderOpenedBy(() => editor.pick(`Attach to Job ${jobId}`)),
      /\+hlrn-a100\//,
    );
    assert.equal((await liveJobs()).length, 2);
    await editor.clearNotifications();
  });

  it('diagnoses from the status bar, and applies a fix', async () => {
    await editor.status('ggpu101').click();
    await editor.quickInput.getByText('Queue a Follow-on Job').waitFor();
    await editor.screenshot('attach-menu');
    await editor.pick('Diagnose Attach');
    await editor.quickInput.getByText('Diagnose Attach: nothing failed').waitFor();
    await editor.screenshot('attach-diagnosis');
    await editor.pick('Download it on this computer');
    await eventually(
      'it is set',
      () => editor.settings['remote.SSH.localServerDownload'] === 'always',
    );
    await editor.clearNotifications();
  });

  it("opens a job's notebook in the browser, attaches to that job, and detaches", async () => {
    await onLogin('mkdir site; echo my notebook >site/index.html');
    const script =
      'echo "http://localhost:18888/?token=a1"; exec busybox httpd -f -p 127.0.0.1:18888 -h site';
    const id = await sbatch('-J', 'jupyter', '-w', 'runner-01', '--wrap', script);
    await eventually('it has started', () => onLogin('cat "slurm-$1.out"', id));
    await editor.clickAction(editor.view('Jobs'), 'Refresh');
    const row = /jupyter\s*Running/;
    await chooseOnRow(
      editor,
      row,
      'Forward Port',
      editor.quickInput.getByText('Port 18888').first(),
    );
    const [tab] = await Promise.all([
      editor.page.context().waitForEvent('page'),
      editor.pick('Port 18888 on runner-01'),
    ]);
    await tab.getByText('my notebook').waitFor();
    await tab.close();
    // code-server sends the browser through a proxy of its own, and drops the query on the way.
    await editor.page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
    await editor.clickButton('Copy Address', editor.notification('localhost:18888 leads to'));
    const copied = await eventually('it is copied', () =>
      editor.page.evaluate('navigator.clipboard.readText()'),
    );
    assert.equal(copied, 'http://127.0.0.1:18888/?token=a1');

    const folder = await editor.folderOpenedBy(() =>
      editor.clickAction(editor.row(row), 'Attach to Compute Node'),
    );
    assert.equal(folder, `vscode-remote://ssh-remote+hlrn-runner-01${HOME}`);
    await editor.clearNotifications();
    await chooseOnRow(editor, row, 'Detach from Job', editor.dialog);
    await editor.clickButton('Detach');
    await editor.notification(`Job ${id} is still running`).waitFor();
    assert.equal(await jobField(id, 'State'), 'RUNNING');
  });

  it('uploads a right-clicked image, and attaches in it', async () => {
    await onLogin('scancel -n other; scancel -n jupyter');
    const image = Buffer.from(await onLogin('base64 "$1"', await busyboxImage()), 'base64');
    writeFileSync(path.join(editor.profile.workspace, 'tiny.sif'), image);
    await editor.showSidebar('Explorer');
    await editor.chooseFromContextMenu(editor.row('tiny.sif'), 'Attach in This Container');
    await editor.quickInput.getByPlaceholder('Which preset?').waitFor();
    await editor.screenshot('attach-container');
    await editor.pick('a100');
    await editor.dialog.getByText('You are attached to ggpu101 already').waitFor();
    await editor.screenshot('attach-second-job');
    assert.match(
      await editor.folderOpenedBy(() => editor.clickButton('Give It Its Own Server')),
      /\+hlrn-a100-tiny\//,
    );
    assert.deepEqual(editor.settings['remote.SSH.serverInstallPath'], {
      'hlrn-a100-tiny': `${HOME}/hpc-workbench/servers/hlrn-a100-tiny`,
    });
    assert.equal(await ssh('hlrn-a100-tiny', 'cat /etc/image-name'), 'busybox');
    await onLogin('scancel "$1"', await ssh('hlrn-a100-tiny', 'echo $SLURM_JOB_ID'));
  });

  it('warns in the attached window before the end, and queues a follow-on job', async () => {
    await onLogin('scontrol update "JobId=$1" TimeLimit=9', jobId);
    await onLogin(
      `printf '#!/bin/sh\\n#SBATCH --time=5\\necho "ran in $PWD"\\n' >"$1/there.sbatch"`,
      project,
    );
    await editor.openFolder(`stand-in://ssh-remote+hlrn-a100${project}`);
    const warning = editor.notification(new RegExp(`Job ${jobId} on hlrn ends in \\dm`));
    await warning.waitFor();
    await editor.status(/ggpu101 · \dm/).waitFor();
    await editor.screenshot('attach-ending');
    await editor.clickButton('Queue a Follow-on Job', warning);
    await editor.notification(`follows job ${jobId}`).waitFor();
    await editor.clearNotifications();
  });

  it("submits the attached window's files in place, and opens the log", async () => {
    await editor.clickAction(editor.page.locator('.sidebar .pane').first(), 'Refresh Explorer');
    await editor.chooseFromContextMenu(editor.row('there.sbatch'), 'Submit to Cluster');
    await editor.clickButton('Open Log', editor.notification('Submitted there.sbatch'));
    await editor.page
      .locator('.view-line', { hasText: new RegExp(`ran.in.${project}$`) })
      .waitFor();
  });

  it('offers a job to a window that has none, and finds it again after a reload', async () => {
    await emptyQueue();
    await editor.runCommand('HPC: Refresh');
    const offer = editor.notification('This window has no running job on hlrn');
    await offer.waitFor();
    await editor.screenshot('attach-no-job');
    assert.deepEqual(await liveJobs(), []);
    const blocker = await sbatch('--gres=gpu:a100:2', '-o', '/dev/null', '-t', '30');
    await editor.clickButton('Start a Job', offer);
    await editor.notification(/Job \d+: waiting for/).waitFor();
    await editor.screenshot('attach-waiting');
    await editor.reload();
    await onLogin('scancel "$1"', blocker);
    await untilState((await liveJobs())[0]!, 'RUNNING');
    await editor.runCommand('HPC: Refresh');
    await editor
      .notification(/Job \d+ on hlrn is ready on ggpu101/)
      .getByText('Reload Window')
      .waitFor();
    assert.deepEqual(await liveJobs(), [await ssh('hlrn-a100', 'echo $SLURM_JOB_ID')]);
  });

  it('removes all that it added', async () => {
    await editor.runCommand('HPC: Remove All That HPC Workbench Added');
    await editor.dialog.waitFor();
    await editor.screenshot('attach-remove-all');
    await editor.clickButton('Remove');
    await editor.dialog.getByText('These hold your own work').waitFor();
    await editor.screenshot('attach-remove-work');
    await editor.clickButton('Delete My Work Too');
    await editor.notification('You can now uninstall it').waitFor();
    assert.equal(readFileSync(userConfig, 'utf8'), originalConfig.replace(/^Include.*\n/, ''));
    assert.equal(existsSync(path.join(homedir(), '.ssh/hpc-workbench')), false);
    assert.deepEqual(
      Object.keys(editor.settings).filter((key) => /^(hpc|remote)\./.test(key)),
      [],
    );
    assert.deepEqual([await liveJobs(), await onLogin('ls -d hpc-workbench || true')], [[], '']);
  });
});
