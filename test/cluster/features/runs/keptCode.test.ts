import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { globSync } from 'tinyglobby';
import { codeNow, codeOf, restore } from '../../../../src/features/runs/code';
import { differences } from '../../../../src/features/runs/project/version';
import { submit } from '../../../../src/features/submit/submit';
import { scratchFolder } from '../../../support/helpers';
import { exec, onLogin } from '../../../support/lab';
import { workspaceFile } from '../../../support/laptop';
import { projectFile } from '../../../support/project';
import { answers, finish, jobScript, projectOnLaptop, REMOTE } from '../../../support/runs';

const HUGE = 257 << 20;

describe("the laptop's copy of a job's code", () => {
  const { laptop, at, write, send, run, rerun } = projectOnLaptop();
  const elsewhere = scratchFolder();
  const codeOfJob = (id: string) =>
    codeOf(laptop.workbench, laptop.cluster, { id, submitTime: null });
  const restoreJob = async (id: string) =>
    restore(laptop.workbench.projects.versions, (await codeOfJob(id)).items, elsewhere(id));
  const agreeing = () => answers({ largeUpload: (files: unknown) => files, checkRoom: undefined });
  const startOf = (file: string) => exec(['head', '-c3', file]);

  it('has a huge file that has changed since, for a restore and a rerun #full', async () => {
    write({ 'job.sbatch': jobScript('head -c3 huge.bin'), 'huge.bin': 'old' });
    fs.truncateSync(at('huge.bin'), HUGE);
    const { jobId } = await run(agreeing());
    write({ 'huge.bin': 'new' });
    assert.equal((await run()).log, 'new');

    assert.deepEqual(await restoreJob(jobId), []);
    const restored = elsewhere(`${jobId}/huge.bin`);
    assert.deepEqual([await startOf(restored), fs.statSync(restored).size], ['old', HUGE]);
    assert.equal(await finish(await rerun(jobId)), 'old');
  });

  it('has a huge file that the user keeps on the cluster #full', async () => {
    await onLogin(
      `mkdir -p "$1"; cd "$1"; printf far >code.txt; truncate -s ${HUGE} code.txt`,
      REMOTE,
    );
    write({ 'job.sbatch': jobScript('true') });
    const { jobId } = await send(answers({ changedOnCluster: 'keep' }));
    assert.deepEqual(await restoreJob(jobId), []);
    assert.equal(await startOf(elsewhere(`${jobId}/code.txt`)), 'far');
  });

  it('of a project on the cluster is as private as that, and says which files it lacks', async () => {
    const script = jobScript('true');
    await onLogin(
      'mkdir -m 700 "$1"; cd "$1"; printf %s "$2" >job.sh; truncate -s 5M model; git init -q; git add .',
      REMOTE,
      script,
    );
    const file = workspaceFile('job.sh', script);
    const folder = { ...file.folder, exclude: [], clusterPath: REMOTE };
    const { jobId, notes } = await submit(
      laptop.workbench,
      laptop.cluster,
      { ...file, folder },
      {},
    );
    assert.deepEqual(notes, [
      "Too large to be kept as the job's code, and so taken as data: model.",
    ]);
    await restoreJob(jobId);
    assert.equal(fs.statSync(elsewhere(jobId)).mode & 0o777, 0o700);
  });

  it('names the file that a full disk has no room for, and submits nothing', async () => {
    const { folder } = laptop.workbench.projects.versions;
    fs.mkdirSync(folder);
    await exec(['mount', '-t', 'tmpfs', '-o', 'size=8m', 'small', folder]);
    try {
      write({ 'big.bin': Buffer.alloc(9 << 20, 1) });
      await assert.rejects(send(), /no room to keep a copy of big.bin \(9.*exclude list/);
      assert.equal(await onLogin('squeue -h'), '');
      fs.rmSync(at('big.bin'));
      assert.equal((await run()).log, 'one');
    } finally {
      await exec(['umount', '--lazy', folder]);
    }
  });

  it('is made again for a new job once it has been deleted #full', async () => {
    // A file of the last two seconds is read in any case.
    await setTimeout(2000);
    await run();
    const { folder } = laptop.workbench.projects.versions;
    for (const file of globSync('files/**', { cwd: folder, absolute: true })) fs.rmSync(file);
    await onLogin('rm "$1/code.txt"', REMOTE);
    assert.equal((await run()).log, 'one');
  });

  it('comes back with the modes that the user had', async () => {
    const modes = { 'job.sbatch': 0o644, 'own/run': 0o600, own: 0o770, tool: 0o775 };
    write({ 'job.sbatch': jobScript('own/run'), 'own/run': '#!/bin/sh\necho ran', tool: '#!/a' });
    for (const [path, mode] of Object.entries(modes)) fs.chmodSync(at(path), mode);
    const { jobId, log } = await run();
    assert.equal(log, 'ran');

    await restoreJob(jobId);
    for (const [path, mode] of Object.entries(modes))
      assert.equal(fs.statSync(elsewhere(`${jobId}/${path}`)).mode & 0o777, mode, path);
    const code = await codeOfJob(jobId);
    for (const top of [at(), elsewhere(jobId)]) {
      const { folder } = projectFile(top, 'tool');
      const now = await codeNow(laptop.workbench, laptop.cluster, folder, code);
      assert.deepEqual(differences(code.items, now), []);
    }
  });
});
