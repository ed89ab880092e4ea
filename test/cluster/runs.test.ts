import assert from 'node:assert/strict';
import { readFileSync, rmSync, truncateSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { differences } from '../../src/workflows/project/version';
import { codeNow, codeOf, restore } from '../../src/workflows/runs/code';
import { sendChanges } from '../../src/workflows/runs/send';
import { submit } from '../../src/workflows/submit/submit';
import { scratchFolder } from '../support/helpers';
import { untilAccounted } from '../support/jobs';
import { jobField, onLogin } from '../support/lab';
import { workspaceFile } from '../support/laptop';
import { projectFile } from '../support/project';
import { answers, finish, jobScript, projectOnLaptop, REMOTE } from '../support/runs';

describe("a job's code", () => {
  const { laptop, at, write, there, send, run, prune } = projectOnLaptop();
  const elsewhere = scratchFolder();

  it('stays as it was at submit, whatever is sent later', async () => {
    write({ 'job.sbatch': jobScript('. ./call.sh; ls *.txt'), 'call.sh': 'sh other.sbatch' });
    write({ 'other.sbatch': '#!/bin/sh\n#SBATCH -t 1\necho first' });
    const first = await send();
    const same = await send();
    write({ 'new.txt': '' });
    const second = await send();
    write({ 'other.sbatch': '#!/bin/sh\n#SBATCH -t 1\necho third' });
    rmSync(at('code.txt'));
    const third = await send();
    assert.deepEqual([first.folder, same.folder], [REMOTE, REMOTE]);
    assert.match(second.notes.join(), new RegExp(`own folder, hpc-runs/.*${first.jobId}.* need`));
    assert.deepEqual(await Promise.all([first, second, third].map(finish)), [
      'first\ncode.txt',
      'first\ncode.txt\nnew.txt',
      'third\nnew.txt',
    ]);
    assert.equal(await jobField(third.jobId, 'Name'), 'job.sbatch');
  });

  it("is kept for anyone's job in the folder, also from a send with no job", async () => {
    await onLogin('mkdir elsewhere; ln -s elsewhere "$1"', REMOTE);
    await run();
    const byHand = { jobId: await there('sbatch --parsable job.sbatch'), folder: REMOTE };
    write({ 'code.txt': 'two' });
    const sending = (usedByJobs: string) =>
      sendChanges(
        laptop.workbench,
        laptop.cluster,
        projectFile(at(), 'code.txt').folder,
        answers({ usedByJobs }),
      );
    assert.match((await sending('leave')).notes.join(), /Not sent, as jobs need .*: code.txt\./);
    const { folder } = await sending('own-folder');
    assert.equal((await run()).log, 'two');
    await prune();
    assert.deepEqual(
      [await finish(byHand), await onLogin('cat "$1/code.txt"', folder)],
      ['one', 'two'],
    );
  });

  it('comes back for a waiting job after a purge', async () => {
    const waiting = await send();
    await there('rm code.txt');
    assert.equal((await send()).folder, REMOTE);
    assert.equal(await finish(waiting), 'one');
  });

  it('is never missing in silence from an own folder that was purged', async () => {
    write({ 'job.sbatch': jobScript('cat code.txt same'), same: '!' });
    await send();
    write({ 'code.txt': 'two' });
    const [mended, lost] = [await send(), await send()];
    await onLogin('rm "$1/same" "$2/code.txt"', mended.folder, lost.folder);
    assert.equal(await finish(mended), 'two!');
    assert.match(await finish(lost), /^HPC Workbench: code.txt has been deleted .* same code\.$/);
  });

  it('is what make builds, whatever was built by hand or by the job before it', async () => {
    write({ Makefile: 'program: code.txt\n\tcat code.txt >program' });
    write({ 'job.sbatch': jobScript('make -s; cat program') });
    const first = await send();
    write({ 'code.txt': 'two' });
    const chained = await send({ sbatchArgs: [`--dependency=afterok:${first.jobId}`] });
    await there('make -s; touch -d "1 hour ago" program code.txt');
    write({ 'code.txt': 'three' });
    assert.equal((await run()).log, 'three');
    await there('cat program >was; rm program');
    assert.deepEqual(
      [await there('cat was'), await finish(first), await finish(chained)],
      ['one', 'one', 'two'],
    );
  });

  it('is what an editable install imports, and hides no installed module', async () => {
    write({
      'src/lab/__init__.py': 'V = 1',
      'src/json.py': 'raise SystemExit',
      'flat/__init__.py': 'V = 1',
    });
    const python = `~/env/bin/python -c 'import lab, flat, json; print(lab.V, flat.V, json.dumps(0))'`;
    write({
      'job.sbatch': jobScript(
        `cd /; ${python}; PYTHONPATH=~/site:$PYTHONPATH srun ${python}; PYTHONPATH=. ${python}`,
      ),
    });
    const first = await send();
    // As pip leaves them: a path, and a finder. A site's module brings its own sitecustomize.
    await onLogin(
      `mkdir site; touch site/sitecustomize.py; python3 -m venv --without-pip env; cd env/lib/*/site-packages; echo "$1/src" >lab.pth
       echo "import finder" >flat.pth; cat >finder.py <<END
import sys, importlib.util
class Finder:
    def find_spec(name, path, target=None):
        if name == "flat": return importlib.util.spec_from_file_location(name, "$1/flat/__init__.py")
sys.meta_path.append(Finder)
END`,
      REMOTE,
    );
    write({ 'src/lab/__init__.py': 'V = 2', 'flat/__init__.py': 'V = 2' });
    const jobs = [first, await send(), await send({ sbatchArgs: ['--export=NONE'] })];
    assert.deepEqual(await Promise.all(jobs.map(finish)), [
      '1 1 0\n1 1 0\n1 1 0',
      '2 2 0\n2 2 0\n2 2 0',
      '2 2 0\n2 2 0\n2 2 0',
    ]);
  });

  for (const shell of ['bash', 'sh', 'zsh']) {
    it(`is what ${shell} finds by the full path, through a link, and from inside the data`, async () => {
      const steps = [
        `cat "${REMOTE}/code.txt" ~/my\\ project/code.txt "$HOME/my project/big/1"`,
        '(cd ~/shortcut && cat code.txt)',
        'P="/home/$USER/my project"; cat "$P/code.txt" ~/shortcut/code.txt',
        '(cd big && cat ../code.txt)',
        '(cd "$(dirname "$(scontrol show job $SLURM_JOB_ID | sed -n "s/ *Command=//p")")" && cat code.txt)',
      ];
      write({ 'job.sbatch': jobScript(['set -eu', ...steps].join('\n'), shell) });
      await send();
      await there('ln -s "$PWD" ~/shortcut; mkdir big; touch big/{1..200}');
      write({ 'code.txt': 'two ' });
      assert.equal((await run()).log, 'two '.repeat(7));
    });
  }

  it('gets a warning first where a full path leads past its folder', async () => {
    await send();
    await there('mkdir big; touch big/{1..1100}');
    write({ 'job.sbatch': jobScript('cd big; python3 ../a.py; cd ..; python3 a.py') });
    write({ 'a.py': `open("${REMOTE}/code.txt")` });
    const { questions, asked } = answers({ goOnDespite: undefined });
    await send({ questions });
    assert.match(
      String(asked.goOnDespite),
      /^a.py names the project's folder by its full path.*,big is too large/,
    );
  });

  it('shares no large file that a job could change', async () => {
    write({
      'job.sbatch': jobScript('for f in *.bin; do echo >>$f; done 2>&1; wc -c *.bin'),
      'a.bin': '',
      'huge.bin': '',
    });
    truncateSync(at('a.bin'), 40 << 20);
    truncateSync(at('huge.bin'), 257 << 20);
    const { questions } = answers({ largeUpload: (files: unknown) => files, checkRoom: undefined });
    const jobs = [
      await send({ questions, wantsOwnFolder: true }),
      await send({ wantsOwnFolder: true }),
    ];
    for (const job of jobs) {
      const log = await finish(job);
      assert.match(log, /huge.bin: Permission denied/);
      assert.deepEqual(log.match(/\d+(?= \w+\.bin)/g), [`${(40 << 20) + 1}`, `${257 << 20}`]);
    }
    assert.equal(await there('wc -c <a.bin; ls hpc-runs/.large | wc -l'), `${40 << 20}\n1`);
  });

  it('moves with its job if a project on the cluster is edited while that waits', async () => {
    const script = jobScript('cat code.py data/set; echo done >result');
    await onLogin(
      'mkdir -p "$1/data"; cd "$1"; printf one >code.py; printf +set >data/set; printf %s "$2" >job.sh',
      REMOTE,
      script,
    );
    const file = workspaceFile('job.sh', script);
    const inPlace = { ...file, folder: { ...file.folder, exclude: [], clusterPath: REMOTE } };
    const first = await submit(laptop.workbench, laptop.cluster, inPlace, {});
    await there('printf two >code.py');
    const second = await submit(laptop.workbench, laptop.cluster, inPlace, {});
    assert.deepEqual([first.folder, second.folder], [REMOTE, REMOTE]);
    assert.match(await finish(first), /has changed since the submit.*\none\+set$/);
    assert.equal(await there('ls hpc-runs/*/result | wc -l; ls result 2>&- || true'), '1');
    assert.equal(await finish(second), 'two+set');
    await prune();
    assert.equal(await there('cat code.py result; ls hpc-runs/*'), 'twodone\nresult');
  });

  it('can be compared and restored, uncommitted as it was', async () => {
    write({ 'lib/a.py': 'a', gone: '', 'crlf.sh': 'a\r\n' });
    const { jobId } = await send();
    write({ 'code.txt': 'two', added: '' });
    rmSync(at('gone'));
    const { workbench, cluster } = laptop;
    const code = await codeOf(workbench, cluster, { id: jobId, submitTime: null });
    const now = await codeNow(workbench, cluster, projectFile(at(), 'code.txt').folder, code);
    assert.deepEqual(
      differences(code.items, now).map(({ path, before, after }) => [path, !!before, !!after]),
      [
        ['added', false, true],
        ['code.txt', true, true],
        ['gone', true, false],
      ],
    );
    assert.deepEqual(await restore(workbench.projects.versions, code.items, elsewhere('then')), []);
    assert.equal(
      readFileSync(elsewhere('then/code.txt'), 'utf8') + readFileSync(elsewhere('then/lib/a.py')),
      'onea',
    );
    await assert.rejects(
      restore(workbench.projects.versions, code.items, elsewhere('then')),
      /Can't write/,
    );
    assert.equal(readFileSync(elsewhere('then/code.txt'), 'utf8'), 'one');
  });
});

describe("a job's results and inputs", () => {
  const { at, write, there, send, run, rerun, plan, prune, resultsOf } = projectOnLaptop();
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
      `./.hpc-workbench/inherited ./models/best ./out/${second.jobId}`,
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
    assert.equal(
      await onLogin('cd "$1"; find . -type l | sort | xargs', job.folder),
      './big ./sets',
    );
  });

  it('lack what another job writes in the project while it waits, and code that is sent later', async () => {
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

  it('include a data set that a job downloaded once the user has said so', async () => {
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

  it('are not written over by a job for which they were called an input', async () => {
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

  it('stay apart where outputs is a link to scratch, also in a chain', async () => {
    write({ 'job.sbatch': jobScript('cp code.txt outputs/best') });
    write({ 'eval.sbatch': jobScript('cat outputs/best') });
    await onLogin('mkdir -p "$1" disk/out; ln -s ~/disk/out "$1/outputs"', REMOTE);
    const first = await send();
    write({ 'code.txt': 'two' });
    const second = await send();
    const after = await send({ sbatchArgs: [`-dafterok:${second.jobId}`] }, 'eval.sbatch');
    for (const job of [first, second]) await finish(job);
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

  it('are offered to the next stage if they are in an own folder', async () => {
    write({ 'job.sbatch': TRAIN, 'eval.sbatch': jobScript('cat models/best') });
    await run();
    write({ 'code.txt': 'two' });
    const { jobId } = await run({ wantsOwnFolder: true, ...answers({ shareResults: [] }) });
    await untilAccounted([jobId]);
    const unasked = await run({}, 'eval.sbatch');
    assert.match(unasked.notes.join(), new RegExp(`doesn't see models/best as job ${jobId}`));
    assert.equal(unasked.log, 'one');
    assert.equal((await run(answers({ followJob: true }), 'eval.sbatch')).log, 'two');
    assert.equal((await run(answers({}), 'eval.sbatch')).log, 'two');
  });

  it('include all that the jobs before it in a chain wrote, across edits', async () => {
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
    write({ 'job.sbatch': `${stage('c')}ls many | wc -l`, 'code.txt': 'three ' });
    const c = await send(after(b));
    const [, second, third] = await Promise.all([a, b, c].map(finish));
    assert.match(second!, /too much to copy.*\ntwo a\na$/);
    assert.match(third!, /three a\nb\nb\n10100$/);
    assert.equal(
      await there('cat stages/last "$1/stages/last"; ls stages | xargs', b.folder),
      'a\nb\na last',
    );
    assert.deepEqual((await resultsOf(c.jobId)).names, [
      `out/${c.jobId}`,
      'stages/c',
      'stages/last',
    ]);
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

  it("are found again by a rerun in the project's folder, with the code of then", async () => {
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

  it('are never swapped for a later version of what a rerun had read', async () => {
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
    assert.deepEqual((await plan(first.jobId, 'failed')).line, ['--array=2,4', 'job.sbatch']);
    const again = await rerun(first.jobId, 'failed');
    await finish(again);
    const rows = Array.from({ length: 20 }, (_, row) => `one ${row + 1}`);
    assert.equal(await onLogin('cd "$1"; sort -nk2 rows.*', again.folder), rows.join('\n'));
  });
});
