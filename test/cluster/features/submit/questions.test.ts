import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import type { Preset } from '../../../../src/features/attach/presets';
import { setProjectFolder } from '../../../../src/features/runs/questions';
import { manageTokens } from '../../../../src/features/submit/tokenQuestions';
import { HOME, jobField, liveJobs, onLogin, untilState, wrapProgram } from '../../../support/lab';
import { useProfile } from '../../../support/profiles';
import { finish, REMOTE } from '../../../support/runs';
import { userWithProject } from '../../../support/submitting';
import { BACK, ENTER, ESCAPE } from '../../../support/user';

describe('a submit from the menu', () => {
  const { laptop, at, write, there, user, opened, fileAt, fromMenu } = userWithProject();
  const MENU = 'Change what you like';
  const READY = 'What should it run on?';
  const offered = (question: string) =>
    user.asked.findLast(({ text }) => text.includes(question))!.choices.join('\n');

  it("shows the linter's errors first, and sbatch's own words if it goes on", async () => {
    write({ 'bad.sbatch': '#!/bin/sh\n#SBATCH [here](command:hpc.refresh)\n' });
    user.answers(/^bad.sbatch has 1 error.\nLine 2: /, 'Go to Error');
    await assert.rejects(fromMenu('bad.sbatch'), { kind: 'cancelled' });
    assert.deepEqual(opened, ['line 2']);
    user.answers('has 1 error', 'Submit Anyway');
    await assert.rejects(fromMenu('bad.sbatch'), /Invalid directive found in batch script: \[here/);
  });

  it('takes options, a token and an ignored image to a chosen folder, and remembers them', async () => {
    const { workbench, cluster } = laptop;
    const script =
      '#!/bin/bash\r\n#SBATCH -J day --hold -t 60 -o out/%j\r\ncat code.txt env.sif\r\necho " $1 $HF_TOKEN"\r\n';
    write({ 'job.sbatch': script, '.gitignore': '*.sif', 'env.sif': ' image' });
    user.answers('The folder on hlrn', '~').answers('a folder of its own', '~/day');
    await setProjectFolder(workbench, user, cluster, fileAt('job.sbatch').folder);
    user.wasTold(`goes to ${HOME}/day from now on. Nothing was moved.`);

    user.answers(MENU, 'Time').answers('no override', '45');
    user.answers(MENU, 'Partition').answers('Which partition?', /^grete:shared would start/);
    user.answers(MENU, 'Arguments').answers("The script's arguments", '"a b"');
    user.answers(MENU, 'Tokens').answers('What kind of token?', 'Hugging Face');
    user.answers('The value of HF_TOKEN', 's3cret').answers(MENU, 'Submit');
    user.answers(/^Upload 1 ignored file.*\nenv.sif \(6 B\)/, 'Upload');
    const first = await fromMenu('job.sbatch', true);
    assert.match(offered('Which partition?'), /^debug It allows 30m at most/m);
    assert.match(offered(MENU), /^Tokens HF_TOKEN$/m);
    assert.deepEqual(
      [first.folder, await jobField(first.jobId, 'TimeLimit:|,Partition')],
      [`${HOME}/day`, '45:00|grete:shared'],
    );
    assert.equal(readFileSync(at('job.sbatch'), 'utf8'), script);
    user.wasTold(`Submitted job.sbatch to hlrn as job ${first.jobId}.`).buttons['Open Log']!();
    assert.deepEqual(opened, [`log ${first.jobId}`]);

    write({ 'code.txt': 'two' });
    user.answers(MENU, 'Dependency').answers('Which job', `${first.jobId} day`);
    user.answers('When may it start?', 'has succeeded').answers(MENU, 'Submit');
    const second = await fromMenu('job.sbatch', true);
    assert.match(offered(MENU), /^Time 45m · in place of 1h$/m);
    user.wasTold(`as job ${first.jobId} needs the project's folder`);
    assert.match(await jobField(second.jobId, 'Dependency'), new RegExp(`^afterok:${first.jobId}`));
    assert.equal(await finish(first), 'one image a b s3cret');
    assert.equal(await finish(second), 'two image a b s3cret');

    user.answers('Which token?', 'HF_TOKEN').answers('What about it?', 'Delete');
    await manageTokens(workbench, user.answers('Delete the token HF_TOKEN?', 'Delete'));
    assert.doesNotMatch(await onLogin('cat hpc-workbench/tokens/*'), /HF_TOKEN/);
  });

  it("runs a Python file by a preset, after asking about the cluster's edit", async () => {
    laptop.presets = [{ name: 'small', cluster: 'hlrn', sbatchArgs: ['-p', 'debug', '-t', '5'] }];
    write({ 'run.py': 'open("ran", "w").write(" yes")' });
    await onLogin('mkdir "$1"; printf theirs >"$1/code.txt"', REMOTE);
    user.answers(READY, 'small').answers('Overwrite 1 file on hlrn?', 'Compare');
    await assert.rejects(fromMenu('run.py'), { kind: 'cancelled' });
    assert.deepEqual(opened, [`${REMOTE}/code.txt ↔ code.txt`]);

    user.answers('Overwrite 1 file on hlrn?', 'Overwrite');
    const { jobId } = await fromMenu('run.py');
    await untilState(jobId, 'COMPLETED');
    assert.deepEqual(
      [await jobField(jobId, 'Partition'), await there('cat code.txt ran')],
      ['debug', 'one yes'],
    );
  });

  it('runs a Python file after one question, and after none the next time', async () => {
    laptop.presets = [{ name: 'mine', cluster: 'hlrn' }];
    write({ 'train.py': 'if False:\n  import os, torch' });
    user.answers(READY, ENTER);
    const jobs = [await fromMenu('train.py'), await fromMenu('train.py')];
    assert.deepEqual(
      offered(READY)
        .replaceAll(/ · would start.*/g, '')
        .split('\n'),
      [
        '1 × a100, 8 CPUs, 31 GiB, 1h partition cpu',
        '1 × rtx, 4 CPUs, 15 GiB, 1h partition cpu',
        '2 CPUs, 8 GiB, 1h partition cpu',
        '8 CPUs, 32 GiB, 4h partition cpu',
        'mine',
        'Customise… makes a preset',
        "No Preset the cluster's defaults",
      ],
    );
    for (const { jobId } of jobs) {
      await untilState(jobId, 'COMPLETED');
      const given = await jobField(jobId, 'NumCPUs:|,MinMemory:|,TimeLimit:|,tres-per-node');
      assert.match(given, /^8\|31G\|1:00:00\|gres.gpu:a100:1$/);
    }
    assert.equal(laptop.presets.length, 1);
  });

  it('offers only what Slurm accepts, and remembers the account that it asks for #full', async () => {
    await wrapProgram(
      'sbatch',
      `[[ $* != *partition=cpu* ]] || { echo 'sbatch: error: Access/permission denied' >&2; exit 1; }
       [[ $* == *--account* || $* == *--test-only* ]] || { echo 'sbatch: error: Name an account' >&2; exit 1; }
       exec /usr/bin/sbatch "$@"`,
    );
    write({ 'run.py': '' });
    user.answers(READY, ENTER).answers('Which account pays?', ENTER);
    const jobs = [await fromMenu('run.py'), await fromMenu('run.py')];
    assert.doesNotMatch(offered(READY), /partition cpu/);
    for (const { jobId } of jobs)
      assert.equal(await jobField(jobId, 'Partition:|,NumCPUs'), 'grete:shared|2');
  });

  it("offers the project's uv.lock, and asks again after a first choice that failed #full", async () => {
    write({ 'run.py': '', 'uv.lock': '', 'pyproject.toml': '' });
    user.answers(READY, /^2 CPUs, 8 GiB, 1h in uv.lock/);
    await assert.rejects(fromMenu('run.py'), /login has no uv/);
    user.answers(READY, 'No Preset');
    await untilState((await fromMenu('run.py')).jobId, 'COMPLETED');
  });

  it('makes a preset for a Python file, and keeps the last answers of one who goes back', async () => {
    write({ 'run.py': '' });
    user.answers(READY, 'Customise').answers('Which partition?', 'debug');
    user.answers('Which GPUs?', BACK).answers('Which partition?', 'grete:shared');
    user.answers('Which GPUs?', '1 × a100').answers('CPUs?', '4 CPUs').answers('memory?', '8 GiB');
    user.answers('how long?', '4h').answers('Which environment?', 'Venv');
    user.answers("The venv's path", BACK).answers('Which environment?', BACK);
    user.answers('how long?', '8h').answers('Which environment?', 'None');
    user.answers('A name for these answers', ENTER);
    const { origin } = await fromMenu('run.py');
    const [{ name, environment, sbatchArgs }] = laptop.presets as [Preset];
    assert.deepEqual(
      [name, environment, origin?.run?.request.sbatchArgs],
      ['a100', {}, sbatchArgs],
    );
    assert.match(
      String(sbatchArgs),
      /--partition=grete:shared,.*gpu:a100:1,--cpus-per-task=4,--mem=8G,--time=480$/,
    );
  });

  it('offers no partition where the site chooses it', async () => {
    await useProfile(laptop, 'slurm: { choosesPartition: true }');
    user.answers(MENU, 'Partition').answers(MENU, ESCAPE);
    await assert.rejects(fromMenu('job.sbatch', true), { kind: 'cancelled' });
    user.wasTold('Lab chooses the partition');
  });

  it('asks for an account once Slurm wants one, and keeps it for a rerun', async () => {
    await wrapProgram(
      'sbatch',
      `[[ $* == *--account=* ]] && exec /usr/bin/sbatch "$@"
       echo "sbatch: error: Please specify an account" >&2; exit 1`,
    );
    user.answers('Which account pays?', ENTER);
    const { jobId, origin } = await fromMenu();
    assert.deepEqual(await liveJobs(), [jobId]);
    assert.deepEqual(origin?.run?.request.sbatchArgs, ['--account=science']);
  });
});
