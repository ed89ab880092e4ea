import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { homedir } from 'node:os';
import * as path from 'node:path';
import { ssh } from '../../support/attaching';
import { SCRATCH as PACKAGES } from '../../support/builds';
import { eventually } from '../../support/eventually';
import { addCluster, openFirstEditor, trustHost } from '../../support/guides';
import { chooseOnRow, clickOnRow, onFile, windowOpenedBy } from '../../support/steps';
import { pastedInto, standInForPage } from '../../support/sitePages';
import { submitTemplateWith } from '../../support/templates';
import { busyboxImage } from '../../support/images';
import { exec, jobField, jobsNamed, liveJobs, onLogin } from '../../support/lab';
import { SCRATCH, shapeLikeGrete } from '../../support/sites/grete';
import { walk } from '../../support/walk';
import type { EditorWindow } from '../../support/window';

const ENVIRONMENT = `${SCRATCH}/hpc-workbench/environments/greeter`;

/** The second block reaches any node by its name, and joins a container that a job started there. */
const GUIDES_CONFIG = `Host hlrn
  HostName glogin9.hlrn.de
  User researcher

Host hlrn-*
  User researcher
  Port 22
  RequestTTY force
  ProxyCommand ssh hlrn busybox nc $(echo %h | sed s/^hlrn-//) %p
  RemoteCommand . /etc/profile; module load apptainer; apptainer shell instance://mine
`;

const GUIDES_JOB = `#!/bin/bash
#SBATCH --job-name=sleeper
#SBATCH --partition=grete:shared
#SBATCH --gpus=1

module load apptainer
apptainer instance start --nv ${SCRATCH}/hpc-workbench/images/tools.sif mine
sleep infinity
`;

describe('the guide to NHR/HLRN', function () {
  let editor: EditorWindow;
  walk(this, 'hlrn', () => editor);
  const sshFolder = path.join(homedir(), '.ssh');
  const write = (name: string, text: string) =>
    fs.writeFileSync(path.join(editor.profile.workspace, name), text);

  async function askForAnA100(): Promise<void> {
    for (const choice of ['Customise', /^grete:shared/, '1 × A100', /^2 CPUs/, /^4 GiB/, /^1h/])
      await editor.pick(choice);
  }

  /** What a command sees through the node's alias. */
  async function assertOnNode(command: string, expected: string): Promise<void> {
    const [jobId] = await liveJobs();
    assert.equal(await jobField(jobId!, 'Partition'), 'grete:shared');
    const seen = await ssh(
      'hlrn-ggpu111',
      `echo $(hostname) $SLURM_JOB_ID $CUDA_VISIBLE_DEVICES; ${command}`,
    );
    assert.equal(seen, `ggpu111 ${jobId} 0\n${expected}`);
  }
  const assertInImage = () => assertOnNode('cat /etc/image-name /made-by', 'busybox\ntools.def');
  const assertInConda = () =>
    assertOnNode(
      'srun sh -c \'echo "$CONDA_PREFIX"\'; cat "$CONDA_PREFIX/share/greeting"',
      `${ENVIRONMENT}\nTEXT = "hello"`,
    );

  async function cancel(): Promise<void> {
    await editor.clearNotifications();
    await editor.runCommand('HPC: Cancel Jobs');
    await editor.quickInput.getByPlaceholder('Which jobs?').waitFor();
    await editor.quickInput.getByRole('checkbox', { name: 'Toggle all checkboxes' }).click();
    await editor.clickButton('OK', editor.quickInput);
    await editor.dialog.getByRole('button', { name: /^Cancel \w/ }).click();
    const ours = path.join(sshFolder, 'hpc-workbench/config');
    await eventually(
      'the alias has gone',
      () => !fs.readFileSync(ours, 'utf8').includes('ggpu111'),
    );
    await eventually('the node is free', async () => !(await onLogin('squeue -h')));
  }

  async function attachWith(preset: RegExp): Promise<void> {
    const running = editor.row(/^\d+ (image|conda)\s*Running/);
    await running.waitFor({ state: 'hidden' });
    await windowOpenedBy(editor, () =>
      clickOnRow(editor, preset, 'Attach to Compute Node', running),
    );
  }

  before(async () => {
    for (const name of ['id_ed25519', 'id_ed25519.pub']) fs.rmSync(path.join(sshFolder, name));
    // The guide's RemoteCommand needs it.
    const settings = { 'remote.SSH.enableRemoteCommand': true };
    [editor] = await Promise.all([
      openFirstEditor(settings, { hasRemoteSsh: true }),
      shapeLikeGrete(),
    ]);
    await standInForPage(editor, 'https://id.academiccloud.de');
    write(
      'tools.def',
      `Bootstrap: localimage\nFrom: ${await busyboxImage()}\n%post\n  echo tools.def >/made-by\n`,
    );
    write(
      'environment.yml',
      `name: greeter\nchannels: [file://${PACKAGES}/channel, nodefaults]\ndependencies: [greeting]\n`,
    );
    write('sleeper.sbatch', GUIDES_JOB);
  });

  it('1. makes a key, is refused until the portal has it, and logs in', async () => {
    await addCluster(editor, { site: /^GWDG/, cluster: /^hlrn/, user: 'researcher' });
    await editor.clickButton('Create Key');
    await editor.answer('A passphrase', '');
    await editor.notification('Your public key is on the clipboard').waitFor();
    await editor.clearNotifications();
    await editor.row(/^(Rec|C)onnect/).click();
    await trustHost(editor, 'glogin-gpu.hpc.gwdg.de');
    await editor.notification('refused the login').waitFor();
    assert.doesNotMatch(await editor.notification('refused the login').innerText(), /known hosts/);
    await editor.screenshot('hlrn-refused');
    await editor.clickButton('Register Your Key', editor.notification('refused the login'));
    const { address, text } = await pastedInto(editor, () =>
      editor.clickButton('Open Its Page', editor.notification('on the clipboard')),
    );
    assert.equal(address, 'https://id.academiccloud.de/');
    await onLogin('echo "$1" >.ssh/authorized_keys', text);

    await editor.row(/^Reconnect/).click();
    await editor.notification(/Connected to hlrn.*--export=ALL/).waitFor();
    await editor.row(/grete:shared\s*16\/16 CPUs, 2\/2 GPUs free/).waitFor();
    await editor.row(/^Home\s*usage unknown/).click();
    await editor.line(/HOME:.12.of.60/).waitFor();
  });

  it("2. builds an image with the site's module, and an environment with the user's mamba", async () => {
    await editor.clearNotifications();
    await onFile(editor, 'tools.def', 'Build Image');
    await editor.pick(/^Start/);
    await editor.notification('tools.sif is ready').waitFor();
    await onFile(editor, 'environment.yml', 'Create Environment');
    await editor.pick(/^Start/);
    await editor.notification('greeter is ready').waitFor();
    assert.equal(
      await onLogin(`cd ${SCRATCH}/hpc-workbench; echo images/* environments/*`),
      'images/tools.sif environments/greeter',
    );
  });

  it('3. attaches as hlrn-ggpu111, into Apptainer', async () => {
    await editor.clearNotifications();
    await editor.showSidebar('HPC');
    await editor.clickAction(editor.view('Jobs'), 'Attach to Compute Node');
    await askForAnA100();
    await editor.quickInput.getByText('tools.sif').first().waitFor();
    await editor.screenshot('hlrn-environments');
    await editor.pick(/^tools\.sif/);
    await editor.answer('More folders to bind', SCRATCH);
    const { alias, folder } = await windowOpenedBy(editor, () =>
      editor.answer('A name for these answers', 'image'),
    );
    await assertInImage();
    assert.equal(await ssh(alias, `ls -d ${folder}/tools.def ${SCRATCH}/mambaforge | wc -l`), '2');
  });

  it('4. attaches as hlrn-ggpu111, into conda', async () => {
    await cancel();
    await editor.runCommand('HPC: New Preset');
    await askForAnA100();
    await editor.pick(/^greeter/);
    await editor.answer('A name for these answers', 'conda');
    await attachWith(/^conda/);
    await assertInConda();
  });

  it("5. knows the site by the guide's own SSH config, and leaves that as it is", async () => {
    await cancel();
    await editor.runCommand('HPC: Remove Cluster');
    await editor.clickButton('Remove');
    await editor.view('Clusters').getByRole('button', { name: 'Add Cluster' }).last().waitFor();
    fs.appendFileSync(path.join(sshFolder, 'config'), GUIDES_CONFIG);
    await editor.runCommand('HPC: Add Cluster');
    await editor.pick(/^hlrn$/);
    await editor.answer('A short name');
    await trustHost(editor, 'glogin9.hlrn.de');
    await editor.notification(/Connected to hlrn.*--export=ALL/).waitFor();
    assert.deepEqual(editor.settings['hpc.clusters'], [
      { name: 'hlrn', host: 'hlrn', site: 'gwdg' },
    ]);
  });

  it("6. attaches into both again, past the guide's `Host hlrn-*` block", async () => {
    for (const [preset, check] of [
      [/^image/, assertInImage],
      [/^conda/, assertInConda],
    ] as const) {
      await attachWith(preset);
      await check();
      await cancel();
    }
  });

  it("7. submits the guide's kind of job, and attaches inside the container that it starts", async () => {
    await onFile(editor, 'sleeper.sbatch', 'Submit to Cluster');
    await editor.clickButton('Open Log', editor.notification('Submitted sleeper.sbatch'));
    await editor.line(/instance.started.successfully/).waitFor();
    const byTheirBlock = () =>
      exec(
        ['ssh', '-o', 'StrictHostKeyChecking=accept-new', 'hlrn-ggpu111'],
        'cat /made-by; exit\n',
      );
    assert.match(await byTheirBlock(), /tools\.def/);

    await editor.showSidebar('HPC');
    await clickOnRow(
      editor,
      /sleeper\s*Running/,
      'Attach to Compute Node',
      editor.quickInput.getByText('No Container'),
    );
    await editor.screenshot('hlrn-instances');
    const { alias } = await windowOpenedBy(editor, () => editor.pick(/^mine/));
    assert.equal(alias, 'hlrn-ggpu111');
    // A platform for that name would turn their RemoteCommand off for good.
    assert.equal(await editor.notification('as Linux').count(), 0);
    await assertInImage();

    await editor.clearNotifications();
    await chooseOnRow(editor, /sleeper\s*Running/, 'Detach from Job', editor.dialog);
    await editor.clickButton('Detach');
    await editor.notification('is still running').waitFor();
    assert.match(await byTheirBlock(), /tools\.def/);
    assert.deepEqual(await liveJobs(), await jobsNamed('sleeper'));
    assert.equal(
      fs.readFileSync(path.join(sshFolder, 'config'), 'utf8').replace(/^Include.*\n/, ''),
      GUIDES_CONFIG,
    );
  });

  it('8. gets a job script that finds the environment with no PATH', async () => {
    await editor.clearNotifications();
    await editor.toggleView('Storage');
    await editor.toggleView('Images');
    await clickOnRow(
      editor,
      /^greeter\s*conda/,
      'New Job Script',
      editor.line(/mambaforge.bin.mamba.run/),
    );
    await submitTemplateWith(editor, 'greet.sbatch', 'printenv CONDA_PREFIX');
    await editor.line(new RegExp(`^${ENVIRONMENT}$`)).waitFor();
  });
});
