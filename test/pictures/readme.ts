// Takes the README's pictures in the lab: npm test -- pictures.
import * as path from 'node:path';
import { eventually } from '../support/eventually';
import { installNvidiaSmi, sbatchScript, untilAccounted } from '../support/jobs';
import { Keyboard } from '../support/keyboard';
import { onLogin, wrapProgram } from '../support/lab';
import { writeFiles } from '../support/project';
import { LUSTRE_HEADER } from '../support/quotas';
import { mountScratch, SCRATCH } from '../support/smallScratch';
import { walk } from '../support/walk';
import { EditorWindow } from '../support/window';
import { root } from '../tools/processes';

const SETTINGS = {
  'hpc.clusters': [{ name: 'hlrn' }],
  'hpc.presets': [
    { name: 'rtx', cluster: 'hlrn', sbatchArgs: ['--gpus=rtx:1', '--mem=4G', '--time=240'] },
  ],
  'hpc.jobs.notify': 'none',
  'hpc.ssh.manageConfig': 'always',
  'breadcrumbs.enabled': false,
  'editor.minimap.enabled': false,
  'editor.occurrencesHighlight': 'off',
  'terminal.integrated.gpuAcceleration': 'off',
};

const TRAIN = `echo "Training on $(hostname) with GPUs $CUDA_VISIBLE_DEVICES"
for epoch in $(seq 900); do
  printf 'epoch %3d  loss 0.%04d\\n' "$epoch" $((9000 / epoch + 100))
  ((epoch < 24)) || sleep 20
done`;

const FAULTY = `#!/bin/bash
#SBATCH --job-name=finetune
#SBATCH --partition=debug
#SBATCH --time=4:00:00
#SBATCH --gpus=h100:1
#SBATCH --cpus-per-taks=8
#SBATCH --output=logs/%x-%j.out

srun python finetune.py
`;

const OUT_OF_MEMORY = `sleep 4
echo 'torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB'; exit 1`;

describe("the README's pictures", function () {
  let editor: EditorWindow;
  let keys: Keyboard;
  walk(this, 'readme', () => editor);

  const resize = (height: number) => editor.page.setViewportSize({ width: 1000, height });

  async function take(name: string): Promise<void> {
    await editor.movePointerAway();
    await editor.page
      .locator('.monaco-progress-container.active')
      .first()
      .waitFor({ state: 'hidden' });
    await editor.page.screenshot({ path: path.join(root, 'docs/images', `${name}.png`) });
  }

  before(async () => {
    await mountScratch('8m');
    await installNvidiaSmi();
    await wrapProgram(
      'lfs',
      `[[ $2 == -u ]] || exit
       case $4 in
         /home/*) printf '${LUSTRE_HEADER} /home 49283072 52428800 0 - 212000 500000 0 -\n' ;;
         *) printf '${LUSTRE_HEADER} /scratch 3221225472 10737418240 0 - 81000 1000000 0 -\n' ;;
       esac`,
    );
    await onLogin(`echo 'export SCRATCH=${SCRATCH}' >>.bash_profile`);
    await untilAccounted([
      await sbatchScript('prepare', 'sleep 3', '-t10'),
      await sbatchScript('finetune', OUT_OF_MEMORY, '--gpus=rtx:1', '--mem=8G', '-t60'),
    ]);
    const train = await sbatchScript('train', TRAIN, '--gpus=a100:2', '-c4', '--mem=2G', '-t480');
    await sbatchScript('evaluate', 'true', `--dependency=afterok:${train}`, '-t30');
    await sbatchScript('sweep', 'sleep 900', '--array=1-5%3', '-t60');

    editor = await EditorWindow.open(SETTINGS, { hasRemoteSsh: true });
    keys = new Keyboard(editor);
    writeFiles(editor.profile.workspace, { 'finetune.sbatch': FAULTY });
    await resize(730);
    await editor.showSidebar('HPC');
    await editor.widenSidebar(530);
  });

  it('shows the sidebar beside a log', async () => {
    await editor.clickAction(editor.row(/train\s*Running/), 'Open Log');
    await editor.line(/epoch.+24/).waitFor();
    await editor
      .row(/sweep\s*3 running/)
      .locator('.monaco-tl-twistie')
      .click();
    await editor.row(/_4\b/).waitFor();
    await editor.row('Scratch').waitFor();
    await editor.clearNotifications();
    await editor.line(/epoch.+24/).click();
    await take('sidebar');
  });

  it("shows a job's page", async () => {
    await editor.runCommand('View: Close All Editors');
    await editor.chooseFromContextMenu(editor.row('finetune'), 'Open Job Page');
    await editor.runCommand('View: Toggle Primary Side Bar Visibility');
    await resize(578);
    await editor.webview.getByText('It ran out of GPU memory').waitFor();
    await take('job-page');
  });

  it("shows a script's mistakes", async () => {
    await editor.runCommand('View: Close All Editors');
    await resize(540);
    await keys.openFile('finetune.sbatch');
    await editor.page.getByText('Check on Cluster').waitFor();
    await editor.runCommand('View: Focus Problems');
    await editor.page.locator('.markers-panel').getByText('h100').first().waitFor();
    await take('diagnostics');
  });

  it('shows an attached job, and a terminal in it', async () => {
    await keys.openFile('train.sbatch');
    await editor.runCommand('View: Close Other Editors in Group');
    await editor.folderOpenedBy(() => editor.runCommand('HPC: Attach to Compute Node'));
    await editor.notification('ends when its time is up').waitFor();
    await editor.clearNotifications();
    await editor.runCommand('Terminal: Create New Terminal');
    const terminal = editor.page.locator('.xterm');
    await eventually('it has a prompt', async () => /[$#]/.test(await terminal.innerText()));
    await editor.page.keyboard.type(`PS1='laptop$ '; clear\n`);
    await terminal.getByText(/^laptop\$\s*$/).waitFor();
    const command = `ssh hlrn-rtx 'echo "Job $SLURM_JOB_ID on $(hostname), with GPU $CUDA_VISIBLE_DEVICES"'\n`;
    await editor.page.keyboard.type(command);
    await terminal.getByText(/Job \d+ on runner-01/).waitFor();
    await editor.status('runner-01').click();
    await editor.quickInput.getByText('Queue a Follow-on Job').waitFor();
    await take('attach');
  });

  it("shows the example's results", async () => {
    await editor.page.keyboard.press('Escape');
    await editor.runCommand('Terminal: Kill All Terminals');
    await editor.runCommand('View: Close All Editors');
    await onLogin('scancel --me');
    editor.profile.addExample();
    await editor.page.setViewportSize({ width: 1280, height: 880 });
    await editor.showSidebar('HPC');
    await editor.widenSidebar(350);
    await editor.clickAction(editor.view('Jobs'), 'Refresh');
    await editor.view('Runs').waitFor();
    const run = editor.view('Runs').locator('.monaco-list-row', { hasText: /^train/ });
    await editor.clickAction(run, 'Run');
    await editor.clickButton('Open Results', editor.notification('Submitted train'));
    await editor.webview.getByText('12 completed').waitFor();
    await editor.row(/on hlrn\s*12 completed/).waitFor();
    await editor.webview.getByLabel('Metric').selectOption('val_loss');
    await editor.webview.getByRole('button', { name: 'val_loss', exact: true }).click();
    await editor.webview.locator('[aria-rowindex="2"].is-best').waitFor();
    for (const view of ['Clusters', 'Jobs', 'Storage']) await editor.toggleView(view);
    await editor.clearNotifications();
    await editor.webview.getByRole('heading').click();
    await take('results');
  });
});
