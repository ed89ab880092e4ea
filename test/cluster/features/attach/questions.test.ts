import assert from 'node:assert/strict';
import { showDiagnosis } from '../../../../src/features/attach/diagnosisQuestions';
import {
  askToDetach,
  askToRemovePreset,
  pickJobAction,
  pickLiveJob,
  toggleAgent,
} from '../../../../src/features/attach/jobQuestions';
import { PortForwards } from '../../../../src/features/attach/portQuestions';
import { createPreset, pickAnyPreset } from '../../../../src/features/attach/presetQuestions';
import {
  attachInContainer,
  attachToChosenJob,
  attachUnasked,
  attachWithPreset,
  uploadContainer,
} from '../../../../src/features/attach/questions';
import { confirmAndDelete } from '../../../../src/features/files/deleteQuestions';
import { askToDeleteImage } from '../../../../src/features/images/environmentQuestions';
import { ensureIncluded } from '../../../../src/features/setup/sshInclude';
import { inMemory } from '../../../../src/remote/transfer/items';
import { attaching, ssh } from '../../../support/attaching';
import { eventually } from '../../../support/eventually';
import { attachHost } from '../../../support/hosts';
import { busyboxImage } from '../../../support/images';
import { sbatchScript } from '../../../support/jobs';
import {
  HOME,
  jobField,
  liveJobs,
  onLogin,
  sbatch,
  untilState,
  wrapProgram,
} from '../../../support/lab';
import { Laptop } from '../../../support/laptop';
import { useProfile } from '../../../support/profiles';
import { BACK, ENTER, ESCAPE, Typed } from '../../../support/user';

const READY = 'What should it run on?';

describe('the questions about attaching', () => {
  const laptop = new Laptop();
  const { aliases } = attaching(laptop);
  const jobBehind = (alias: string) => ssh(alias, 'echo $SLURM_JOB_ID');

  it('are one list at first, name the job after its preset, and join one with the old name', async () => {
    const { workbench, cluster } = laptop;
    const { host, user } = attachHost();
    user.answers(`Attach to hlrn\n${READY}`, ENTER);
    const { jobId } = await attachWithPreset(workbench, host, cluster);
    assert.deepEqual(user.asked[0]!.choices.slice(0, -1), [
      '1 × a100, 8 CPUs, 31 GiB, 1h would start now · partition cpu',
      '1 × rtx, 4 CPUs, 15 GiB, 1h would start now · partition cpu',
      '2 CPUs, 8 GiB, 1h would start now · partition cpu',
      '8 CPUs, 32 GiB, 4h would start now · partition cpu',
    ]);
    assert.equal(await jobField(jobId, 'Name:|,NumCPUs:|,MinMemory'), 'a100|8|31G');

    await onLogin('scontrol update JobId="$1" JobName=vscode', jobId);
    user.answers('This preset has a job already', ENTER);
    const preset = await pickAnyPreset(workbench, user);
    assert.equal((await attachWithPreset(workbench, host, cluster, preset)).jobId, jobId);
    user.done();
  });

  it('give a fair share to one who customises with Enter, and take a typed time', async () => {
    const { user } = attachHost();
    user.answers(READY, 'Customise').answers('Which partition?', BACK).answers(READY, 'Customise');
    user.answers('Which partition?', 'grete:shared');
    for (const question of ['GPUs?', 'CPUs?', 'memory?']) user.answers(question, ENTER);
    user.answers('how long?', 'Type a Time').answers('The time limit', '2:30');
    user.answers('Type a time such as', '13h').answers('The longest job here has 12h', '2h 30m');
    user.answers('A name for these answers', ENTER);
    const made = await createPreset(laptop.workbench, user, laptop.cluster, { environment: {} });
    assert.match(made.sbatchArgs.join(' '), /gpu:a100:1 --cpus-per-task=8 --mem=31G --time=150$/);
    user.done();
  });

  it('take CPUs, memory and a time that are typed over their lists, under one title', async () => {
    const { user } = attachHost();
    user.answers(READY, 'Customise').answers('Which partition?', 'grete:shared');
    user.answers('GPUs?', ENTER);
    for (const [question, text] of [
      ['How many CPUs?', '1.5'],
      ['Type a whole number of CPUs', '17'],
      ['Choose from 1 to 16 CPUs.', '6'],
      ['How much memory?', '500M'],
      ['Type a whole number of GiB', '1'],
      ['Choose from 2 to 62 GiB.', '3G'],
      ['For how long?', 'soon'],
      ['Type a time such as', '13h'],
      ['The longest job here has 12h', '90m'],
    ] as const)
      user.answers(question, new Typed(text));
    user.answers('A name for these answers', ENTER);
    const options = { title: 'Attach to hlrn', environment: {} };
    const made = await createPreset(laptop.workbench, user, laptop.cluster, options);
    assert.match(made.sbatchArgs.join(' '), /--cpus-per-task=6 --mem=3G --time=90$/);
    for (const { text } of user.asked) assert.match(text, /^Attach to hlrn/);
    user.done();
  });

  it("ask before an image goes that only a waiting job's script names", async () => {
    const { user } = attachHost();
    await onLogin('mkdir images; echo image | tee used.sif images/deep.sif >unused.sif');
    const jobId = await sbatchScript(
      'a',
      'apptainer exec ~/used.sif true; apptainer run images/deep.sif',
      '--hold',
      '-a1-3',
    );
    const remove = (name: string) => {
      const image = { kind: 'sif', path: `${HOME}/${name}`, bytes: 0, modifiedMs: 0 } as const;
      return askToDeleteImage(laptop.workbench, user, laptop.cluster, image);
    };
    user.answers(`used.sif is named in the script of job ${jobId}.`, ENTER);
    await assert.rejects(remove('used.sif'), { kind: 'cancelled' });
    await laptop.cluster.images.refresh();
    user.answers(`deep.sif is named in the script of job ${jobId}.`, ESCAPE);
    await assert.rejects(
      confirmAndDelete(laptop.workbench, user, laptop.cluster, [`${HOME}/images`]),
      { kind: 'cancelled' },
    );
    user.answers(/^Delete unused.sif from hlrn for good/, 'Delete');
    await remove('unused.sif');
    assert.equal(await onLogin('ls *.sif'), 'used.sif');
    user.answers('is named in', 'Delete Anyway').answers('Delete used.sif', 'Delete');
    await remove('used.sif');
    assert.doesNotMatch(await onLogin('ls'), /\.sif/);
    user.done();
  });

  it('make a preset with what is free on top, offer its live job, and keep a second job apart #full', async () => {
    await useProfile(laptop, 'rules: { editorNote: It is meant as a gateway. }');
    laptop.manageConfig = 'ask';
    const { workbench, cluster } = laptop;
    const { host, user, settings, windows } = attachHost();
    await untilState(await sbatch('--gres=gpu:a100:1', '-o', '/dev/null'), 'RUNNING');
    const { choose } = user;
    let gpus: string[] = [];
    user.choose = (title, question, choices, step, readTyped) => {
      if (question === 'Which GPUs?')
        gpus = choices.map(({ label, group }) => `${label}: ${group}`);
      return choose(title, question, choices, step, readTyped);
    };

    user
      .answers('meant as a gateway', 'Continue')
      .answers('Add one line', 'Add Line')
      .answers(READY, 'Customise')
      .answers('Which partition?', 'grete:shared')
      .answers('Which GPUs?', '1 × a100')
      .answers('How many CPUs?', '4 CPUs')
      .answers('How much memory?', '8 GiB')
      .answers('For how long?', /^2h/)
      .answers('Which environment?', 'None')
      .answers('A name for these answers', ENTER);
    const { jobId, ending } = await attachWithPreset(workbench, host, cluster);
    assert.deepEqual(gpus, ['1 × a100: Free now', 'No GPU: Free now', '2 × a100: Would wait']);
    assert.ok(user.asked.at(-2)!.choices.includes('Conda Environment…'));
    assert.equal(ending, `Job ${jobId} ends when its time is up, or after 60 idle minutes.`);
    assert.equal(await jobBehind('hlrn-a100'), jobId);
    const fields = ['Partition', 'NumCPUs', 'MinMemory', 'TimeLimit'];
    assert.deepEqual(await Promise.all(fields.map((field) => jobField(jobId, field))), [
      'grete:shared',
      '4',
      '8G',
      '2:00:00',
    ]);

    const preset = await pickAnyPreset(workbench, user);
    assert.equal(preset?.name, 'a100');
    user.answers('This preset has a job already', `Attach to Job ${jobId}`);
    await attachWithPreset(workbench, host, cluster, preset);
    assert.equal(user.asked.at(-1)!.choices.at(-1), 'Start Another Job');
    assert.equal((await liveJobs()).length, 2);
    assert.deepEqual(windows, Array(2).fill(`hlrn-a100${HOME}/work`));

    await onLogin('scancel -n wrap');
    const image = Buffer.from(await onLogin('base64 "$1"', await busyboxImage()), 'base64');
    const file = { ...inMemory(image), path: 'tiny.sif' };
    const container = await uploadContainer(user, cluster, `${HOME}/work`, file);
    user
      .answers('Which preset?', 'a100')
      .answers('You are attached to ggpu101 already', 'Give It Its Own Server');
    await attachInContainer(workbench, host, cluster, container);
    assert.equal(windows.at(-1), `hlrn-a100-tiny${HOME}/work`);
    assert.deepEqual(settings['remote.SSH.serverInstallPath'], {
      'hlrn-a100-tiny': `${HOME}/hpc-workbench/servers/hlrn-a100-tiny`,
    });
    assert.equal(await ssh('hlrn-a100-tiny', 'cat /etc/image-name'), 'busybox');

    const row = { kind: 'sif', path: container, bytes: 0, modifiedMs: 0 } as const;
    await assert.rejects(
      askToDeleteImage(workbench, user, cluster, row),
      /tiny.sif is in use by job/,
    );

    const other = { ...inMemory(Buffer.from('mine')), path: 'tiny.sif' };
    user.answers('has another version of tiny.sif', ESCAPE);
    await assert.rejects(uploadContainer(user, cluster, `${HOME}/work`, other), {
      kind: 'cancelled',
    });
    await onLogin('cmp "$1" "$2"', container, await busyboxImage());
    user.done();
  });

  it("go on without the project's changes, and look after a preset's job #full", async () => {
    laptop.presets = [
      { name: 'small', cluster: 'hlrn', sbatchArgs: ['--nodelist=ggpu101'] },
      { name: 'spare', cluster: 'hlrn' },
      { name: 'broken', cluster: 'hlrn', sbatchArgs: 7 },
    ];
    const { workbench, cluster } = laptop;
    const { host, user, settings, windows } = attachHost();
    host.sendProject = () => Promise.reject(new Error('Permission denied'));
    user
      .answers('Which preset?', 'small')
      .answers(/Attach without sending your changes\?\n.*Permission denied/, 'Attach');
    const preset = await pickAnyPreset(workbench, user);
    user.wasTold(/Preset 3 in the settings.*sbatchArgs/);
    const { jobId } = await attachWithPreset(workbench, host, cluster, preset);
    assert.deepEqual(windows, [`hlrn-small${HOME}/work`]);

    const job = await pickLiveJob(workbench, user, cluster, undefined);
    user.answers(`Job ${jobId} on hlrn`, 'Queue a Follow-on Job');
    assert.equal(await pickJobAction(workbench, user, cluster, job), 'followOn');

    user.answers('Diagnose Attach: nothing failed', 'Download it on this computer');
    await showDiagnosis(workbench, host, cluster, undefined, {
      showLog: assert.fail,
      run: assert.fail,
    });
    assert.equal(settings['remote.SSH.localServerDownload'], 'always');

    user.answers('Forward your SSH agent?', 'Forward');
    await toggleAgent(workbench, user, cluster, jobId);
    user.wasTold('Agent forwarding is on for the preset small');
    assert.equal(workbench.settings.presets().all[0]!.forwardAgent, true);

    const request = { preset: 'spare', node: 'ggpu101', sbatchArgs: [], open: true };
    const second = await attachUnasked(workbench, host, cluster, request);
    assert.equal(windows.at(-1), `hlrn-spare${HOME}/work`);
    assert.equal(await jobBehind('hlrn-spare'), second.jobId);
    await user.wasTold('You are attached to ggpu101 already').buttons.Set!();
    assert.deepEqual(Object.keys(settings['remote.SSH.serverInstallPath']!), ['hlrn-spare']);

    user.answers('Which job?', `${second.jobId} spare`);
    assert.equal((await pickLiveJob(workbench, user, cluster, undefined)).id, second.jobId);
    await assert.rejects(pickLiveJob(workbench, user, cluster, '999999'), { action: 'attach' });

    user.answers('Remove the preset spare?', 'Remove');
    await askToRemovePreset(workbench, user, cluster, 'spare');
    assert.deepEqual([laptop.presets.length, aliases().includes('hlrn-spare')], [2, false]);
    user.done();
  });

  it("warn of an old Slurm, ask for a node, forward a job's ports, and detach #full", async () => {
    await wrapProgram('srun', '[[ $1 == --version ]] && echo slurm 21.08.8 || /usr/bin/srun "$@"');
    await onLogin('mkdir site; echo my notebook >site/index.html');
    const script =
      'busybox httpd -p 127.0.0.1:18888 -h site; echo "http://localhost:18888/?token=a1"; sleep 600';
    const jobId = await sbatch('-N2', '--wrap', script);
    await eventually('it has started', () => onLogin('cat "slurm-$1.out"', jobId));
    const { workbench, cluster } = laptop;
    const { host, user, windows } = attachHost();
    await ensureIncluded(workbench);
    const job = await pickLiveJob(workbench, user, cluster, jobId);

    user.answers('Before Slurm 22.05', 'Join').answers('Which node?', 'runner-01');
    await attachToChosenJob(workbench, host, cluster, job);
    assert.deepEqual(windows, [`hlrn-runner-01${HOME}`]);

    const shown = { opened: '', copied: '', isForwarding: false };
    const forwards = new PortForwards(user, {
      loopback: () => '127.0.0.1',
      openInBrowser: async (link) => void (shown.opened = link),
      copy: (text) => (shown.copied = text),
      runInTerminal: () => assert.fail(),
      showForwarding: (isForwarding) => (shown.isForwarding = isForwarding),
    });
    user.answers('Which port?', 'Port 18888 on ggpu101').answers('Before Slurm 22.05', 'Join');
    await forwards.start(workbench, cluster, job);
    user.wasTold('localhost:18888 leads to port 18888').buttons['Copy Address']!();
    const link = 'http://127.0.0.1:18888/?token=a1';
    assert.deepEqual(shown, { opened: link, copied: link, isForwarding: true });
    assert.equal(await (await fetch(link)).text(), 'my notebook\n');

    shown.opened = '';
    user
      .answers('Which port?', 'Another Port')
      .answers('The port on ggpu101', '99999')
      .answers('Type a number up to 65535', '18888');
    await forwards.start(workbench, cluster, job);
    assert.equal(shown.opened, 'http://127.0.0.1:18888/');

    user.answers('Stop Forwarding', 'localhost:18888');
    await forwards.stop();
    await eventually('it has stopped', () => !shown.isForwarding);
    await forwards.stop();
    user.wasTold('This window forwards no port');

    user.answers(`Detach from job ${jobId}?`, 'Detach');
    await askToDetach(workbench, user, cluster, jobId);
    assert.deepEqual([aliases(), await jobField(jobId, 'State')], [[], 'RUNNING']);
    user.done();
  });
});
