import assert from 'node:assert/strict';
import { createPreset } from '../../../src/features/attach/presetQuestions';
import { attachWithPreset } from '../../../src/features/attach/questions';
import { estimateStart } from '../../../src/features/editing/operations';
import { findVitalFiles } from '../../../src/features/files/operations';
import { startBuild } from '../../../src/features/images/build';
import { definitionContext } from '../../../src/features/images/definition';
import { findBuildFolders } from '../../../src/features/images/folders';
import { buildOptions } from '../../../src/features/images/jobOptions';
import { finishBuild } from '../../../src/features/images/operations';
import { shellOnNode } from '../../../src/features/nodes/shell';
import { submitTestJob } from '../../../src/features/setup/operations';
import { clearCluster, findTraces } from '../../../src/features/setup/removeAll';
import { submit, type SubmitOptions } from '../../../src/features/submit/submit';
import { parseProfile } from '../../../src/sites/parse';
import { nodeGroups } from '../../../src/slurm/facts';
import { attaching, ssh } from '../../support/attaching';
import { SCRATCH, treeOf } from '../../support/builds';
import { scratchFolder } from '../../support/helpers';
import { attachHost } from '../../support/hosts';
import { busyboxImage } from '../../support/images';
import { HOME, jobField, liveJobs, onLogin, untilState } from '../../support/lab';
import { Laptop } from '../../support/laptop';
import { projectFile, writeFiles } from '../../support/project';
import { finish, jobScript } from '../../support/runs';
import { shapeLikeTrillium } from '../../support/sites/trillium';
import { type } from '../../support/terminal';
import { ENTER, ScriptedUser } from '../../support/user';

describe('a lab shaped like Trillium', () => {
  const laptop = new Laptop();
  const at = scratchFolder();
  const { join } = attaching(laptop);
  const OURS = `${SCRATCH}/hpc-workbench`;
  shapeLikeTrillium();
  beforeEach(() => {
    laptop.use({ site: 'alliance/trillium-gpu' });
    const job = jobScript(`cat code.txt; echo " $HF_TOKEN"; touch ~/x 2>&1 | grep -o Read-only`);
    writeFiles(at(), { 'job.sbatch': job, 'code.txt': 'one' });
  });

  const send = (options?: SubmitOptions) =>
    submit(laptop.workbench, laptop.cluster, projectFile(at(), 'job.sbatch'), options);
  const mapTo = (folder: string) =>
    laptop.workbench.projects.map(laptop.cluster, projectFile(at(), 'code.txt').folder, folder);

  it("refuses the test job as another host's, and takes it as its own #full", async () => {
    const test = (site: string) => submitTestJob(laptop.workbench, laptop.use({ site }), undefined);
    await assert.rejects(test('alliance/narval'), /no jobs from home/);
    const { jobId } = await test('alliance/trillium-gpu');
    assert.equal(await jobField(jobId, 'TimeLimit'), '15:00');
    assert.match(await jobField(jobId, 'tres-per-node'), /gpu:1$/);
    assert.ok((await jobField(jobId, 'WorkDir')).startsWith(`${OURS}/projects/`));
  });

  it("gives the test job a profile's options #full", async () => {
    const slurm = '{ jobFolder: $SCRATCH, testOptions: { partition: cpu, time: "20" } }';
    await laptop.workbench.sites.import('own', parseProfile(`name: Own\nslurm: ${slurm}`, 'own'));
    const { jobId } = await submitTestJob(laptop.workbench, laptop.use({ site: 'own' }), undefined);
    assert.equal(await jobField(jobId, 'Partition'), 'cpu');
    assert.equal(await jobField(jobId, 'TimeLimit'), '20:00');
  });

  it('runs a project with its token from scratch, and again after each purge #full', async () => {
    await laptop.workbench.tokens.set({ name: 'HF_TOKEN', value: 's3cret' });
    for (const purge of ['true', 'find "$1" -type f -delete', 'rm -r "$1"/*']) {
      await onLogin(purge, SCRATCH);
      const job = await send({ tokens: ['HF_TOKEN'] });
      assert.ok(job.folder.startsWith(`${OURS}/projects/`), job.folder);
      assert.equal(await finish(job), 'one s3cret\nRead-only');
    }
    assert.equal(await onLogin('ls hpc-workbench'), 'receipts');
    const [vital] = await findVitalFiles(laptop.cluster, [OURS]);
    assert.deepEqual([vital?.folder, vital?.name], [SCRATCH, 'hpc-workbench']);
  });

  it('keeps to a folder that the user chose, and says why home is refused #full', async () => {
    await onLogin('ln -s "$1" scratch', SCRATCH);
    await mapTo(`${HOME}/scratch/mine`);
    const { folder, notes } = await send();
    assert.deepEqual([folder, notes], [`${HOME}/scratch/mine`, []]);
    await mapTo(`${HOME}/mine`);
    await assert.rejects(send(), {
      message: /log would go to .*mine\/out, .*runs jobs from \/home\/scratch/s,
      action: 'setProjectFolder',
    });
    await assert.rejects(send({ sbatchArgs: ['--output=/dev/null'] }), {
      message:
        /no jobs from home.*runs jobs from \/home\/scratch, and this one starts in your home/s,
      action: 'setProjectFolder',
    });
  });

  it('refuses a log in the home folder before it is queued', async () => {
    for (const option of [`--output=${HOME}/logs/%j`, '--error=/home/%u/%j.err'])
      await assert.rejects(send({ sbatchArgs: [option] }), /can't write in your home.*--output/s);
    assert.deepEqual([await liveJobs(), await onLogin('find . -name logs')], [[], '']);
  });

  it('says so if the login has no $SCRATCH #full', async () => {
    await onLogin('echo unset SCRATCH >>.bash_profile');
    await assert.rejects(send(), /from \$SCRATCH, which your login doesn't set/);
    assert.deepEqual(await liveJobs(), []);
  });

  it('tries a script from scratch, and offers a preset only what is allowed', async () => {
    const { workbench, cluster } = laptop;
    await cluster.connect();
    assert.ok((await estimateStart(cluster, '#!/bin/sh\n')).startsAt);
    const user = new ScriptedUser()
      .answers('What should it run on?', 'Customise')
      .answers('Which GPUs?', '1 × a100')
      .answers('How many CPUs?', '4 CPUs')
      .answers('For how long?', ENTER)
      .answers('A name for these answers', ENTER);
    const { sbatchArgs } = await createPreset(workbench, user, cluster, { environment: {} });
    assert.deepEqual(user.asked[0]!.choices.slice(0, -1), [
      '1 × a100, 8 CPUs, 1h would start now',
      '1 × rtx, 4 CPUs, 1h would start now',
    ]);
    assert.deepEqual(user.asked[1]!.choices, ['1 × a100', '1 × rtx']);
    assert.equal(
      sbatchArgs.join(' '),
      '--nodes=1 --ntasks=1 --gpus-per-node=a100:1 --cpus-per-task=4 --time=60',
    );
  });

  it("attaches with an older preset's container, moves the editor's server, and outlives a purge #full", async () => {
    const { workbench, cluster } = laptop;
    const container = { runtime: 'apptainer', image: await busyboxImage() };
    const sbatchArgs = ['--mem=8G', '--time=10'];
    laptop.presets = [{ name: 'old', cluster: 'hlrn', sbatchArgs, environment: { container } }];
    const { host, user, settings } = attachHost();
    const project = async () => `${SCRATCH}/work`;
    user
      .answers('a rule on editors', 'Continue')
      .answers("can't write in your home folder", 'Move the Server');
    const editor = { ...host, projectFolder: project, sendProject: project };
    const { jobId } = await attachWithPreset(
      workbench,
      editor,
      cluster,
      workbench.settings.presets().all[0],
    );
    user.done();
    assert.equal(await jobField(jobId, 'TimeLimit'), '15:00');
    assert.deepEqual(settings['remote.SSH.serverInstallPath'], { 'hlrn-old': `${OURS}/servers` });
    const script = `touch ${OURS}/servers/x && echo $STANDARD $(cat /etc/image-name)`;
    assert.equal(await ssh('hlrn-old', script), '2023 busybox');

    await onLogin('scancel "$1"; find "$2" -type f -delete', jobId, OURS);
    await untilState(jobId, 'CANCELLED');
    await cluster.jobs.refresh();
    user.answers('a rule on editors', 'Continue');
    await attachWithPreset(workbench, editor, cluster, workbench.settings.presets().all[0]);
    assert.equal(await ssh('hlrn-old', script), '2023 busybox');
  });

  it('enters a running job by the relay, with steps that have no --mem', async () => {
    writeFiles(at(), { 'job.sbatch': '#!/bin/sh\n#SBATCH --time=15\nsleep 600\n' });
    laptop.use({ site: 'alliance/trillium-gpu', route: 'relay' });
    const { jobId } = await send();
    await untilState(jobId, 'RUNNING');
    const { alias } = await join({ jobId });
    assert.equal(await ssh(alias, 'echo $SLURM_JOB_ID'), jobId);
  });

  it('runs a command on a node from scratch #full', async () => {
    const command = await shellOnNode(laptop.workbench, laptop.cluster, {
      sbatchArgs: ['--mem=1G'],
      environment: {},
      commandLine: 'echo "in $PWD"',
    });
    const screen = await type(command, /Press any key/, ' ');
    assert.match(screen, /in \/home\/scratch\s.*exit code 0/s);
  });

  it('builds an image on scratch, and lists it #full', async () => {
    const { workbench, cluster } = laptop;
    const folders = await findBuildFolders(cluster);
    const text = `Bootstrap: localimage\nFrom: ${await busyboxImage()}\n`;
    const output = `${folders.images}/lab.sif`;
    const jobId = await startBuild(workbench, cluster, folders, {
      ...(await definitionContext(treeOf({ 'lab.def': text }), 'lab.def', text)),
      method: 'definition',
      source: './lab.def',
      output,
      sbatchArgs: buildOptions(cluster.site, await cluster.run(nodeGroups()), undefined),
    });
    await finishBuild(workbench, cluster, jobId, {});
    await untilState(jobId, 'COMPLETED');
    assert.equal(output, `${OURS}/images/lab.sif`);
    assert.ok((await cluster.images.refresh()).some(({ path }) => path === output));
  });

  it('withdraws a token from both folders, and clears both #full', async () => {
    const { workbench } = laptop;
    await workbench.tokens.set({ name: 'HF_TOKEN', value: 's3cret' });
    const files = [];
    for (const site of ['alliance/narval', 'alliance/trillium-gpu'])
      files.push((await workbench.tokens.deliver(laptop.use({ site }), ['HF_TOKEN']))!);
    assert.deepEqual(
      files.map((file) => file.replace(/\/tokens.*/, '')),
      [`${HOME}/hpc-workbench`, OURS],
    );
    const { cluster } = laptop;
    await workbench.tokens.withdraw(cluster, 'HF_TOKEN');
    assert.doesNotMatch(await onLogin('cat "$@"', ...files), /s3cret/);
    await clearCluster(workbench, cluster, await findTraces(cluster), { withWork: false });
    assert.equal(await onLogin('find . "$1" -name hpc-workbench', SCRATCH), '');
  });
});
