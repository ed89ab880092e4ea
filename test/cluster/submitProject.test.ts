import assert from 'node:assert/strict';
import { readFileSync, rmSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import * as path from 'node:path';
import { cancelled } from '../../src/base/errors';
import type { Questions } from '../../src/workflows/project/questions';
import { submit, type SubmitOptions } from '../../src/workflows/submit/submit';
import { scratchFolder } from '../support/helpers';
import { releasedOutput } from '../support/jobs';
import { asUser, exec, HOME, jobField, liveJobs, onLogin, wrapProgram } from '../support/lab';
import { Laptop, workspaceFile } from '../support/laptop';
import { AWKWARD_NAMES } from '../support/names';
import { commitAll, projectFile, writeFiles } from '../support/project';

describe("a script's project", () => {
  const laptop = new Laptop();
  const at = scratchFolder();
  const REMOTE = `${HOME}/my project`;
  const JOB = '#!/bin/sh\n#SBATCH --hold -o out/%j\ncat code.txt\n';
  const write = (files: Record<string, string | Buffer>) => writeFiles(at(), files);
  const there = (script: string, ...args: string[]) =>
    onLogin(`cd "${REMOTE}"; ${script}`, ...args);
  const send = (options: SubmitOptions = {}, file = 'job.sbatch') =>
    submit(laptop.workbench, laptop.cluster, projectFile(at(), file, ['*.tmp']), options);

  /** Submits as a user who expects just these questions, and drops the job. */
  const answering = async (answers: Partial<Record<keyof Questions, unknown>>) => {
    const asked: Record<string, unknown> = {};
    const questions = new Proxy({} as Questions, {
      get: (_, name: keyof Questions) => async (subject: unknown) => {
        asked[name] = subject;
        if (answers[name] instanceof Error) throw answers[name];
        if (typeof answers[name] === 'function') return answers[name]();
        return name in answers ? answers[name] : assert.fail(`${name} was asked`);
      },
    });
    const result = await send({ questions });
    assert.deepEqual(Object.keys(asked).sort(), Object.keys(answers).sort());
    await onLogin('scancel "$1"', result.jobId);
    return { ...result, asked };
  };

  beforeEach(async () => {
    write({ 'job.sbatch': JOB, 'code.txt': 'one' });
    await laptop.workbench.projects.map(
      laptop.cluster,
      projectFile(at(), 'code.txt').folder,
      REMOTE,
    );
  });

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
      '-\na.csv\nback\\n\nbin\ncode.txt\njob.sbatch\nodd\nout\ntool\n3',
    );
    assert.equal(readFileSync(at('bin/tool'), 'utf8'), tool);

    const inodes = async () => (await there("find . -type f -printf '%i %p\\0'")).split('\0');
    const before = await inodes();
    write({ 'code.txt': 'two' });
    utimesSync(at('a.csv'), 1, 1);
    await there('find . -type f -exec touch {} +');
    const { notes } = await answering({});
    const replaced = (await inodes()).filter((file) => !before.includes(file));
    assert.deepEqual([replaced.map((file) => file.split(' ')[1]), notes], [['./code.txt'], []]);

    await onLogin('rm -r "$1"', REMOTE);
    await answering({});
    assert.equal(await there('cat code.txt ./-'), 'two-');
  });

  it('overwrites and deletes on the cluster only when told to', async () => {
    write({ gone: '', kept: '', edited: '' });
    await answering({});
    await there('printf theirs | tee code.txt >edited');
    assert.match((await answering({})).notes.join(), /left so: code.txt, edited\./);

    write({ 'code.txt': 'two' });
    await assert.rejects(answering({ changedOnCluster: cancelled() }), { kind: 'cancelled' });
    const afterAnotherEdit = () => there('touch code.txt').then(() => 'overwrite');
    await assert.rejects(answering({ changedOnCluster: afterAnotherEdit }), /has just changed/);
    assert.deepEqual(await liveJobs(), []);
    const { asked } = await answering({ changedOnCluster: 'keep' });
    assert.deepEqual(asked.changedOnCluster, [{ path: 'code.txt', wasSent: true, isCode: true }]);
    await answering({});
    assert.equal(await there('cat code.txt'), 'theirs');

    write({ 'code.txt': 'three' });
    rmSync(at('kept'));
    await answering({ changedOnCluster: 'overwrite', deletedHere: 'keep' });
    for (const file of ['gone', 'edited']) rmSync(at(file));
    assert.deepEqual((await answering({ deletedHere: 'delete' })).asked.deletedHere, ['gone']);
    assert.equal(await there('ls; cat code.txt'), 'code.txt\nedited\njob.sbatch\nkept\nout\nthree');
  });

  it('notices an edit that is made on the cluster just after a file has arrived', async () => {
    await wrapProgram(
      'stat',
      `[[ $* == *./code.txt* && -f code.txt ]] && mkdir ~/edited 2>&- && printf two >code.txt
      exec /usr/bin/stat "$@"`,
    );
    await answering({});
    assert.match((await answering({})).notes.join(), /left so: code.txt\./);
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

  it('leaves each queued job the code that it was submitted with', async () => {
    write({
      'job.sbatch': `${JOB}cat data/set lib/same.txt; ls`,
      'lib/same.txt': '+same\n',
      old: '',
    });
    const first = await send();
    await there('mkdir data; printf +data >data/set');
    write({ 'code.txt': 'two' });
    rmSync(at('old'));
    const second = await send();
    assert.deepEqual((await send()).notes, second.notes, 'the same files share a copy');
    write({ 'code.txt': 'three' });
    const third = await send({ isFrozen: true });
    assert.match(second.notes.join(), /frozen copy, .*my project\/frozen-copies\/\d{4}-/);

    const outputs = await Promise.all([first, second].map(({ jobId }) => releasedOutput(jobId)));
    const names = 'code.txt\ndata\nfrozen-copies\njob.sbatch\nlib\nold\nout';
    assert.deepEqual(outputs, [
      `one+data+same\n${names}`,
      `two+data+same\n${names.replace(/frozen-copies\n|old\n/g, '')}`,
    ]);

    // The frozen job that still waits is no reason to ask.
    write({ 'code.txt': 'four', 'lib/same.txt': '' });
    await answering({ deletedHere: 'leave' });
    assert.equal(await there('cat code.txt'), 'four');
    assert.match(await releasedOutput(third.jobId), /^three\+data\+same/);
  });

  it("warns of anyone's job in its folder, and for a batch script only of one that names it", async () => {
    await onLogin('mkdir elsewhere; ln -s elsewhere "$1"', REMOTE);
    await answering({});
    const byHand = await there('sbatch --parsable job.sbatch');
    write({ 'job.sbatch': `${JOB}# edited`, 'new.txt': '' });
    await answering({});
    write({ 'code.txt': 'two' });
    assert.deepEqual((await answering({ usedByJobs: 'change' })).asked.usedByJobs, ['code.txt']);
    assert.equal(await releasedOutput(byHand), 'two');

    write({ 'chain.sbatch': `${JOB}sbatch job.sbatch` });
    await send({}, 'chain.sbatch');
    write({ 'job.sbatch': JOB });
    assert.deepEqual((await answering({ usedByJobs: 'freeze' })).asked.usedByJobs, ['job.sbatch']);
  });

  it('runs the local code with nobody to ask, and loses nothing on the cluster', async () => {
    // No record says that we sent this script.
    await onLogin('mkdir "$1"; echo "#!/bin/sh" >"$1/job.sbatch"', REMOTE);
    const first = await send();
    assert.deepEqual(
      [await jobField(first.jobId, 'WorkDir'), await jobField(first.jobId, 'Name')],
      [REMOTE, 'job.sbatch'],
    );
    assert.equal(await releasedOutput(first.jobId), 'one');

    await there('printf theirs >code.txt');
    write({ 'code.txt': 'two' });
    assert.equal(await releasedOutput((await send()).jobId), 'two');
    assert.equal(await there('cat job.sbatch code.txt'), '#!/bin/sh\ntheirs');
  });

  it("is recorded with its commit, beside an older version's records", async () => {
    const old = {
      host: 'hlrn',
      jobId: '1',
      name: 'a',
      workDir: '/',
      logPattern: null,
      submittedAt: 1,
    };
    writeFileSync(
      path.join(laptop.storage, 'jobs.json'),
      JSON.stringify({ version: 1, records: [old] }),
    );
    const commit = await commitAll(at());
    await send({ args: ['a b'] });
    const [kept, record] = await laptop.workbench.jobRecords.of(laptop.cluster);
    assert.deepEqual(kept, old);
    assert.deepEqual(record?.submission, {
      script: `${REMOTE}/job.sbatch`,
      cwd: REMOTE,
      sbatchArgs: [],
      args: ['a b'],
    });
    assert.deepEqual(record.origin, {
      uri: `file://${at('job.sbatch')}`,
      folderUri: `file://${at()}`,
      folder: REMOTE,
      batchScript: 'job.sbatch',
      namedFiles: ['code.txt'],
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

    const file = projectFile(at(), 'job.sbatch');
    await there('cp unix.sh job.sbatch');
    const inPlace = { ...file, folder: { ...file.folder, clusterPath: REMOTE } };
    const frozen = await submit(laptop.workbench, laptop.cluster, inPlace, { isFrozen: true });
    await there('printf edited >code.txt');
    assert.equal(await releasedOutput(frozen.jobId), 'in place');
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
    assert.match((await send(options, 'plain.sh')).notes.join(), /frozen copy/);
    assert.equal(await releasedOutput(jobId), 'venv plain.sh a  b');
  });
});
