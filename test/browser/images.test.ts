import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import * as path from 'node:path';
import { makeScratch, publishPackages, SCRATCH } from '../support/builds';
import { saveDockerImage, serveRegistry, standInForDocker } from '../support/docker';
import { busyboxImage } from '../support/images';
import { asRoot, emptyQueue, exec, onLogin, wrapProgram } from '../support/lab';
import { LUSTRE_HEADER } from '../support/quotas';
import { onFile } from '../support/steps';
import { walk } from '../support/walk';
import { EditorWindow } from '../support/window';

describe('quotas and images, click by click', function () {
  let editor: EditorWindow;
  walk(this, 'images', () => editor);
  let folder: string;
  let restorePath: () => void;

  const write = (name: string, text: string): void =>
    writeFileSync(path.join(editor.profile.workspace, name), text);
  const inEditor = (text: RegExp) => editor.line(text).waitFor();
  const press = (notification: string | RegExp, button: string) =>
    editor.notification(notification).getByRole('button', { name: button }).click();
  /** Its log takes the focus, which would close the next menu. */
  const start = async (summary: string, name: string): Promise<void> => {
    await editor.pick(new RegExp(`^Start.*${summary}`));
    await editor.page.locator('.tab.active', { hasText: `build-${name}` }).waitFor();
  };

  before(async () => {
    folder = mkdtempSync(path.join(tmpdir(), 'hpc-images-'));
    restorePath = standInForDocker(folder, await saveDockerImage(`${folder}/image`));
    await makeScratch();
    await publishPackages();
    await wrapProgram(
      'lfs',
      `[[ $2 == -u ]] || exit
       case $4 in
         /home/researcher) printf '${LUSTRE_HEADER} /home 49283072 52428800 0 - 512000* 500000 600000 6d2h\n' ;;
         ${SCRATCH}*) printf '${LUSTRE_HEADER} /scratch 3221225472 10737418240 0 - 8100 1000000 0 -\n' ;;
         *) echo 'Your project has plenty of room.' ;;
       esac`,
    );
    await onLogin(`echo 'export SCRATCH=${SCRATCH} WORK=/var/tmp' >>.bash_profile`);
    editor = await EditorWindow.open(
      {
        'hpc.clusters': [{ name: 'hlrn' }],
        'hpc.ssh.manageConfig': 'always',
        'hpc.presets': [{ name: 'small', cluster: 'hlrn' }],
        'terminal.integrated.gpuAcceleration': 'off',
        'workbench.colorTheme': 'Default Light Modern',
      },
      { hasRemoteSsh: true },
    );
    const header = `Bootstrap: localimage\nFrom: ${await busyboxImage()}\n`;
    write('notes.txt', 'from the laptop\n');
    write('tools.def', `${header}%files\n  notes.txt /opt/\n%post\n  cat /opt/notes.txt\n`);
    write('broken.def', `${header}%post\n  echo fine\n  make install\n`);
    write('Dockerfile', 'FROM scratch\n');
    write('torch.edf.toml', 'image = "nvcr.io#nvidia/pytorch:25.01-py3"\n');
    write(
      'environment.yml',
      `name: greeter\nchannels: [file://${SCRATCH}/channel, nodefaults]\ndependencies: [greeting]\n`,
    );
    await editor.widenSidebar(480);
  });
  after(async () => {
    restorePath();
    await asRoot('login', `rm -r ${SCRATCH}`);
    rmSync(folder, { recursive: true });
  });

  it('1. shows quotas, and warns of a full one', async () => {
    await editor.showSidebar('HPC');
    await editor
      .notification(/Home on hlrn is full: 512,000 of 500,000 files.*6d 2h left/)
      .waitFor();
    await editor.toggleView('Clusters');
    await editor.toggleView('Jobs');
    await editor.row(/Scratch\s*3 TiB of 10 TiB used \(30%\)/).waitFor();
    await editor.row("Show the quota command's output").click();
    await inEditor(/Your.project.has.plenty.of.room/);
  });

  it("2. asks before a build that won't fit, and points to a failure", async () => {
    await onFile(editor, 'broken.def', 'Build Image');
    await editor.pick('Save As');
    await editor.answer('Its path on the cluster', '~/broken.sif');
    await editor.quickInput.getByText('Counts against your home quota').waitFor();
    await editor.screenshot('images-review');
    await editor.pick(/^Start/);
    await editor.dialog.getByText('has no room for more').waitFor();
    await editor.clickButton('Go On Anyway');
    await editor.notification(/failed at line 5, in %post/).waitFor();
    await editor.screenshot('images-failure');
    await press(/failed at line 5/, 'Go to Line');
    await editor.page.locator('.statusbar').getByText('Ln 5,').waitFor();
  });

  it('3. builds a definition, with its log', async () => {
    await onFile(editor, 'tools.def', 'Build Image');
    await editor.pick('Save As');
    await editor.answer('Its path on the cluster', `${SCRATCH}/tools.sif`);
    await editor.pick(/^Start.*Sends 2 files/);
    await editor.notification('tools.sif is ready').waitFor();
    await inEditor(/scratch\/tools\.sif.(on|is.ready)/);
  });

  it('4. converts, pulls, creates and installs', async () => {
    const registry = await serveRegistry(`${folder}/image`);
    try {
      await onFile(editor, 'Dockerfile', 'Build Image');
      await start('This computer builds', 'my-project');
      await editor.runCommand('HPC: Pull Image');
      await editor.answer("The image's name", `${registry.host}/base:1.0`);
      await start('A job downloads', 'base');
      await onFile(editor, 'environment.yml', 'Create Environment');
      await editor.pick('Save As');
      await editor.answer('Its path on the cluster', `${SCRATCH}/greeter`);
      await start('conda environment', 'greeter');
      await onFile(editor, 'torch.edf.toml', 'Install EDF');
      await editor.showSidebar('HPC');
      await editor.toggleView('Storage');
      await editor.toggleView('Images');
      const rows = [/my-project\.sif/, /base-1\.0\.sif/, /greeter\s*conda/, /torch\s*EDF/];
      for (const row of rows) await editor.row(row).waitFor();
      assert.match(readFileSync(`${folder}/calls`, 'utf8'), /--tag=hpc-workbench\/my-project /);
    } finally {
      registry.stop();
    }
  });

  it('5. gives an image a job script, a shell and a window', async () => {
    await editor.clearNotifications();
    await editor.clickAction(editor.row('tools.sif'), 'New Job Script');
    await inEditor(/\/home\/scratch\/tools\.sif.python/);
    await editor.clickAction(editor.row('tools.sif'), 'Open Shell');
    await editor.pick(/^small/);
    const terminal = editor.page.locator('.terminal-wrapper.active .xterm-rows');
    await terminal
      .getByText(/Apptainer>|\$/)
      .first()
      .waitFor();
    await editor.page.keyboard.type('cat /opt/notes.txt\n');
    await terminal.getByText('from the laptop').waitFor();
    await editor.clickAction(editor.row('tools.sif'), 'Attach');
    const opened = await editor.folderOpenedBy(() => editor.pick(/^small/));
    const alias = /ssh-remote\+([^/]+)/.exec(opened)![1]!;
    assert.equal(await exec(['ssh', alias, 'cat /opt/notes.txt']), 'from the laptop');
  });

  it('6. gives a conda environment a window too', async () => {
    await emptyQueue();
    await editor.clearNotifications();
    await editor.clickAction(editor.row(/greeter\s*conda/), 'Attach');
    const opened = await editor.folderOpenedBy(() => editor.pick(/^small/));
    assert.match(opened, /ssh-remote\+hlrn-small-greeter\//);
    const prefix = await exec(['ssh', 'hlrn-small-greeter', 'echo $CONDA_PREFIX']);
    assert.equal(prefix, `${SCRATCH}/greeter`);
  });

  it('7. tells of a build that was under way when the window reloaded', async () => {
    const setPartition = (state: string) =>
      asRoot('login', 'scontrol update PartitionName=cpu State="$1"', state);
    await emptyQueue();
    await setPartition('DOWN');
    await onFile(editor, 'tools.def', 'Build Image');
    await editor.pick('Save As');
    await editor.answer('Its path on the cluster', `${SCRATCH}/late.sif`);
    await start('Sends 2 files', 'late');
    await editor.reload();
    await setPartition('UP');
    await editor.notification('late.sif is ready').waitFor({ timeout: 120_000 });
  });
});
