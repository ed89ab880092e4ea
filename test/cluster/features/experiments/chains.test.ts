import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { blockedBy, launchWith } from '../../../../src/features/experiments/launches';
import { findStoppedEnds, listRunResults } from '../../../../src/features/experiments/operations';
import { unattendedRun } from '../../../../src/features/experiments/questions';
import { cancelJobs } from '../../../../src/features/jobs/operations';
import { requeue } from '../../../../src/features/jobs/questions';
import { resubmitJobs } from '../../../../src/features/runs/operations';
import { KEEP } from '../../../../src/features/shared/dialogs';
import { soon } from '../../../support/eventually';
import { experimentOnLaptop } from '../../../support/experiments';
import { disableAccounting, forgetEndedJobs } from '../../../support/jobs';
import { onLogin, untilState } from '../../../support/lab';
import { finish, REMOTE } from '../../../support/runs';
import { ScriptedUser } from '../../../support/user';

const PIPELINE = `
  shared = ["data"]
  [runs.prepare]
  command = "sh prepare.sh"
  [runs.train]
  script = "train.sh"
  after = ["prepare"]
`;

describe('a chain of runs', () => {
  const { laptop, write, there, file, start, launch, launches, tasksOf, rerun, plan, prune } =
    experimentOnLaptop();
  const read = ({ folder }: { folder: string }, name: string) =>
    onLogin('cat "$1/$2"', folder, name);
  const queued = () => onLogin('squeue -h -o "%j %T"');
  beforeEach(() =>
    write({
      'hpc.toml': PIPELINE,
      'prepare.sh': 'cp code.txt data/set; echo words >vocabulary',
      'train.sh': '#!/bin/sh\n#SBATCH --comment=mine\ncat data/set vocabulary >model',
    }),
  );

  it('starts what a run needs, unless that has succeeded with the same inputs', async () => {
    const first = await launch('train');
    assert.deepEqual(first.names, ['prepare', 'train']);
    assert.equal(await read(first, 'model'), 'onewords');
    assert.equal(await there('cat data/set'), 'one');
    assert.equal((await tasksOf(first.jobId))[0].job?.comment, 'mine');

    write({ 'train.sh': 'cat vocabulary data/set >model', 'README.md': 'Notes' });
    const second = await launch('train');
    assert.deepEqual(second.notes, [`prepare is kept from job ${first.jobs[0].jobId}.`]);
    assert.equal(await read(second, 'model'), 'words\none');
    assert.equal(await read(first, 'model'), 'onewords');
  });

  it('runs a stage again when its code, its entry, its data or its results have changed #full', async () => {
    let last = await launch('train');
    const again = async (reason: string) => {
      last = await launch('train');
      assert.deepEqual(last.notes, [`prepare runs again, as ${reason}.`]);
    };
    write({ 'code.txt': 'two' });
    await again('code.txt has changed');
    assert.equal(await read(last, 'model'), 'twowords');
    write({ 'hpc.toml': PIPELINE.replace('prepare.sh', 'prepare.sh now') });
    await again('its entry in hpc.toml has changed');
    await setTimeout(1000);
    await there('rm data/set');
    await again('data has changed on the cluster');
    await onLogin('rm "$1/vocabulary"', last.jobs[0].folder);
    await again('its result vocabulary is gone');
    await onLogin('rm -r "$1"', last.jobs[0].folder);
    await again('its folder is gone');
    write({
      'hpc.toml': `${PIPELINE.replace('prepare.sh', 'prepare.sh now')}[defaults]\nsbatch = ["-t 9"]`,
    });
    assert.deepEqual((await launch('train')).names, ['train']);
  });

  it('notices new data that arrives during a training, and not what that puts in a cache #full', async () => {
    write({
      'hpc.toml': PIPELINE.replace('"data"', '"data", "cache"'),
      'prepare.sh': 'cat data/raw >vocabulary',
      'train.sh': 'date >>cache/seen; until [ -e cache/go ]; do sleep 0.1; done',
    });
    await onLogin('mkdir -p "$1/data"; echo old >"$1/data/raw"', REMOTE);
    const during = async (change: string) => {
      const { jobs, notes } = await start('train');
      await soon('it trains', () => there('ls cache/seen'));
      // Slurm tells the end of prepare to the second.
      await there(`sleep 1; ${change}; rm cache/seen; touch cache/go`);
      await finish(jobs.at(-1)!);
      return notes.join();
    };
    await during('true');
    write({
      'train.sh': 'rm cache/go; date >>cache/seen; until [ -e cache/go ]; do sleep 0.1; done',
    });
    assert.match(await during('echo new >data/raw'), /^prepare is kept/);
    assert.match(await during('true'), /^prepare runs again, as data.* has changed on the cluster/);
  });

  it('shares a stage that is on its way, and lets a new one wait for the readers of the old #full', async () => {
    write({ 'hpc.toml': PIPELINE.replace('command', 'sbatch = ["--hold"]\ncommand') });
    const [one, two] = await Promise.all([start('train'), start('train')]);
    const [prepare, ...trainings] = [...one.jobs, ...two.jobs].sort((a, b) => +a.jobId - +b.jobId);
    assert.deepEqual(
      [prepare, ...trainings].map(({ name }) => name),
      ['prepare', 'train', 'train'],
    );

    write({ 'code.txt': 'two' });
    const { jobs, notes } = await start('train');
    assert.match(
      notes.join(' '),
      /prepare waits for jobs \d+, \d+, \d+, as it writes shared files/,
    );
    await onLogin('scontrol release "$1"', jobs[0].jobId);
    for (const job of [prepare, ...trainings, ...jobs]) await finish(job);
    const models = await Promise.all([...trainings, jobs[1]].map((job) => read(job, 'model')));
    assert.deepEqual(models, ['onewords', 'onewords', 'twowords']);
  });

  it('lets a stage wait for those readers again after it was cancelled #full', async () => {
    write({ 'hpc.toml': `${PIPELINE}sbatch = ["--hold"]` });
    const first = await start('train');
    await finish(first.jobs[0]);
    const { differences } = await plan(first.jobs[0].jobId);
    assert.match(differences[0].text, new RegExp(`change under job ${first.jobs[1].jobId}\\.`));
    const { workbench, cluster } = laptop;
    const user = new ScriptedUser().answers(`change under job ${first.jobs[1].jobId}.`, KEEP);
    const target = { cluster, id: first.jobs[0].jobId, name: 'prepare', rows: [], isArray: false };
    await assert.rejects(requeue(workbench, [target], user), { kind: 'cancelled' });
    user.done();
    write({ 'code.txt': 'two' });
    const cancelled = (await start('train')).jobs.map(({ jobId }) => jobId);
    await cancelJobs(laptop.workbench, laptop.cluster, cancelled);
    const { jobs, notes } = await start('train');
    assert.match(notes.join(' '), new RegExp(`prepare waits for job ${first.jobs[1].jobId},`));
    for (const job of [first.jobs[1], ...jobs]) await finish(job);
    assert.equal(await read(first.jobs[1], 'model'), 'onewords');
    assert.equal(await read(jobs[1], 'model'), 'twowords');
  });

  it('runs a stage again once an older launch has put its shared files back #full', async () => {
    const old = await launch('prepare');
    write({ 'code.txt': 'two' });
    await launch('prepare');
    await finish(await rerun(old.jobId));
    assert.equal(await read(await launch('train'), 'model'), 'twowords');
  });

  it('runs a stage again after the one before it was requeued #full', async () => {
    write({
      'hpc.toml': `
        runs.a.command = "cp ~/value a"
        runs.b = { command = "cp a b; sleep 1", after = ["a"] }
        runs.c = { command = "cp b c", after = ["b"] }`,
    });
    await onLogin('echo old >value');
    const [a] = (await launch('b')).jobs;
    await onLogin('echo new >value; scontrol requeue "$1"', a.jobId);
    await untilState(a.jobId, 'PENDING');
    await onLogin('scontrol update JobId="$1" StartTime=now', a.jobId);
    await finish(a);
    assert.equal(await read(await launch('c'), 'c'), 'new');
  });

  it("gives a later stage each point's last try, wherever that ran #full", async () => {
    write({
      'hpc.toml': `${PIPELINE}args = ["{n}"]\nsweep = { n = [0, 1, 2] }\n[runs.plot]\nafter = ["train"]\ncommand = "cat hpc-points/train/*/model* >plot"`,
      'train.sh': 'echo old$1 >model; [ $1 = 0 ]',
    });
    const { jobId } = (await launch('plot')).jobs[1];
    write({ 'train.sh': 'echo new$1 >model' });
    for (const index of [1, 2]) {
      const jobs = [{ cluster: laptop.cluster, id: `${jobId}_${index}` }];
      const request = { jobs, tasks: 'all', code: 'current' } as const;
      await finish((await resubmitJobs(laptop.workbench, request, async () => file()))[0]);
    }
    const points = await tasksOf(jobId);
    assert.equal(await onLogin('ls "$1/.."', points[2].folder), '2', 'no copy of other points');
    const last = await launch('plot', { goesOn: true });
    assert.equal(await read(last, 'plot'), 'old0\nnew1\nnew2');
  });

  it('goes on from the checkpoints of unfinished points that are in several folders #full', async () => {
    write({
      'hpc.toml': `
        runs.train = { script = "train.sh", args = ["{n}"], sweep = { n = [0, 1, 2] }, parallel = 2 }
        runs.plot = { after = ["train"], command = "cat hpc-points/train/*/tries >plot" }`,
      'train.sh': 'printf $1 >>tries; grep -qxE "0|11|222" tries',
    });
    const { jobId } = (await launch('plot')).jobs[0];
    write({ 'README.md': 'Other code, so another folder' });
    const jobs = [{ cluster: laptop.cluster, id: `${jobId}_2` }];
    const request = { jobs, tasks: 'all', code: 'current' } as const;
    await finish((await resubmitJobs(laptop.workbench, request, async () => file()))[0]);
    const last = await launch('plot', { goesOn: true });
    assert.equal(await read(last, 'plot'), '011222');
    assert.deepEqual(last.names, ['train', 'train', 'plot']);
    const line = await onLogin('sacct -nXP -o SubmitLine -j "$1"', last.jobs[1].jobId);
    assert.match(line, new RegExp(`afterany:${last.jobs[0].jobId}`));
    const again = await launch('plot');
    assert.deepEqual([again.names, await read(again, 'plot')], [['plot'], '011222']);
  });

  it('runs a stage again when data that its shell script names has changed #full', async () => {
    write({ 'prepare.sh': 'cp raw/words vocabulary; : >data/set' });
    await onLogin('mkdir -p "$1/raw"; echo old >"$1/raw/words"', REMOTE);
    await launch('prepare');
    await there('sleep 1; echo new >raw/words');
    assert.equal(await read(await launch('train'), 'model'), 'new');
  });

  for (const [what, sweep] of [
    ['stage', ''],
    ['point', ', sweep = { n = [1] }'],
  ]) {
    it(`lets a ${what} go on from its own checkpoint with today's code #full`, async () => {
      write({
        'hpc.toml': `
          runs.base.command = "echo base >model; echo set >code.txt"
          runs.tune = { command = "cat code.txt >>model; echo own >>code.txt", after = ["base"]${sweep} }`,
      });
      const { jobId } = await launch('tune');
      write({ 'new.py': '' });
      const request = {
        jobs: [{ cluster: laptop.cluster, id: jobId }],
        tasks: 'all',
        code: 'current',
      } as const;
      const [again] = await resubmitJobs(laptop.workbench, request, async () => file());
      await finish(again);
      assert.equal(await read((await tasksOf(again.jobId))[0], 'model'), 'base\nset\nset');
    });
  }

  it('keeps from later stages what a middle one has deleted, also once that is pruned #full', async () => {
    write({
      'hpc.toml': `
        runs.a.command = "mkdir parts; touch parts/1 old again kept"
        runs.b = { command = "rm -r parts again inbox; mv old new", after = ["a"] }
        runs.beside = { command = "true", after = ["a"] }
        runs.c = { command = "touch -d 2001-01-01 again", after = ["b", "beside"] }
        runs.d = { command = "ls -d again inbox kept new old parts >found || true", after = ["c"] }`,
    });
    await onLogin('mkdir -p "$1"; touch "$1/inbox"', REMOTE);
    assert.equal(await read(await launch('d'), 'found'), 'again\nkept\nnew');
    await prune();
    const last = await launch('d');
    assert.deepEqual(last.names, ['d']);
    assert.equal(await read(last, 'found'), 'again\nkept\nnew');
  });

  it('stops a stage if the results that it waited for are gone #full', async () => {
    write({ 'hpc.toml': `${PIPELINE}sbatch = ["--hold"]`, 'train.sh': 'true' });
    const [prepare, train] = (await start('train')).jobs;
    await finish(prepare);
    await onLogin('rm -r "$1"', prepare.folder);
    await finish(train);
    assert.equal((await tasksOf(train.jobId))[0].state, 'FAILED');
    assert.match(await read(train, `slurm-${train.jobId}.out`), /results of an earlier stage/);
  });

  describe('that ends unseen where there is no accounting', () => {
    beforeEach(async () => (await disableAccounting(), await forgetEndedJobs()));

    it('notices a later change in a shared folder #full', async () => {
      write({ 'prepare.sh': 'cp code.txt data/set; until [ -e ~/go ]; do sleep 0.1; done' });
      const [job] = (await start('prepare')).jobs;
      await untilState(job.jobId, 'RUNNING');
      await launches();
      await onLogin('touch go');
      await finish(job);
      await there('sleep 0.1; echo edited >data/set');
      const { notes } = await start('train');
      assert.deepEqual(notes, ['prepare runs again, as data has changed on the cluster.']);
    });

    it('learns from its results which points failed, and what they blocked #full', async () => {
      write({
        'hpc.toml': `
          runs.a = { command = "exit {n}", sweep = { n = [0, 1, 0] } }
          runs.b = { command = "true", after = ["a"] }`,
      });
      const { workbench, cluster } = laptop;
      const [a, b] = (await launch('b')).jobs;
      await launches();
      await workbench.history.of(cluster).catchUp();
      await listRunResults(workbench, cluster, a.jobId);
      const states = (await tasksOf(a.jobId)).map(({ state }) => state);
      assert.deepEqual(states, ['COMPLETED', 'FAILED', 'COMPLETED']);
      const ends = await findStoppedEnds(workbench, cluster, a.jobId);
      assert.deepEqual(
        ends.map(({ jobId }) => jobId),
        [b.jobId],
      );
      assert.ok((await plan(a.jobId, 'failed')).line.options.includes('--array=1'));
    });
  });

  it('leaves no job queued when a later one is refused', async () => {
    write({ 'hpc.toml': `${PIPELINE}sbatch = ["--partition=none"]` });
    await assert.rejects(
      start('train'),
      /train was not started[^]*nvalid partition[^]*No job of its chain stays queued/,
    );
    assert.equal(await queued(), '');
    assert.equal(await there('ls data 2>/dev/null || true'), '', 'the first never ran');
  });

  it('cancels the first jobs once the link is back, if it drops half way #full', async () => {
    const questions = unattendedRun(laptop.cluster);
    const { run } = laptop.cluster;
    let stages = 0;
    const aboutStage = () => {
      if (++stages === 2) laptop.cluster.run = () => Promise.reject(new Error('The link is down.'));
      return questions.aboutStage();
    };
    await assert.rejects(
      start('train', { questions: { ...questions, aboutStage } }),
      /are held, and are cancelled once/,
    );
    assert.equal(await queued(), 'prepare PENDING');
    laptop.cluster.run = run;
    await laptop.workbench.chains.settle(laptop.workbench, laptop.cluster);
    assert.equal(await queued(), '');
    assert.deepEqual(await laptop.workbench.chains.all(), []);
  });

  it('shows what a failed stage blocked, and goes on from there with what is done #full', async () => {
    write({
      'hpc.toml': `${PIPELINE}args = ["{n}"]\nsweep = { n = [1, 2] }\n[runs.plot]\nafter = ["train"]\ncommand = "cat hpc-points/train/*/tries >plot"`,
      'train.sh': 'printf $1 >>tries; [ $(cat tries) != 2 ]',
    });
    const first = await launch('plot');
    const { all, jobs } = await launches();
    const blocked = blockedBy(launchWith(all, first.jobs[1].jobId)!, all, jobs);
    assert.deepEqual(
      blocked.map(({ jobId }) => jobId),
      [first.jobId],
    );
    assert.equal(await queued(), '');
    const request = { jobs: [{ cluster: laptop.cluster, id: first.jobId }], tasks: 'all' } as const;
    await assert.rejects(
      resubmitJobs(laptop.workbench, request, async () => file()),
      /It needs train, whose job/,
    );

    const second = await launch('plot', { goesOn: true });
    assert.deepEqual(second.names, ['train', 'plot']);
    assert.equal(await read(second, 'plot'), '122');
    await assert.rejects(start('plot', { goesOn: true }), /has succeeded or is on its way/);
  });

  it('gives a project no token until the user has agreed', async () => {
    write({ 'hpc.toml': '[runs.a]\ntokens = ["HF_TOKEN"]\ncommand = "echo $HF_TOKEN >seen"' });
    const questions = { ...unattendedRun(laptop.cluster), giveTokens: async () => {} };
    await assert.rejects(start('a', { questions }), /You have no token named HF_TOKEN/);
    await laptop.workbench.tokens.set({ name: 'HF_TOKEN', value: 'secret' });
    await assert.rejects(start('a'), /You have not agreed to give HF_TOKEN/);
    assert.equal(await queued(), '');
    await start('a', { questions });
    assert.equal(await read(await launch('a'), 'seen'), 'secret');
    await laptop.workbench.agreedTokens.takeBack('HF_TOKEN');
    await assert.rejects(start('a'), /You have not agreed/);
  });
});
