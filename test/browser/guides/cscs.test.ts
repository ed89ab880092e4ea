import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { homedir } from 'node:os';
import * as path from 'node:path';
import { ssh } from '../../support/attaching';
import { signCommand } from '../../support/credentials';
import { addCluster, openFirstEditor, trustHost } from '../../support/guides';
import { clickLens, clickOnRow, saveAs, windowOpenedBy } from '../../support/steps';
import { pastedInto, standInForPage } from '../../support/sitePages';
import { submitTemplateWith } from '../../support/templates';
import { asUser, exec, jobField, jobsNamed, killSessions, sshdLogCount } from '../../support/lab';
import { IMAGE, SCRATCH, shapeLikeClariden, USER } from '../../support/sites/clariden';
import { walk } from '../../support/walk';
import type { EditorWindow } from '../../support/window';

const FIRST_JOB = `#!/bin/bash
#SBATCH --job-name=first
#SBATCH --partition=debug
#SBATCH --time=00:10:00
#SBATCH --cpus-per-task=288
#SBATCH --mem=460000
#SBATCH --output=/iopsstor/scratch/cscs/%u/first.out

srun --environment=my_env sh -c 'echo "$SLURM_JOB_ACCOUNT: $(cat /etc/image-name) in $PWD"'
`;

describe('the guide to CSCS Clariden', function () {
  let editor: EditorWindow;
  walk(this, 'cscs', () => editor);
  const key = path.join(homedir(), '.ssh/cscs-key');
  const programs = path.join(homedir(), 'bin');
  const onClariden = (script: string) => asUser(USER, script);
  const inWorkspace = (name: string) => path.join(editor.profile.workspace, name);

  before(async () => {
    fs.mkdirSync(programs);
    // The editor takes its PATH from a login shell.
    fs.writeFileSync(path.join(homedir(), '.bash_profile'), `PATH='${programs}':$PATH\n`);
    const settings = { 'terminal.integrated.gpuAcceleration': 'off' };
    [editor] = await Promise.all([
      openFirstEditor(settings, { hasRemoteSsh: true }),
      shapeLikeClariden(),
    ]);
    await standInForPage(editor, 'https://user-account.cscs.ch');
    fs.writeFileSync(inWorkspace('first.sbatch'), FIRST_JOB);
    fs.writeFileSync(
      inWorkspace('count.sh'),
      '#!/bin/sh\necho "$(cat /etc/image-name) sees $(ls first.*)"\n',
    );
  });

  it('1. makes a key, has it signed on the web, and logs in through Ela', async () => {
    await addCluster(editor, { site: /^CSCS/, user: USER });
    await editor.clickButton('Create Key');
    await editor.answer('A passphrase', '');
    await editor.clickButton('Run It', editor.notification('The site has to sign it'));
    await editor.dialog.getByText('cscs-key was not found').waitFor();
    await editor.screenshot('cscs-no-program');
    const { address, text } = await pastedInto(editor, () =>
      editor.clickButton('Copy Key and Open Page'),
    );
    assert.equal(address, 'https://user-account.cscs.ch/');
    const pasted = path.join(editor.profile.folder, 'pasted');
    fs.writeFileSync(`${pasted}.pub`, text);
    await exec(signCommand(pasted, '-1m:+1d'));
    fs.copyFileSync(`${pasted}-cert.pub`, `${key}-cert.pub`);

    await trustHost(editor, 'ela.cscs.ch');
    await trustHost(editor, 'clariden.alps.cscs.ch');
    await editor
      .notification(/Connected to clariden.*infra01, infra01-0.*Heavy processes/)
      .waitFor();
    await editor.row(/Certificate\s*23h 5\dm left/).waitFor();
    assert.match(
      await ssh('clariden', 'echo $HOME $SSH_CLIENT'),
      /^\/users\/cert-user 10\.77\.0\.3 /,
    );
  });

  it("2. renews it the next day, though the site's old script left no public key", async () => {
    const calls = path.join(programs, 'calls');
    const sign = signCommand(key, '-1m:+1d').map((word) => `'${word}'`);
    const program = `#!/bin/sh\necho "$@" >>'${calls}'\n${sign.join(' ')}\n`;
    fs.writeFileSync(path.join(programs, 'cscs-key'), program, { mode: 0o755 });
    await exec(signCommand(key, '-1d:-1m'));
    fs.rmSync(`${key}.pub`);
    await editor.clearNotifications();
    await killSessions(USER, 'gateway');

    await editor.row(/Certificate\s*expired/).waitFor();
    await editor.screenshot('cscs-expired');
    await editor.row(/^Renew Certificate/).click();
    await editor.row(/clariden\s*connected as cert-user/).waitFor();
    await editor.row(/Certificate\s*23h 5\dm left/).waitFor();
    // CSCS signs five keys a day, and counts failed logins.
    assert.equal(fs.readFileSync(calls, 'utf8'), 'sign\n');
    assert.equal(await sshdLogCount('expired', 'gateway'), 0);
  });

  it('3. writes an EDF from a template, and installs it', async () => {
    await editor.runCommand('View: Toggle Panel Visibility');
    await editor.runCommand('HPC: New EDF');
    await editor.pick('EDF with the NCCL hook');
    await editor.line('[annotations]').waitFor();
    await editor.page.keyboard.insertText(IMAGE);
    await saveAs(editor, 'my_env.toml');
    await clickLens(editor, 'Install');
    await editor.notification('Use it with srun --environment=my_env').waitFor();
    const installed = await onClariden('cat .edf/my_env.toml');
    assert.equal(`${installed}\n`, fs.readFileSync(inWorkspace('my_env.toml'), 'utf8'));
    assert.ok(installed.startsWith(`image = "${IMAGE}"`), installed);
  });

  it('4. is asked for the account that a job lacks, and reads its log on scratch', async () => {
    await editor.clearNotifications();
    await editor.showSidebar('Explorer');
    await editor.row('first.sbatch').click();
    await clickLens(editor, 'Submit');
    await editor.pick('infra01-0');
    await editor.clickButton('Open Log', editor.notification('Submitted first.sbatch'));
    await editor.line(new RegExp(`^infra01-0:.busybox.in.${SCRATCH}`)).waitFor();
    assert.match(await onClariden(`cat ${SCRATCH}/first.out`), /^infra01-0: busybox/);
    assert.equal((await jobsNamed('first')).length, 1);
    await editor.screenshot('cscs-log');

    await editor.row('first.sbatch').click();
    await editor.page.locator('.squiggly-warning').first().waitFor();
    await editor.line('--job-name').click();
    await editor.page.keyboard.press('Control+.');
    await editor.page.locator('.action-widget').getByText('--account=infra01').waitFor();
    await editor.page.keyboard.press('Enter');
    await editor.page.locator('.squiggly-warning').waitFor({ state: 'detached' });
    await editor.line('--account=infra01').waitFor();
    await editor.runCommand('File: Revert File');
  });

  it('5. shows the quotas that only Ela knows, and the purge rules', async () => {
    await editor.runCommand('HPC: Show Storage');
    await editor.toggleView('Clusters');
    await editor.toggleView('Jobs');
    await editor.row(/Home\s*10% of 50 GiB/).waitFor();
    await editor.row(/Large scratch\s*120% of 1M files/).waitFor();
    await editor
      .view('Storage')
      .getByRole('treeitem', { name: /14 days/ })
      .first()
      .waitFor();
  });

  it('6. attaches to a node, inside the EDF', async () => {
    await editor.clearNotifications();
    await editor.toggleView('Storage');
    await editor.toggleView('Images');
    await clickOnRow(
      editor,
      /my_env\s*EDF/,
      'Attach',
      editor.dialog.getByText('gives no support for Remote-SSH'),
    );
    await editor.clickButton('Continue');
    for (const choice of [
      'infra01-0',
      'Customise',
      /^debug/,
      '2 × GPU',
      '288 CPUs',
      '449 GiB',
      /^1h 30m/,
    ])
      await editor.pick(choice);
    const { alias, folder } = await windowOpenedBy(editor, () =>
      editor.answer('A name for these answers', 'work'),
    );

    const facts = `echo $(cat /etc/image-name) $(hostname) $CUDA_VISIBLE_DEVICES $NCCL_DEBUG; ls ${folder}/first.* -d ${SCRATCH}/first.out`;
    const [jobId] = await jobsNamed('work');
    const node = await jobField(jobId!, 'NodeList');
    assert.equal(alias, 'clariden-work');
    assert.deepEqual((await ssh(alias, facts)).split('\n'), [
      `busybox ${node} 0,1 WARN`,
      `${SCRATCH}/first.out`,
      `${folder}/first.sbatch`,
    ]);
    assert.equal(
      await ssh(`clariden-${node}`, 'echo $SLURM_JOB_ID $SLURM_JOB_ACCOUNT'),
      `${jobId} infra01-0`,
    );
  });

  it("7. runs the project's code in the EDF, which doesn't mount home", async () => {
    await editor.clearNotifications();
    await editor.showSidebar('Explorer');
    await editor.chooseFromContextMenu(editor.row('count.sh'), 'Submit to Cluster');
    await editor.pick(/^work/);
    await editor.clickButton('Open Log', editor.notification('Submitted count.sh'));
    await editor.line(/^busybox.sees.first\.sbatch/).waitFor();
  });

  it('8. gets a job script for the EDF that finds that code too', async () => {
    await editor.clearNotifications();
    await editor.showSidebar('HPC');
    await clickOnRow(editor, /my_env\s*EDF/, 'New Job Script', editor.line('--environment=my_env'));
    await submitTemplateWith(editor, 'second.sbatch', 'sh count.sh');
    await editor.line(/^busybox.sees.first\.sbatch/).waitFor();
  });
});
