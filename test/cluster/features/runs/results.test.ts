import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { codeOf } from '../../../../src/features/runs/code';
import { findSharing } from '../../../../src/features/runs/sharing';
import { untilAccounted } from '../../../support/jobs';
import { onLogin } from '../../../support/lab';
import { answers, finish, jobScript, projectOnLaptop, REMOTE } from '../../../support/runs';

describe("a job's results and inputs", () => {
  const { laptop, at, write, there, send, run, rerun, plan, prune, resultsOf } = projectOnLaptop();
  const TRAIN = jobScript('cat models/best 2>&-; mkdir -p models; cp code.txt models/best');
  /** Slurm tells the end of a job to the second. */
  const untilLater = () => setTimeout(1100);

  it('stay apart from those of other jobs, and outlast its code', async () => {
    write({ 'job.sbatch': TRAIN });
    const first = await run();
    write({ 'code.txt': 'two' });
    const { questions, asked } = answers({ shareResults: [] });
    const second = await run({ wantsOwnFolder: true, questions });
    assert.deepEqual([second.log, asked.shareResults], ['', ['models']]);
    await run({ wantsOwnFolder: true, questions: answers({}).questions });
    await prune();
    assert.equal(await there('cat models/best "$1/models/best"', second.folder), 'onetwo');
    assert.equal(
      await onLogin('cd "$1"; find . ! -type d | LC_ALL=C sort | xargs', second.folder),
      `./.hpc-workbench/inherited ./.hpc-workbench/start.sh ./models/best ./out/${second.jobId}`,
    );
    assert.deepEqual((await resultsOf(first.jobId)).names, ['models/best', `out/${first.jobId}`]);
    assert.deepEqual((await resultsOf(second.jobId)).names, ['models/best', `out/${second.jobId}`]);
  });

  it('include the data that is put in the project, before the submit or after', async () => {
    const read =
      'cat data/raw big/1 sets/a/1 late/x; ls data; echo mine >results/r; echo mine >data/new';
    write({
      'job.sbatch': jobScript('echo c >data/cache; echo r >results/r'),
      'read.sbatch': jobScript(read),
      'sets/.gitkeep': '',
    });
    await onLogin(
      'mkdir -p "$1"/{data,big,results,sets/a}; cd "$1"; printf R >data/raw; touch {big,sets/a}/{1..3000}; printf B | tee big/1 >sets/a/1',
      REMOTE,
    );
    await run();
    const job = await send({ wantsOwnFolder: true }, 'read.sbatch');
    await untilLater();
    await there('mkdir late; echo L >late/x');
    assert.equal(await finish(job), 'RBBL\nraw');
    assert.equal(await there('cat results/r; ls data | xargs'), 'r\ncache raw');
    assert.equal(await onLogin('cd "$1"; find * -type l | sort | xargs', job.folder), 'big sets');
  });

  it('lack what another job writes in the project while it waits, and code that is sent later #full', async () => {
    write({ 'job.sbatch': TRAIN, 'look.sbatch': jobScript('ls') });
    const first = await send();
    write({ 'code.txt': 'two' });
    const second = await send({}, 'look.sbatch');
    await finish(first);
    await untilLater();
    write({ 'later.py': '' });
    assert.equal((await send()).folder, REMOTE);
    assert.equal(await finish(second), 'code.txt\njob.sbatch\nlook.sbatch\nout');
  });

  it('include a data set that a job downloaded once the user has said so #full', async () => {
    write({
      'get.sbatch': jobScript('mkdir set; echo S >set/x'),
      'job.sbatch': jobScript('cat set/x 2>&1'),
    });
    await run({}, 'get.sbatch');
    assert.match((await run({ wantsOwnFolder: true })).log, /No such file/);
    assert.equal(
      (await run({ wantsOwnFolder: true, ...answers({ shareResults: ['set'] }) })).log,
      'S',
    );
    assert.equal((await run({ wantsOwnFolder: true })).log, 'S');
  });

  it('are not written over by a job for which they were called an input #full', async () => {
    write({ 'job.sbatch': jobScript('ls data | wc -l; cp code.txt data/cache') });
    await onLogin('mkdir -p "$1/data"; touch "$1"/data/{1..500}', REMOTE);
    await run();
    write({ 'code.txt': 'two' });
    const job = await run({
      wantsOwnFolder: true,
      ...answers({ shareResults: ['data'], checkRoom: undefined }),
    });
    assert.equal(job.log, '501');
    await prune();
    assert.equal(await there('cat data/cache "$1"/data/*', job.folder), 'onetwo');
  });

  it('stay apart where outputs is a link to scratch, also in a chain #full', async () => {
    write({ 'job.sbatch': jobScript('cp code.txt outputs/best') });
    write({ 'eval.sbatch': jobScript('cat outputs/best') });
    await onLogin('mkdir -p "$1" disk/out; ln -s ~/disk/out "$1/outputs"', REMOTE);
    const first = await send();
    write({ 'code.txt': 'two' });
    const second = await send();
    const after = await send({ sbatchArgs: [`-dafterok:${second.jobId}`] }, 'eval.sbatch');
    for (const job of [first, second]) assert.equal(await finish(job), '');
    assert.equal(await finish(after), 'two');
    await prune();
    assert.equal(await there('cat outputs/best ~/disk/out.hpc-runs/*/best'), 'onetwo');
    assert.deepEqual((await resultsOf(second.jobId)).names, [
      `out/${second.jobId}`,
      'outputs/best',
    ]);
  });

  it('include a checkpoint that is saved after a cancel', async () => {
    const save = 'sleep 1.5; mkdir models; touch models/best; exit';
    write({ 'job.sbatch': jobScript(`trap '${save}' TERM; touch ~/ready; sleep 99 & wait`) });
    const { jobId, folder } = await send();
    await onLogin('scontrol release $1; until [ -e ready ]; do sleep 0.1; done; scancel $1', jobId);
    await finish({ jobId, folder });
    assert.deepEqual((await resultsOf(jobId)).names, ['models/best', `out/${jobId}`]);
  });

  it('are offered to the next stage if they are in an own folder #full', async () => {
    write({ 'job.sbatch': TRAIN, 'eval.sbatch': jobScript('cat models/best') });
    await run();
    write({ 'code.txt': 'two' });
    const { jobId } = await run({ wantsOwnFolder: true, ...answers({ shareResults: [] }) });
    await untilAccounted([jobId]);
    const unasked = await run({}, 'eval.sbatch');
    assert.match(unasked.notes.join(), new RegExp(`copy of models/best from job ${jobId}`));
    assert.equal(unasked.log, 'two');
    const asked = answers({ followJob: true });
    assert.equal((await run(asked, 'eval.sbatch')).log, 'two');
    asked.checkAllAsked();
    const again = await run(answers({}), 'eval.sbatch');
    assert.equal(again.log, 'two');
    assert.match(again.notes.join(), new RegExp(`with the results of job ${jobId} again`));

    // An answer holds for one script, and only if its submit goes ahead.
    write({ 'plot.sbatch': jobScript('cat models/best') });
    rmSync(at('eval.sbatch'));
    const stopped = answers({ followJob: true, deletedHere: new Error('Escape') });
    await assert.rejects(send(stopped, 'plot.sbatch'), /Escape/);
    const declined = answers({ followJob: false, deletedHere: 'keep' });
    assert.equal((await run(declined, 'plot.sbatch')).log, 'one');

    // Nor does a rerun of a version that has the kept file bring that question back.
    await finish(await rerun(jobId));
    await send(answers({ followJob: false }), 'plot.sbatch');
  });

  it('reach the stage that the newest features are for, without its own earlier ones #full', async () => {
    write({ 'job.sbatch': jobScript('cat features model 2>&-; cp code.txt model') });
    write({ 'prepare.sbatch': jobScript('cp code.txt features') });
    await run({}, 'prepare.sbatch');
    await run();
    const stage = async (code: string, file: string, wantsOwnFolder = false) => {
      write({ 'code.txt': code });
      await untilLater();
      const job = await run({ wantsOwnFolder }, file);
      await untilAccounted([job.jobId]);
      return job.log;
    };
    await stage('two', 'job.sbatch', true);
    await stage('three', 'prepare.sbatch');
    assert.equal(await stage('four', 'job.sbatch'), 'three');
  });

  it('include all that the jobs before it in a chain wrote, across edits #full', async () => {
    const stage = (name: string) =>
      jobScript(
        `cat code.txt stages/* 2>&-; mkdir -p stages; echo ${name} | tee stages/last >stages/${name}`,
      );
    const after = ({ jobId }: { jobId: string }) => ({
      sbatchArgs: [`--dependency=afterok:${jobId}`],
    });
    write({ 'job.sbatch': `${stage('a')}mkdir many; touch many/{1..10100}` });
    const a = await send();
    write({ 'job.sbatch': stage('b'), 'code.txt': 'two ' });
    const b = await send(after(a));
    write({ 'job.sbatch': `${stage('c')}ls many | wc -l; echo c >many/1`, 'code.txt': 'three ' });
    const c = await send(after(b));
    const [, second, third] = await Promise.all([a, b, c].map(finish));
    assert.equal(second, 'two a\na');
    assert.match(third!, /three a\nb\nb\n10100$/);
    assert.equal(
      await there('cat many/1 stages/last "$1/stages/last"; ls stages | xargs', b.folder),
      'a\nb\na last',
    );
    assert.deepEqual((await resultsOf(c.jobId)).names, [
      'many/1',
      `out/${c.jobId}`,
      'stages/c',
      'stages/last',
    ]);
  });

  it("are too many to copy if they are a data set, which is linked on the user's word #full", async () => {
    write({ 'job.sbatch': jobScript('mkdir set; cd set; seq 100001 | xargs touch') });
    write({ 'read.sbatch': jobScript('ls set/ | wc -l') });
    const first = await send();
    write({ 'code.txt': 'two' });
    const second = await send({ sbatchArgs: [`-dafterok:${first.jobId}`] }, 'read.sbatch');
    await finish(first);
    assert.match(await finish(second), /over 100000 files in set.*Choose Shared Inputs/);
    const { workbench, cluster } = laptop;
    const { run: placed } = await codeOf(workbench, cluster, {
      id: second.jobId,
      submitTime: null,
    });
    const sharing = await findSharing(workbench, cluster, placed);
    assert.deepEqual(sharing.lacking, ['set']);
    await sharing.answer(['set']);
    assert.equal(await finish(await rerun(second.jobId)), '100001');
  });

  it('are listed whole, with what a later job has written over', async () => {
    write({
      'job.sbatch': jobScript(
        'mkdir -p deep/er; touch deep/er/{1..1200}; cp code.txt best; echo >>notes.txt',
      ),
      'notes.txt': '',
    });
    await onLogin('mkdir -p "$1/data"; touch "$1/data/set"', REMOTE);
    const first = await run();
    write({ 'job.sbatch': jobScript('cp code.txt best; touch second'), 'code.txt': 'two' });
    const second = await run(answers({ changedOnCluster: 'keep' }));
    const { names, overwritten, later, files } = await resultsOf(first.jobId);
    assert.equal(names.filter((name) => name.startsWith('deep/')).length, 1200);
    assert.deepEqual(names.slice(1200), ['notes.txt', `out/${first.jobId}`]);
    assert.deepEqual(
      files.filter(({ isCode }) => isCode).map(({ name }) => name),
      ['notes.txt'],
    );
    assert.deepEqual(
      [overwritten, later],
      [[{ name: 'best', jobId: second.jobId }], [second.jobId]],
    );
    assert.deepEqual((await resultsOf(second.jobId)).names, [
      'best',
      `out/${second.jobId}`,
      'second',
    ]);
  });

  it("are found again by a rerun in the project's folder, with the code of then #full", async () => {
    write({
      'job.sbatch': jobScript('cat code.txt kept 2>&-; ls *.py 2>&-; printf "+%s" "$1" >kept'),
      'old.py': '',
    });
    const first = await run({ args: ['a "b"  $c'] });
    write({ 'job.sbatch': jobScript('cat code.txt; ls *.py'), 'code.txt': 'two', 'new.py': '' });
    rmSync(at('old.py'));
    await run(answers({ deletedHere: 'delete' }));
    const again = await rerun(first.jobId);
    assert.deepEqual([again.folder, await finish(again)], [REMOTE, 'one+a "b"  $cold.py']);
    const today = await run(answers({}));
    assert.deepEqual([today.folder, today.log], [REMOTE, 'twonew.py']);
  });

  it("are found again by a rerun, and no other job's are", async () => {
    write({
      'job.sbatch': jobScript(
        'cat ckpt/* 2>&-; mkdir -p ckpt; cp code.txt ckpt/$(cat code.txt); cp code.txt last',
      ),
    });
    const first = await run();
    write({ 'code.txt': 'two' });
    await run();
    const again = await rerun(first.jobId);
    assert.match(again.notes.join(), /own folder.*has written over last/);
    assert.equal(await finish(again), 'one');
    await prune();
    const third = await rerun(again.jobId);
    assert.deepEqual([third.folder, await finish(third)], [again.folder, 'one']);
    assert.equal(await there('cat last code.txt'), 'twotwo');
  });

  it('keep a link such as latest, which leads to the copy, in a rerun and in a chain #full', async () => {
    const save =
      'mkdir -p ckpt/1; echo $SLURM_JOB_ID >ckpt/1/by; ln -s 1 ckpt/near; ln -s "$PWD/ckpt/1" latest';
    write({
      'job.sbatch': jobScript(
        `if cat {ckpt/near,latest}/by 2>&-; then echo later >latest/by; else ${save}; fi`,
      ),
    });
    const first = await send();
    write({ 'code.txt': 'two' });
    const next = await send({ sbatchArgs: [`-dafterok:${first.jobId}`] });
    await finish(first);
    assert.equal(await finish(next), `${first.jobId}\n${first.jobId}`);
    write({ 'held.sbatch': jobScript('') });
    await send({}, 'held.sbatch');
    assert.equal(await finish(await rerun(first.jobId)), `${first.jobId}\n${first.jobId}`);
    assert.equal(await there('cat latest/by'), first.jobId);
  });

  it("are told from those of a dependency that ended in the second of the job's start", async () => {
    // It ends early in a second, so that the next job starts in the same one.
    write({
      'job.sbatch': jobScript(
        'sleep 0.$(printf %09d $((999999999 - 10#$(date +%N)))); touch first',
      ),
    });
    write({ 'next.sbatch': '#!/bin/bash\n#SBATCH -o out/%j\ntouch next' });
    const first = await send();
    const next = await send({ sbatchArgs: [`-dafterok:${first.jobId}`] }, 'next.sbatch');
    for (const job of [first, next]) await finish(job);
    const [one, other] = [await resultsOf(first.jobId), await resultsOf(next.jobId)];
    assert.deepEqual([one.names, one.concurrent], [['first', `out/${first.jobId}`], []]);
    assert.deepEqual([other.names, other.concurrent], [['next', `out/${next.jobId}`], []]);
  });

  it('are never swapped for a later version of what a rerun had read #full', async () => {
    write({ 'prepare.sbatch': jobScript('mkdir -p features; cp code.txt features/x') });
    write({ 'job.sbatch': jobScript('cat features/x 2>&1') });
    const prepare = await send({}, 'prepare.sbatch');
    const first = await send({ sbatchArgs: [`-dafterok:${prepare.jobId}`] });
    for (const job of [prepare, first]) await finish(job);
    await untilLater();
    write({ 'code.txt': 'two' });
    await run({}, 'prepare.sbatch');
    const again = await rerun(first.jobId);
    assert.match(again.notes.join(), /Written again since job \d+ read it.*features\/x/);
    assert.match(await finish(again), /No such file/);
  });

  it('are completed by a rerun of the failed tasks, which see the first array', async () => {
    const shard =
      'seq $SLURM_ARRAY_TASK_ID $SLURM_ARRAY_TASK_COUNT 20 | sed "s/^/$(cat code.txt) /" >rows.$SLURM_ARRAY_TASK_ID';
    write({
      'job.sbatch': `#!/bin/bash\n#SBATCH -a 1-4\n[[ $SLURM_ARRAY_TASK_ID = [13] || -e ~/fixed ]] || exit 1\nsrun bash -c '${shard}'`,
    });
    const first = await run();
    await untilAccounted([first.jobId], 4);
    write({ 'code.txt': 'two', 'held.sbatch': jobScript('') });
    await send({}, 'held.sbatch');
    await onLogin('touch fixed');
    assert.deepEqual((await plan(first.jobId, 'failed')).line, {
      options: ['--array=2,4'],
      command: ['job.sbatch'],
    });
    const again = await rerun(first.jobId, 'failed');
    await finish(again);
    const rows = Array.from({ length: 20 }, (_, row) => `one ${row + 1}`);
    assert.equal(await onLogin('cd "$1"; sort -nk2 rows.*', again.folder), rows.join('\n'));
  });
});
