import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import type { AwaitedBuild } from '../../../../src/features/images/awaitedBuilds';
import {
  askToInstallEdf,
  askToInstallUntitled,
} from '../../../../src/features/images/environmentQuestions';
import { finishBuild } from '../../../../src/features/images/operations';
import { buildImage } from '../../../../src/features/images/questions';
import { readLog } from '../../../../src/features/jobs/logs/jobLog';
import { cancelJobs } from '../../../../src/features/jobs/operations';
import { buildsIn, hasUnfinishedWork } from '../../../../src/features/shared/unfinished';
import { storageView } from '../../../../src/features/storage/vscode/storageView';
import { watchQuotas } from '../../../../src/features/storage/warnings';
import type { Workbench } from '../../../../src/features/workbench';
import { GONE } from '../../../../src/slurm/job';
import { building } from '../../../support/building';
import { SCRATCH } from '../../../support/builds';
import { eventually } from '../../../support/eventually';
import { deadProcessId } from '../../../support/helpers';
import { recipeFile } from '../../../support/hosts';
import { disableAccounting, forgetEndedJobs } from '../../../support/jobs';
import { HOME, jobField, onLogin, untilState, wrapProgram } from '../../../support/lab';
import { Laptop } from '../../../support/laptop';
import { useProfile } from '../../../support/profiles';
import { LUSTRE_HEADER } from '../../../support/quotas';
import { ESCAPE, ScriptedUser } from '../../../support/user';

describe('building an image', () => {
  const laptop = new Laptop();
  const {
    start,
    build,
    definition,
    fromDefinition,
    reviewer,
    hostFor,
    finish,
    imageRows,
    inImage,
  } = building(laptop);

  it("builds a definition on a node, with its files, the site's module and no cache at home #full", async () => {
    await onLogin(`mkdir modules; printf '#%%Module\\nsetenv FROM_MODULE loaded\\n' >modules/boxes
      echo 'module use ~/modules; export APPTAINER_CACHEDIR=~/cache APPTAINER_BIND=/none' >>.bash_profile`);
    await useProfile(laptop, 'containers: { module: boxes }');
    const output = `${SCRATCH}/it's $mine/lab.sif`;
    const files = { 'images/a b.txt': 'one\n', 'tools/run.sh': 'echo two\n', 'images/big': '' };
    const body = `%setup
  echo $FROM_MODULE $APPTAINER_CACHEDIR $SLURM_JOB_ID $(hostname) >$APPTAINER_ROOTFS/made
%files
  "a b.txt" /opt/a
  ../tools/*.sh /opt/
%post
  id -u >>/made
`;
    const name = 'images/my lab.def';
    const file = recipeFile(name, { ...files, [name]: await definition(body) });
    const host = hostFor(reviewer(/Sends 3 files/, output));
    const { jobId, message } = await finish(buildImage(laptop.workbench, host, file));
    assert.equal(message, `lab.sif is ready on hlrn: ${output}.`);
    const made = `loaded ${SCRATCH}/hpc-workbench/cache/apptainer ${jobId} ${await jobField(jobId, 'NodeList')}`;
    assert.equal(await inImage(output, 'cat /made /opt/a; /opt/run.sh'), `${made}\n0\none\ntwo`);
    assert.deepEqual(
      laptop.cluster.images.reading.last?.value.map((image) => image.path),
      [output],
    );
    const left = await onLogin(
      `ls -d cache ${SCRATCH}/*/builds/*/context || true; ls "\${1%/*}"`,
      output,
    );
    assert.equal(left, 'lab.sif');
  });

  it("warns of a full quota, and asks before a build that won't fit there", async () => {
    await wrapProgram(
      'lfs',
      `[[ $2 == -u ]] || exit
       case $4 in
         ${HOME}) printf '${LUSTRE_HEADER} /home 49283072 52428800 0 - 512000* 500000 600000 6d2h\n' ;;
         *) printf '${LUSTRE_HEADER} /scratch 3221225472 10737418240 0 - 8100 1000000 0 -\n' ;;
       esac`,
    );
    await onLogin(`echo 'export SCRATCH=${SCRATCH}' >>.bash_profile`);
    const { workbench, cluster } = laptop;
    const warnings: string[] = [];
    watchQuotas(workbench, (message) => warnings.push(message));
    const text = await definition('%post\n  echo fine\n  make install\n');
    const user = reviewer(/A job builds/, '~/broken.sif').answers(
      'has no room for more',
      'Continue Anyway',
    );
    const file = recipeFile('broken.def', { 'broken.def': text });
    await assert.rejects(finish(buildImage(workbench, hostFor(user), file)), {
      message: /failed at line 5, in %post/,
      blame: { line: 4, section: '%post' },
    });
    assert.match(user.asked[2]!.choices[1]!, /Counts against your home quota/);
    user.done();
    assert.match(warnings.join(), /^Home on hlrn is full: 512,000 of 500,000 files.*6d 2h left\.$/);
    const scratch = storageView([cluster.snapshot]).rows.find(({ label }) => label === 'Scratch');
    assert.equal(scratch?.description, '30% of 10 TiB');
  });

  it('installs an EDF, and asks before it replaces another of that name', async () => {
    const user = new ScriptedUser();
    const install = (text: string) =>
      askToInstallEdf(hostFor(user), recipeFile('torch.edf.toml', { 'torch.edf.toml': text }));
    const text = 'image = "nvcr.io#nvidia/pytorch:25.01-py3"';
    await install(text);
    user.wasTold('Use it with srun --environment=torch.');
    assert.match(imageRows().join(), /^torch EDF/);
    await install(text);
    user.answers('Replace ~/.edf/torch.toml?', ESCAPE);
    await assert.rejects(install('image = "ubuntu"'), { kind: 'cancelled' });
    await assert.rejects(install('image = '), { blame: { line: 0 } });
    assert.equal(await onLogin('cat .edf/torch.toml'), text);
  });

  it('installs an EDF that is in no file under the name that the user gives', async () => {
    const user = new ScriptedUser().answers('Install EDF', 'fresh.toml');
    await askToInstallUntitled(hostFor(user), 'image = "ubuntu"');
    user.wasTold('Use it with srun --environment=fresh.');
    assert.equal(await onLogin('cat .edf/fresh.toml'), 'image = "ubuntu"');
  });

  it('points to the line that failed, and keeps the old image through a failure or a cancel', async () => {
    const output = `${SCRATCH}/kept.sif`;
    await onLogin('echo old >"$1"', output);
    const failing =
      '%post\n  echo start\n  NAME=x\n  nosuch --for "$NAME" \\\n    now\n  echo end\n';
    await assert.rejects(build(...(await fromDefinition(output, failing))), {
      message: /failed at line 6, in %post\. “.*nosuch: not found/,
      blame: { line: 5, section: '%post' },
    });

    const [slow] = await fromDefinition(output, '%post\n  sleep 600\n');
    const jobId = await start(slow);
    await assert.rejects(start(slow), new RegExp(`Job ${jobId} is making ${output} already`));
    await eventually('its log shows it at work', async () =>
      (await readLog(laptop.workbench, laptop.cluster, jobId)).text.includes('+ sleep 600'),
    );
    await cancelJobs(laptop.workbench, laptop.cluster, [jobId]);
    await assert.rejects(finishBuild(laptop.workbench, laptop.cluster, jobId), {
      kind: 'cancelled',
    });
    assert.equal(await onLogin('cat "$1"*', output), 'old');
    await assert.rejects(
      start({ ...slow, output: '/usr/x.sif' }),
      /Can't get ready.*Permission denied/,
    );
  });

  it('leaves a build whose window has gone to one other, also if Slurm has forgotten it', async () => {
    await disableAccounting();
    await forgetEndedJobs();
    const output = `${SCRATCH}/late.sif`;
    const [order] = await fromDefinition(output, '');
    const jobId = await start(order);
    await laptop.workbench.history.of(laptop.cluster).update();
    const windows = [laptop.openWindow(), laptop.openWindow()];
    const adoptions: [Workbench, AwaitedBuild][] = [];
    for (const window of windows) window.builds.onDidAdopt((it) => adoptions.push([window, it]));
    const look = () =>
      Promise.all(windows.map((window) => window.builds.adopt(window.clusters.get('hlrn'))));
    await look();
    assert.equal(adoptions.length, 0);

    laptop.workbench.dispose();
    const file = buildsIn(laptop.storage);
    writeFileSync(
      file,
      readFileSync(file, 'utf8').replace(/(?<="waiter": )\d+/, String(deadProcessId())),
    );
    await untilState(jobId, 'COMPLETED');
    await look();
    assert.equal(adoptions.length, 1);
    const [window, { cluster, ...build }] = adoptions[0]!;
    assert.deepEqual(build, { jobId, kind: 'sif', output });
    await finishBuild(window, cluster, jobId);
    assert.equal(window.history.known(cluster, jobId)!.state, GONE);
    assert.equal(await hasUnfinishedWork([buildsIn(laptop.storage)], [{ name: 'hlrn' }]), false);
  });
});
