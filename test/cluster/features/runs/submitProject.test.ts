import assert from 'node:assert/strict';
import {
  chmodSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import * as path from 'node:path';
import { cancelled } from '../../../../src/base/errors';
import { codeOf } from '../../../../src/features/runs/code';
import { jobScriptPath } from '../../../../src/features/runs/project/paths';
import type { Questions } from '../../../../src/features/runs/project/questions';
import { submit } from '../../../../src/features/submit/submit';
import { scratchFolder } from '../../../support/helpers';
import { releasedOutput } from '../../../support/jobs';
import {
  asRoot,
  asUser,
  exec,
  HOME,
  jobField,
  liveJobs,
  onLogin,
  wrapProgram,
} from '../../../support/lab';
import { workspaceFile } from '../../../support/laptop';
import { AWKWARD_NAMES } from '../../../support/names';
import { commitAll, projectFile, writeFiles } from '../../../support/project';
import { answers, finish, jobScript, projectOnLaptop, REMOTE } from '../../../support/runs';

describe("a script's project", () => {
  const { laptop, at, write, there, send, run } = projectOnLaptop();
  const outside = scratchFolder();
  const JOB = jobScript('cat code.txt', 'sh');

  /** Submits as a user who expects just these questions, and drops the job. */
  const answering = async (given: Partial<Record<keyof Questions, unknown>>) => {
    const { questions, asked, checkAllAsked } = answers(given);
    const result = await send({ questions });
    checkAllAsked();
    await onLogin('scancel "$1"', result.jobId);
    return { ...result, asked };
  };

  it('goes with it, but for what is ignored, and later only what changed does', async () => {
    const awkward = [...AWKWARD_NAMES.map((name) => `odd/${name}`), '-', 'back\\n'];
    const tool = '\ufeff#!/bin/sh\r\necho tool\r\n';
    write({
      '.gitignore': 'data/',
      'data/big': '',
      'a.tmp': '',
      'bin/tool': tool,
      'a.csv': 'a\r\n',
    });
    write(Object.fromEntries(awkward.map((name) => [name, name])));
    await answering({});
    assert.equal(
      await there('LC_ALL=C ls; bin/tool; wc -c <a.csv'),
      '-\na.csv\nback\\n\nbin\ncode.txt\nhpc-runs\njob.sbatch\nodd\nout\ntool\n3',
    );
    assert.equal(readFileSync(at('bin/tool'), 'utf8'), tool);

    const inodes = async () =>
      (await there("find . -name '*hpc-*' -prune -o -type f -printf '%i %p\\0'")).split('\0');
    const before = await inodes();
    write({ 'code.txt': 'two' });
    utimesSync(at('a.csv'), 1, 1);
    await there('find . -type f -exec touch {} +');
    const { notes } = await answering({});
    const replaced = (await inodes()).filter((file) => !before.includes(file));
    assert.deepEqual([replaced.map((file) => file.split(' ')[1]), notes], [['./code.txt'], []]);

    // In one step, as the last submit may still be pruning in there.
    await onLogin('mv "$1" purged', REMOTE);
    await answering({});
    assert.equal(await there('cat code.txt ./-'), 'two-');
  });

  it('overwrites and deletes on the cluster only when told to', async () => {
    write({ gone: '', kept: '', edited: '' });
    await answering({});
    await there('printf theirs | tee code.txt >edited');
    const left = await answering({ changedOnCluster: 'leave' });
    assert.match(left.notes.join(), /own folder.*left so: code.txt, edited\./);

    write({ 'code.txt': 'two' });
    await assert.rejects(answering({ changedOnCluster: cancelled() }), { kind: 'cancelled' });
    const afterAnotherEdit = () => there('touch code.txt').then(() => 'overwrite');
    await assert.rejects(answering({ changedOnCluster: afterAnotherEdit }), /has just changed/);
    assert.deepEqual(await liveJobs(), []);
    const { asked } = await answering({ changedOnCluster: 'keep' });
    assert.deepEqual(asked.changedOnCluster, [
      { path: 'code.txt', wasSent: true },
      { path: 'edited', wasSent: true },
    ]);
    const { jobId, folder } = await answering({});
    assert.deepEqual([folder, await there('cat code.txt')], [REMOTE, 'theirs']);
    const { items } = await codeOf(laptop.workbench, laptop.cluster, {
      id: jobId,
      submitTime: null,
    });
    const recorded = await laptop.workbench.projects.versions.read(items, 'code.txt');
    assert.equal(String(recorded), 'theirs', 'the version says what the job saw');

    write({ 'code.txt': 'three' });
    rmSync(at('kept'));
    await answering({ changedOnCluster: 'overwrite', deletedHere: 'keep' });
    for (const file of ['gone', 'edited']) rmSync(at(file));
    assert.deepEqual((await answering({ deletedHere: 'delete' })).asked.deletedHere, ['gone']);
    assert.equal(
      await there('ls -I hpc-runs; cat code.txt'),
      'code.txt\nedited\njob.sbatch\nkept\nout\nthree',
    );
  });

  it('notices an edit that is made on the cluster just after a file has arrived', async () => {
    await wrapProgram(
      'find',
      `[[ $* == *./code.txt* && -f code.txt ]] && mkdir ~/edited 2>&- && printf two >code.txt
      exec /usr/bin/find "$@"`,
    );
    await answering({});
    assert.match(
      (await answering({ changedOnCluster: 'leave' })).notes.join(),
      /left so: code.txt\./,
    );
  });

  it('asks about an ignored file that the script names, and about a large upload', async () => {
    write({ '.gitignore': '*.sif', 'job.sbatch': `${JOB}ls env.sif built.sif`, 'env.sif': 'v1' });
    write({ 'built.sif': 'here', 'other.sif': '' });
    await onLogin('mkdir "$1"; printf there >"$1/built.sif"', REMOTE);
    await answering({ ignoredButNamed: 'send' });
    write({ 'env.sif': 'v2', 'job.sbatch': `${JOB}ls env.sif built.sif other.sif` });
    await answering({ ignoredButNamed: 'decline' });

    write({ 'huge.bin': '' });
    truncateSync(at('huge.bin'), 200 * 1024 * 1024);
    assert.deepEqual((await answering({ largeUpload: [] })).notes, ['Too much to send: huge.bin.']);
    assert.equal(
      await there('cat *.sif; ls *.sif huge* 2>&- || true'),
      'therev2built.sif\nenv.sif',
    );
  });

  it('offers an ignored folder that the script names, and keeps it up to date', async () => {
    write({ '.gitignore': 'data/', 'data/a': 'A', 'data/deep/b': 'B' });
    write({ 'job.sbatch': jobScript('cat data/a data/deep/*') });
    const { asked } = await answering({ ignoredButNamed: 'send' });
    assert.deepEqual(
      (asked.ignoredButNamed as { path: string }[]).map((offer) => offer.path),
      ['data/a', 'data/deep'],
    );
    write({ 'data/deep/c': 'C' });
    assert.equal((await run()).log, 'ABC');
  });

  it('arrives as it is after each kind of change', async () => {
    write({
      '.gitignore': '*.cfg',
      'a.cfg': 'old',
      tool: 'true',
      swap: 'file',
      'pair/x': 'x',
      'real/y': 'y',
    });
    await exec(['git', 'init', '-q', at()]);
    await exec(['git', '-C', at(), 'add', '-f', 'a.cfg']);
    symlinkSync('real', at('link'));
    symlinkSync('real', at('was-link'));
    await answering({});
    const tree = () =>
      there(
        "find . -mindepth 1 -name out -prune -o -name '*hpc-*' -prune -o -printf '%y %m %P %l\\n' | LC_ALL=C sort -k3",
      );
    assert.equal(await there('cat link/y'), 'y');

    const { atime, mtime } = statSync(at('code.txt'));
    write({ 'code.txt': 'two', 'a.cfg': 'new' });
    utimesSync(at('code.txt'), atime, mtime);
    chmodSync(at('tool'), 0o755);
    for (const name of ['swap', 'pair', 'was-link']) rmSync(at(name), { recursive: true });
    write({ 'swap/inside': 'in', pair: 'now a file', 'was-link/y': 'own' });
    await there('mkdir pair/__pycache__; touch pair/__pycache__/x.pyc');
    assert.equal((await answering({})).folder, REMOTE);
    assert.deepEqual((await tree()).split(/ ?\n/), [
      'f 644 .gitignore',
      'f 644 a.cfg',
      'f 644 code.txt',
      'f 744 job.sbatch',
      'l 777 link real',
      'f 644 pair',
      'd 755 real',
      'f 644 real/y',
      'd 755 swap',
      'f 644 swap/inside',
      'f 755 tool',
      'd 755 was-link',
      'f 644 was-link/y ',
    ]);
    assert.equal(await there('cat code.txt a.cfg real/y was-link/y'), 'twonewyown');

    chmodSync(at('tool'), 0o600);
    rmSync(at('real'), { recursive: true });
    symlinkSync('swap', at('real'));
    await answering({});
    assert.equal(await there('stat -c %a tool; cat link/inside'), '600\nin');
  });

  it('keeps what a job wrote in a folder that has become a file', async () => {
    write({ 'logs/.keep': '' });
    await answering({});
    await there('echo precious >logs/result');
    rmSync(at('logs'), { recursive: true });
    write({ logs: 'a file' });
    await answering({ changedOnCluster: 'overwrite' });
    assert.equal(await there('cat logs.before-*/result logs'), 'precious\na file');
  });

  it('makes nothing readable that was not, in either folder', async () => {
    write({ secret: '1', group: '1', 'closed/file': '1', theirs: '1', 'shut/file': '1' });
    chmodSync(at('secret'), 0o700);
    chmodSync(at('group'), 0o640);
    chmodSync(at('closed'), 0o700);
    chmodSync(at('job.sbatch'), 0o600);
    await answering({});
    await there('chmod 600 theirs; chmod 700 shut');
    await asRoot('login', 'chmod 750 "$1"', REMOTE);
    const MODES = 'stat -c %a secret group closed theirs shut job.sbatch | xargs';
    write({ secret: '2', group: '2', theirs: '2', 'shut/file': '2' });
    await send();
    write({ secret: '3', group: '3', theirs: '3', 'shut/file': '3' });
    const { folder } = await send();
    assert.notEqual(folder, REMOTE);
    for (const place of [REMOTE, folder])
      assert.equal(await onLogin(`cd "$1"; ${MODES}`, place), '700 640 700 600 700 700');
    assert.equal(
      await onLogin('cd "$1"; stat -c %a . .hpc-workbench-job-* | xargs', folder),
      '750 700',
    );
  });

  it('sends secrets, and what a link out of the project leads to, only when told to', async () => {
    writeFiles(outside(), { 'notes/a': 'private' });
    write({ '.env': 'KEY=s3cret', '.envrc': 's3cret' });
    symlinkSync(outside('notes'), at('notes'));
    const unasked = await send();
    await onLogin('scancel "$1"', unasked.jobId);
    assert.match(unasked.notes.join(), /Not sent: .env, .envrc, notes\./);
    assert.equal(await onLogin('grep -rlE "s3cret|private" . || true'), '');

    await answering({ withheld: 'send' });
    assert.equal(await there('stat -c %a .env; cat notes/a'), '600\nprivate');
    write({ '.env': 'KEY=new', '.netrc': 's3cret' });
    await answering({ withheld: 'decline' });
    await answering({});
    assert.equal(await there('cat .env; ls .netrc 2>&- || true'), 'KEY=new');
  });

  it('closes the secrets that an earlier release has sent for anyone to read', async () => {
    write({ '.env': 'KEY=s3cret' });
    // As then, it goes with no question.
    await submit(laptop.workbench, laptop.cluster, projectFile(at(), 'job.sbatch', ['!.env']), {});
    await there('chmod 644 .env');
    await send();
    assert.equal(await there('stat -c %a .env'), '600');
  });

  it('is left out of the folder once it is deleted here, with nobody to ask', async () => {
    write({ old: '', 'job.sbatch': jobScript('ls old* 2>&1') });
    mkdirSync(at('empty'));
    await answering({});
    rmSync(at('old'));
    const job = await send();
    assert.match(await finish(job), /No such file/);
    assert.equal(await there('ls -d old empty'), 'empty\nold');
  });

  it('runs the local code with nobody to ask, and loses nothing on the cluster', async () => {
    // No record says that we sent this script.
    await onLogin('mkdir "$1"; echo "#!/bin/sh" >"$1/job.sbatch"', REMOTE);
    const first = await send();
    assert.deepEqual(
      [await jobField(first.jobId, 'WorkDir'), await jobField(first.jobId, 'Name')],
      [first.folder, 'job.sbatch'],
    );
    assert.equal(await releasedOutput(first.jobId), 'one');

    await there('printf theirs >code.txt');
    write({ 'code.txt': 'two' });
    assert.equal(await releasedOutput((await send()).jobId), 'two');
    assert.equal(await there('cat job.sbatch code.txt'), '#!/bin/sh\ntheirs');
  });

  it('is recorded with its commit, beside the other records', async () => {
    const old = {
      host: 'hlrn',
      jobId: '1',
      name: 'a',
      workDir: '/',
      logPattern: null,
      submittedAt: 1,
      submission: { script: '/a', cwd: '/', sbatchArgs: [], args: [] },
    };
    writeFileSync(
      path.join(laptop.storage, 'jobs.json'),
      JSON.stringify({ version: 1, records: [old] }),
    );
    const commit = await commitAll(at());
    await send({ args: ['a b'] });
    const [kept, record] = await laptop.workbench.jobRecords.of(laptop.cluster);
    assert.deepEqual(kept, old);
    assert.deepEqual(record!.submission, {
      script: `${REMOTE}/${jobScriptPath(record!.origin!.run!.spareFolder!, 'job.sbatch')}`,
      cwd: REMOTE,
      sbatchArgs: ['--job-name=job.sbatch'],
      args: ['a b'],
    });
    const { run: recorded, ...origin } = record.origin!;
    assert.deepEqual(recorded?.request, { sbatchArgs: [], args: ['a b'], cwd: '.', tokens: [] });
    assert.deepEqual(origin, {
      uri: `file://${at('job.sbatch')}`,
      folderUri: `file://${at()}`,
      folder: REMOTE,
      commit,
      isDirty: false,
    });
  });

  it('is left as it is when it is on the cluster already', async () => {
    const scripts = { 'unix.sh': JOB, 'windows.sh': JOB.replaceAll('\n', '\r\n') };
    await onLogin('mkdir "$1"; printf "in place" >"$1/code.txt"', REMOTE);
    const outputs = Object.entries(scripts).map(async ([name, text], index) => {
      await there('printf %s "$2" >"$1"', name, text);
      const file = workspaceFile(name, text);
      const folder = { ...file.folder, clusterPath: REMOTE };
      const { jobId } = await submit(laptop.workbench, laptop.cluster, { ...file, folder }, {});
      assert.equal((await jobField(jobId, 'Command')) === `${REMOTE}/${name}`, index === 0);
      return releasedOutput(jobId);
    });
    assert.deepEqual(await Promise.all(outputs), ['in place', 'in place']);

    assert.equal(
      await there('grep -lc "\r" *.sh; ls ~/hpc-workbench'),
      'windows.sh\nreceipts\nscripts',
    );
  });

  it('gives tokens to the jobs that pick them, through a private file alone', async () => {
    const { tokens } = laptop.workbench;
    const value = `s3cret '$(id)" \\ # x`;
    await tokens.set({ name: 'HF_TOKEN', value });
    await tokens.set({ name: 'OTHER', value: 's3cret-unpicked' });
    await tokens.set({ name: 'ghcr.io', user: '$me', value: 's3cret-login' });
    const header = '#SBATCH --hold -o out/%j --export=NONE\n';
    write({
      'a.sh': `#!/bin/bash\n${header}printenv HF_TOKEN OTHER APPTAINER_DOCKER_USERNAME; echo $LINENO`,
      'a.pl': `#!/usr/bin/perl\n${header}print $ENV{HF_TOKEN}, @ARGV;`,
    });
    const options = { tokens: ['HF_TOKEN', 'ghcr.io'], args: ['!'] };
    const ids = [(await send(options, 'a.sh')).jobId, (await send(options, 'a.pl')).jobId];

    const holders = 'grep -rl s3cret . | xargs -r stat -c "%a %n"';
    assert.match(await onLogin(holders), /^600 \.\/hpc-workbench\/tokens\/\w+$/);
    await assert.rejects(asUser('colleague', `cat ${HOME}/hpc-workbench/tokens/*`), /cat: /);
    const seen = await onLogin('scontrol show job; scontrol write batch_script "$1" -', ids[0]!);
    const stored = await exec(['grep', '-rh', '', laptop.storage]);
    assert.doesNotMatch([seen, stored, ...laptop.log].join(), /s3cret/);
    assert.deepEqual(await Promise.all(ids.map(releasedOutput)), [`${value}\n$me\n3`, `${value}!`]);

    await tokens.withdraw(laptop.cluster, 'ghcr.io');
    assert.equal(await onLogin('grep -o "# [^ ]*$" hpc-workbench/tokens/*'), '# HF_TOKEN');
    await assert.rejects(send({ tokens: ['TYPO'] }), /no token named TYPO/);
  });

  it("runs a plain script in a preset's environment", async () => {
    await onLogin('mkdir -p venv/bin; echo "export WHERE=venv" >venv/bin/activate');
    write({ 'plain.sh': '#!/bin/sh\r\necho "$WHERE $SLURM_JOB_NAME $1"\r\n' });
    const options = { environment: { venv: '~/venv' }, sbatchArgs: ['-H', '-o', 'out/%j'] };
    const { jobId } = await send({ ...options, args: ['a  b'] }, 'plain.sh');
    // The job reads this file as it starts, unlike a batch script.
    write({ 'plain.sh': 'echo edited' });
    assert.match((await send(options, 'plain.sh')).notes.join(), /own folder/);
    assert.equal(await releasedOutput(jobId), 'venv plain.sh a  b');
  });
});
