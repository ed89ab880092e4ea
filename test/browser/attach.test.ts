import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import * as path from 'node:path';
import { ssh } from '../support/attaching';
import { eventually } from '../support/eventually';
import { busyboxImage } from '../support/images';
import { asRoot, emptyQueue, jobsNamed, liveJobs, onLogin, untilState } from '../support/lab';
import { onFile, windowOpenedBy } from '../support/steps';
import { FOLLOW_SYSTEM, inEachTheme } from '../support/themes';
import { walk } from '../support/walk';
import { EditorWindow } from '../support/window';

describe('attaching and building, click by click', function () {
  let editor: EditorWindow;
  walk(this, 'attach', () => editor);
  let jobId: string;
  let project: string;
  const userConfig = path.join(homedir(), '.ssh/config');
  const originalConfig = readFileSync(userConfig, 'utf8');
  const setPartition = (state: string) =>
    asRoot('login', 'scontrol update PartitionName=cpu State="$1"', state);

  before(async () => {
    const settings = {
      ...FOLLOW_SYSTEM,
      'hpc.clusters': [{ name: 'hlrn' }],
      'hpc.presets': [{ name: 'small', cluster: 'hlrn', sbatchArgs: ['--nodelist=ggpu101'] }],
      'remote.SSH.connectTimeout': undefined,
      'remote.SSH.remotePlatform': { desk: 'windows' },
      'terminal.integrated.gpuAcceleration': 'off',
    };
    editor = await EditorWindow.open(settings, { hasRemoteSsh: true });
    const header = `Bootstrap: localimage\nFrom: ${await busyboxImage()}\n`;
    const write = (name: string, text: string) =>
      writeFileSync(path.join(editor.profile.workspace, name), text);
    write('tiny.sif', 'mine');
    write('notes.txt', 'from the laptop\n');
    write('tools.def', `${header}%files\n  notes.txt /opt/\n`);
    write('broken.def', `${header}%files\n  notes.txt /opt/\n  absent.txt /opt/\n`);
    await editor.widenSidebar(480);
  });
  after(() => setPartition('UP'));

  it("opens the project on a preset's alias, and reaches the job from the status bar and its row", async () => {
    await editor.showSidebar('HPC');
    await editor.clickAction(editor.view('Jobs'), 'Attach to Compute Node');
    await editor.clickButton('Add Line');
    await editor.dialog.getByText('treat hlrn-small as Linux').waitFor();
    await inEachTheme(editor, 'attach-timeout');
    const { alias, folder } = await windowOpenedBy(editor, () => editor.clickButton('Set'));
    assert.equal(editor.settings['remote.SSH.connectTimeout'], 60);
    project = folder;
    assert.match(
      alias + folder,
      /^hlrn-small\/home\/researcher\/hpc-workbench\/projects\/my-project-\w+$/,
    );
    jobId = await ssh(alias, `test -f ${project}/train.sbatch && echo $SLURM_JOB_ID`);
    await editor.row(/^small\s*Running/).waitFor();
    assert.deepEqual(editor.settings['remote.SSH.remotePlatform'], {
      desk: 'windows',
      'hlrn-small': 'linux',
    });

    await ssh(
      alias,
      'mkdir site; echo my notebook >site/index.html; busybox httpd -p 127.0.0.1:18888 -h site',
    );
    const status = editor.status(/ggpu101 · (1h|5\dm)/);
    await status.click();
    await editor.pick('Forward Port');
    const [tab] = await Promise.all([
      editor.page.context().waitForEvent('page'),
      editor.answer('The port on ggpu101', '18888'),
    ]);
    await tab.getByText('my notebook').waitFor();
    await tab.close();
    await status.click();
    await editor.pick('Diagnose Attach');
    await editor.pick('Download it on this computer');
    await eventually('it is set', () => editor.settings['remote.SSH.localServerDownload']);

    await editor.openContextMenu(editor.row(/^\d+ small\s*Running/));
    await editor.openSubmenu();
    for (const name of ['Forward Port', 'Toggle Agent Forwarding', 'Detach from Job'])
      await editor.page.getByRole('menuitem', { name }).waitFor();
    await editor.closeMenu();

    await onLogin('echo theirs >"$1/tiny.sif"', project);
    await onFile(editor, 'tiny.sif', 'Attach in This Container');
    await editor.dialog.getByText('has another version of tiny.sif').waitFor();
    await editor.clickButton('Cancel');
    await editor.clearNotifications();
  });

  it("points to a definition's fault, and tells of a build that outlasts its window #full", async () => {
    await onFile(editor, 'broken.def', 'Build Image');
    await editor.clickButton('Go to Line', editor.notification('absent.txt'));
    await editor.status('Ln 5,').waitFor();

    await setPartition('DOWN');
    await onFile(editor, 'tools.def', 'Build Image');
    await editor.pick(/^Start/);
    await editor.page.locator('.tab.active', { hasText: 'build-tools' }).waitFor();
    await editor.reload();
    await setPartition('UP');
    await untilState((await jobsNamed('build-tools'))[0]!, 'COMPLETED');
    await editor.runCommand('HPC: Refresh');
    await editor.clickButton('New Job Script', editor.notification('tools.sif is ready'));
    await editor.line(/images\/tools\.sif.python/).waitFor();

    await editor.runCommand('HPC: Focus on Images View');
    await editor.clickAction(editor.row('tools.sif'), 'Attach');
    await editor.quickInput.getByPlaceholder('Which preset?').waitFor();
    await editor.page.keyboard.press('Escape');
    await editor.clickAction(editor.row('tools.sif'), 'Open Shell');
    await editor.pick(/^small/);
    const terminal = editor.page.locator('.terminal-wrapper.active .xterm-rows');
    await terminal
      .getByText(/Apptainer>|\$/)
      .first()
      .waitFor();
    await editor.page.keyboard.type('cat /opt/notes.txt\n');
    await terminal.getByText('from the laptop').waitFor();
    await editor.page.keyboard.type('exit\n');
  });

  it('in the attached window, warns of the end, submits in place, gets a new job, and removes all #full', async () => {
    await onLogin('scontrol update "JobId=$1" TimeLimit=9', jobId);
    await onLogin(
      `printf '#!/bin/sh\\n#SBATCH --time=5\\necho "ran in $PWD"\\nuntil [ -e off ]; do sleep 0.1; done\\n' >"$1/there.sbatch"
       echo submitted >"$1/there.py"`,
      project,
    );
    // The next window starts from this one's reading of the queue.
    await editor.runCommand('HPC: Refresh');
    await editor.status(/ggpu101 · \dm/).waitFor();
    await editor.openFolder(`stand-in://ssh-remote+hlrn-small${project}`);
    await editor.status(/ggpu101 · \dm/).waitFor();
    const warning = editor.notification(new RegExp(`Job ${jobId} on hlrn ends in \\dm`));
    await editor.clickButton('Queue a Follow-on Job', warning);
    await editor.notification(`follows job ${jobId}`).waitFor();

    await editor.clickAction(editor.page.locator('.sidebar .pane').first(), 'Refresh Explorer');
    await editor.chooseFromContextMenu(editor.row('there.sbatch'), 'Submit to Cluster');
    await editor.clickButton('Open Log', editor.notification('Submitted there.sbatch'));
    await editor.line(new RegExp(`ran.in.${project}$`)).waitFor();
    await editor.runCommand('HPC: Refresh');
    await editor.status(/2 running/).waitFor();
    await editor.clearNotifications();

    const untilSaved = (text: string) =>
      eventually(
        `there.py has ${text}`,
        async () => (await onLogin('cat "$1/there.py"', project)) === text,
      );
    await editor.row('there.py').dblclick();
    for (const [answer, left] of [
      ['Cancel', 'submitted'],
      ['Change Anyway', '#submitted'],
    ] as const) {
      await editor.line(/^submitted$/).click();
      await editor.page.keyboard.press('Home');
      await editor.page.keyboard.type('#');
      await editor.dialog.getByText(/This would change the code of job \d+/).waitFor();
      // In a browser, the editor saves by itself.
      await editor.page.locator('.tab.dirty').waitFor({ state: 'detached' });
      assert.equal(await onLogin('cat "$1/there.py"', project), 'submitted');
      await editor.clickButton(answer);
      await untilSaved(left);
      await editor.page.locator('.tab.dirty').waitFor({ state: 'detached' });
    }
    // Slurm tells a job's end to the second.
    await onLogin('sleep 1.1; touch "$1/off"', project);
    await eventually('it has ended', async () => (await liveJobs()).length === 2);
    await editor.runCommand('HPC: Refresh');
    await editor.notification(/completed.*Its code was edited while it ran: there\.py/).waitFor();
    await editor.clearNotifications();

    await emptyQueue();
    await editor.runCommand('HPC: Refresh');
    const offer = editor.notification('This window has no running job on hlrn');
    await offer.waitFor();
    assert.deepEqual(await liveJobs(), []);
    await setPartition('DOWN');
    await editor.clickButton('Start a Job', offer);
    await editor.notification(/Job \d+: /).waitFor();
    await editor.reload();
    await setPartition('UP');
    await untilState((await liveJobs())[0]!, 'RUNNING');
    await editor.runCommand('HPC: Refresh');
    const arrival = editor.notification(/Job \d+ on hlrn is ready on ggpu101/);
    await arrival.getByText('Reload Window').waitFor();
    assert.deepEqual(await liveJobs(), [await ssh('hlrn-small', 'echo $SLURM_JOB_ID')]);

    await editor.runCommand('HPC: Remove All That HPC Workbench Added');
    await editor.clickButton('Remove');
    await editor.dialog.getByText('These hold your own work').waitFor();
    await editor.clickButton('Delete My Work Too');
    await editor.notification('You can now uninstall it').waitFor();
    assert.equal(readFileSync(userConfig, 'utf8'), originalConfig.replace(/^Include.*\n/, ''));
    assert.equal(existsSync(path.join(homedir(), '.ssh/hpc-workbench')), false);
    assert.deepEqual(
      Object.entries(editor.settings).filter(([key]) => /^(hpc|remote)\./.test(key)),
      [['remote.SSH.remotePlatform', { desk: 'windows' }]],
    );
    assert.deepEqual([await liveJobs(), await onLogin('ls -d hpc-workbench || true')], [[], '']);
  });
});
