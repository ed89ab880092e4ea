import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { prepareUv } from '../../../../src/features/attach/uv/uv';
import { askToDeleteImage } from '../../../../src/features/images/environmentQuestions';
import { shellOnNode } from '../../../../src/features/nodes/shell';
import { attaching, ssh } from '../../../support/attaching';
import { makeScratch, SCRATCH } from '../../../support/builds';
import { eventually } from '../../../support/eventually';
import { experimentOnLaptop } from '../../../support/experiments';
import { emptyQueue, isRunning, jobsNamed, liveJobs, onLogin } from '../../../support/lab';
import { useProfile } from '../../../support/profiles';
import { finish, REMOTE } from '../../../support/runs';
import { shapeLikeTrillium } from '../../../support/sites/trillium';
import { userWithProject } from '../../../support/submitting';
import { type } from '../../../support/terminal';
import { ENTER, ScriptedUser } from '../../../support/user';
import { uvOnCluster, uvProject } from '../../../support/uv';

const REPORT = `import subprocess, copied, greeting, member, thesis
print(greeting.VERSION, thesis.NAME, member.NAME, copied.NAME, flush=True)
subprocess.run("train; greet; uv run python -c 'import greeting, thesis; print(greeting.VERSION, thesis.NAME)'", shell=True)
`;
const reportOf = (version: string, name: string) =>
  `${version} ${name} ${name} ${name}\ntrain ${name}\ngreet ${version} ${name}\n${version} ${name}`;
const environment = { uv: true };

describe('the environment of a uv.lock', () => {
  const { laptop, at, write, there, send, rerun, launch } = experimentOnLaptop();
  const locked = uvOnCluster();
  const { attach } = attaching(laptop);
  const useProject = async (version: string, name: string) =>
    write({ ...(await locked(uvProject(version, name))), 'run.py': REPORT });
  const submit = (...more: string[]) =>
    send({ environment, sbatchArgs: ['--hold', '--output=out/%j', ...more] }, 'run.py');
  const built = async (folder = '~') =>
    (await onLogin(`ls ${folder}/hpc-workbench/environments`)).split('\n').filter(Boolean);
  const offline = () => useProfile(laptop, 'nodes: { internet: false }');

  it('is built before the job is queued, and a waiting job keeps its lock and its code', async () => {
    await offline();
    await useProject('1.0', 'old');
    const first = await submit();
    await useProject('2.0', 'new');
    const second = await submit();
    assert.deepEqual(await Promise.all([finish(first), finish(second)]), [
      reportOf('1.0', 'old'),
      reportOf('2.0', 'new'),
    ]);
    assert.equal((await built()).length, 2);
    assert.equal(await there('find . -name .venv'), '');
  });

  it("is shared by jobs with other code, and follows a job that leaves the project's folder #full", async () => {
    await offline();
    await useProject('1.0', 'one');
    const first = await submit();
    write(uvProject('1.0', 'two'));
    const second = await submit();
    await there(`sed -i s/one/edited/ src/thesis/__init__.py; echo >>uv.lock`);
    assert.equal(await finish(second), reportOf('1.0', 'two'));
    assert.equal((await finish(first)).replace(/^HPC Workbench: .*\n/, ''), reportOf('1.0', 'one'));
    assert.equal((await built()).length, 1);
  });

  it('is built again for a rerun of old code, after a purge of single files #full', async () => {
    await useProject('1.0', 'old');
    const first = await submit();
    await finish(first);
    await useProject('2.0', 'new');
    assert.equal(await finish(await submit()), reportOf('2.0', 'new'));
    for (const purged of ['greeting.py', 'WHEEL', 'backend.py', '*.dist-info']) {
      await onLogin('find hpc-workbench -name "$1" -prune -exec rm -r {} +', purged);
      assert.equal(await finish(await rerun(first.jobId)), reportOf('1.0', 'old'));
    }
  });

  it('is built once by submits that race, and by the tasks of an array that find it gone #full', async () => {
    await useProject('1.0', 'one');
    await finish(await send());
    const prepare = () => prepareUv(laptop.cluster, { environment, folder: REMOTE });
    assert.equal(new Set(await Promise.all([prepare(), prepare(), prepare()])).size, 1);
    assert.equal((await built()).length, 1);

    const array = await submit('--array=1-12');
    await onLogin('rm -r hpc-workbench/environments');
    await finish(array);
    const logs = await there('cat out/*');
    assert.equal(logs.match(/is building/g)?.length, 1);
    assert.equal(logs.match(/^greet 1.0 one$/gm)?.length, 12);
    assert.equal((await built()).length, 1);
  });

  it("gives each point of a named run's sweep its own folder's code #full", async () => {
    await offline();
    await useProject('1.0', 'one');
    write({
      'where.py': 'import os, thesis; print(os.path.relpath(thesis.__file__))',
      'hpc.toml': `[runs.grid]
        environment = { uv = true }
        command = "(greet; uv run where.py) >~/point-{n}"
        sweep = { n = [1, 2, 3] }`,
    });
    await launch('grid');
    const wanted = 'greet 1.0 one\nsrc/thesis/__init__.py';
    for (const n of [1, 2, 3]) assert.equal(await onLogin(`cat point-${n}`), wanted);
    assert.equal((await built()).length, 1);
  });

  it('compiles anew for other sources, and for the first ones again #full', async () => {
    await useProject('1.0', 'one');
    write({ 'setup.py': '', 'run.py': 'print(open("fast.so").read())' });
    for (const source of ['first', 'second', 'first']) {
      write({ 'fast.c': source });
      assert.equal(await finish(await submit()), source);
    }
  });

  it('is never used half built, after a cancel or a kill #full', async () => {
    await useProject('1.0', 'one');
    const stalling = `#!/bin/bash\n/opt/tools/uv/bin/uv "$@" || exit\n[[ $* != *' sync '* || ! -e ~/stall ]] || sleep 613`;
    await onLogin('touch stall; cd .local/bin; rm uv; echo "$1" >uv; chmod +x uv', stalling);
    const cancel = new AbortController();
    const cancelled = send({ environment, signal: cancel.signal }, 'run.py').catch(String);
    await eventually('it builds', () => isRunning('sleep 613'));
    const [draft] = await built();
    cancel.abort();
    await cancelled;
    await eventually('it tidies up', async () => (await built()).length === 0);
    assert.deepEqual(await liveJobs(), []);

    // What a node that lost power leaves.
    const base = `hpc-workbench/environments/${draft!.split('.')[0]}`;
    await onLogin(
      'rm stall; python3 -m venv --without-pip $1.abc; mkdir $1.lock; touch -d "5 min ago" $1.lock',
      base,
    );
    assert.equal(await finish(await submit()), reportOf('1.0', 'one'));
    assert.equal((await built()).length, 1);
  });

  it('says what is wrong before anything is queued #full', async () => {
    const refuses = (summary: RegExp, nextStep: RegExp) =>
      assert.rejects(submit(), { kind: 'build-failed', summary, nextStep });
    await useProject('1.0', 'one');
    write(uvProject('2.0', 'one'));
    await refuses(/^uv.lock is out of date/, /No job was submitted. Run "uv lock"/);
    write({ ...uvProject('1.0', 'one'), '.python-version': '3.99' });
    await refuses(/no Python of the version/, /uv python install/);
    await onLogin('rm .local/bin/uv');
    await refuses(/^login has no uv/, /Install uv there/);
    await there('rm uv.lock');
    rmSync(at('uv.lock'));
    await refuses(/^There is no uv.lock/, /Run "uv lock"/);
    assert.deepEqual(await liveJobs(), []);
  });

  it("takes uv from a module, and keeps to the site's folders, with no variables exported #full", async () => {
    await makeScratch();
    await onLogin(`rm -r .local; mkdir modules; printf '#%%Module\\nprepend-path PATH /opt/tools/uv/bin\\n' >modules/uv
      printf '#%%Module\\nsetenv SITE_PYTHON yes\\n' >modules/python
      printf 'export SBATCH_EXPORT=none\\nmodule use ~/modules\\n' >.bash_profile`);
    const builds = `{ folder: ${SCRATCH}, cache: ${SCRATCH}/cache, pythonModules: [python] }`;
    await useProfile(laptop, `nodes: { internet: false }\nbuilds: ${builds}`);
    await useProject('1.0', 'one');
    write({ 'run.py': `${REPORT}import os; print(os.environ["SITE_PYTHON"])` });
    const job = await submit();
    assert.equal(await onLogin('find . -name "greeting*"'), '');
    assert.equal(await finish(job), `${reportOf('1.0', 'one')}\nyes`);
    assert.equal((await built(SCRATCH)).length, 1);

    const stranded = await submit();
    await onLogin(`rm -r ${SCRATCH}/*`);
    assert.match(await finish(stranded), /which has no internet.\nNext step: Resubmit the job/);
  });

  it('is built by a job with no GPU where the login node may not #full', async () => {
    await useProject('1.0', 'one');
    await finish(await submit());
    // The nodes can't reach the lab's index, so they get what that submit has downloaded.
    await onLogin('rm -r hpc-workbench/environments; echo export UV_OFFLINE=1 >.bash_profile');
    await useProfile(laptop, 'builds: { onLoginNode: false }');
    await laptop.cluster.connection.disconnect();
    const before = await jobsNamed('build-uv');
    const first = await submit('--gpus=1');
    write(uvProject('1.0', 'one'));
    write({ 'code.txt': 'other' });
    const second = await submit('--gpus=1');
    const builders = (await jobsNamed('build-uv')).filter((id) => !before.includes(id));
    assert.equal(builders.length, 1);
    assert.doesNotMatch(await onLogin('scontrol show job "$1"', builders[0]!), /gres.gpu/);
    for (const job of [first, second]) assert.equal(await finish(job), reportOf('1.0', 'one'));
  });

  it('serves shells and attached sessions, is listed, and is deleted once no job uses it #full', async () => {
    const { workbench } = laptop;
    await useProject('1.0', 'one');
    await finish(await send());
    const request = { sbatchArgs: [], environment, folder: '~/my project', commandLine: 'greet' };
    const shell = await shellOnNode(workbench, laptop.cluster, request);
    assert.match(await type(shell, /Press any key/, ' '), /greet 1.0 one/);
    await assert.rejects(attach({ environment }), /needs a project's uv.lock/);
    const { alias, jobId } = await attach({ environment, folder: REMOTE });
    assert.equal(await ssh(alias, 'cd my*; uv run run.py'), reportOf('1.0', 'one'));

    // What a session does to its environment reaches no later job.
    await ssh(alias, 'uv pip uninstall -q member');
    assert.equal(await finish(await submit()), reportOf('1.0', 'one'));

    const [image, ...others] = await laptop.cluster.images.refresh();
    assert.deepEqual([image?.isOfLock, others], [true, []]);
    const user = new ScriptedUser();
    const remove = () => askToDeleteImage(workbench, user, laptop.cluster, image!);
    await assert.rejects(remove(), new RegExp(`is in use by job ${jobId}`));
    await emptyQueue();
    user.answers(/^Delete .* for good\?\n.*thesis-/, 'Delete');
    await remove();
    assert.deepEqual(await built(), []);
  });
});

describe('a Python file with a uv.lock, in a lab shaped like Trillium', () => {
  const { laptop, write, fileAt, user, fromMenu } = userWithProject();
  const locked = uvOnCluster();
  shapeLikeTrillium();

  it('runs after one question, with no internet and a read-only home folder #full', async () => {
    await onLogin(`echo '#%Module' >modules/python`);
    const cluster = laptop.use({ site: 'alliance/trillium-gpu' });
    write({ ...(await locked(uvProject('1.0', 'one'))), 'run.py': REPORT });
    await laptop.workbench.projects.map(cluster, fileAt('run.py').folder, undefined);
    user.answers('What should it run on?', ENTER);
    const job = await fromMenu('run.py');
    await finish(job);
    assert.match(user.asked[0]!.choices[0]!, /^1 × a100, 8 CPUs, 1h in uv.lock/);
    assert.equal(await onLogin('cat "$1"/slurm-*.out', job.folder), reportOf('1.0', 'one'));
    assert.match(await onLogin(`ls ${SCRATCH}/hpc-workbench/environments`), /^thesis-/);
  });
});
