import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import * as path from 'node:path';
import { eventually, soon } from '../../../support/eventually';
import { disableAccounting, forgetEndedJobs, untilAccounted } from '../../../support/jobs';
import { asRoot, liveJobs, onLogin, sbatch, untilState, wrapProgram } from '../../../support/lab';
import { agentsOnLaptop, script, SLEEP, WHOLE } from '../../../support/mcp';
import { writeFiles } from '../../../support/project';
import { SECOND, secondCluster } from '../../../support/secondCluster';

describe("an agent's budget in hpc mcp", () => {
  const { laptop, shell, start, allow } = agentsOnLaptop();

  it('keeps to its budget and its own jobs, also after a restart', async () => {
    allow({ gpuHours: 3 });
    shell.write({ 'job.sh': SLEEP });
    const users = await sbatch('--hold');
    const first = await start();
    const own = await first.submit('job.sh', '--hold', '-t60', '-G1', '--array=0-1');
    await first.close();

    const agent = await start();
    const more = { path: 'job.sh', sbatchArgs: ['-t61', '-G1'] };
    await agent.refuses('submit_job', more, /^over-budget: .* 1.02 GPU hours, .* 1 of 3 left/);
    await agent.refuses('cancel_job', { jobId: users }, /^not-allowed/);
    await agent.refuses('read_file', { path: '../../../.ssh/authorized_keys' }, /leads out/);
    assert.equal((await agent.call('cancel_job', { jobId: own })).outcome, 'cancelled');
    assert.deepEqual(await liveJobs(), [users]);
    assert.deepEqual(await agent.left(), { ...WHOLE, gpuHours: 3 });
  });

  describe('in depth #full', () => {
    it('is refused a job over a limit of its QOS, which Slurm would queue for ever', async () => {
      const restartWith = async (edit: string) => {
        await asRoot(
          'login',
          `sed -i "$1" /etc/slurm/slurm.conf; daemon=$(cat /run/slurmctld.pid); kill "$daemon"
           while kill -0 "$daemon" 2>/dev/null; do sleep 0.1; done; slurmctld`,
          edit,
        );
        await soon('the nodes are idle', async () =>
          assert.match(await onLogin('sinfo -h -N -o %T | sort -u'), /^idle$/),
        );
      };
      const limit = (limits: string) =>
        asRoot('login', `sacctmgr -i modify qos normal set ${limits}`);
      await limit('MaxWall=10 MaxTRESPerJob=cpu=2');
      try {
        await restartWith('$a AccountingStorageEnforce=limits,qos');
        const users = await sbatch('-t11');
        await soon('Slurm keeps such a job waiting', async () =>
          assert.match(await onLogin('squeue -h -j "$1" -o %r', users), /^QOSMaxWall/),
        );
        shell.write({ 'job.sh': SLEEP });
        const agent = await start();
        const refuses = (said: RegExp, ...sbatchArgs: string[]) =>
          agent.refuses('submit_job', { path: 'job.sh', sbatchArgs }, said);
        await refuses(/could never start.* more time than one job/, '-t11');
        assert.deepEqual(await liveJobs(), [users]);
        assert.deepEqual(await agent.left(), WHOLE);

        // Slurm tells of this limit only once it has tried to start the job.
        const held = await agent.submit('job.sh', '-t10', '-c3', '--hold');
        await onLogin('scontrol release "$1"', held);
        await soon('it costs nothing', async () => assert.deepEqual(await agent.left(), WHOLE));
        await untilState(held, 'CANCELLED');

        await limit('Flags=DenyOnLimit');
        await soon('Slurm has the flag', () =>
          assert.rejects(onLogin('sbatch --test-only -t11 --wrap true')),
        );
        await refuses(/could never start.* more than one job/, '-t10', '-c3');
        await untilState(await agent.submit('job.sh', '-t10', '-c2'), 'RUNNING');
      } finally {
        await onLogin('scancel --me');
        await limit('MaxWall=-1 MaxTRESPerJob=cpu=-1 Flags-=DenyOnLimit');
        await restartWith('/^AccountingStorageEnforce/d');
      }
    });

    it('gets back all of a job whose dependency fails, which is cancelled', async () => {
      shell.write({ 'job.sh': SLEEP });
      const users = await sbatch('--hold');
      const agent = await start();
      const own = await agent.submit('job.sh', '-t60', '-G1', `--dependency=afterok:${users}`);
      assert.deepEqual(await agent.left(), { gpuHours: 7, cpuHours: 199, liveJobs: 7 });
      await onLogin('scancel "$1"', users);
      await untilState(own, 'CANCELLED');
      await soon('it costs nothing', async () => assert.deepEqual(await agent.left(), WHOLE));
    });

    it('charges no less than Slurm grants, however a job asks', async () => {
      allow({ gpuHours: 1000, cpuHours: 1000 });
      const agent = await start();
      const cases: [string[], string[], cpus: number, gpus: number][] = [
        [['--gres=gpu'], [], 1, 1],
        [['--gres=gpu:a100:2', '-c3'], [], 3, 2],
        [['--gres=gpu:1'], ['--gres', 'gpu:2'], 1, 2],
        [['-N2', '--gpus-per-node=2'], [], 2, 4],
        [['-G 3'], [], 2, 3],
        [['-n3', '--gpus-per-task=1'], [], 3, 3],
        [['-N1', '--gpus=2', '--cpus-per-gpu=4'], [], 8, 2],
        [['-N1', '-n4', '--ntasks-per-gpu=2', '--gres=gpu:2'], [], 4, 2],
        [['-N1-2', '--ntasks-per-node=3'], [], 6, 0],
        [['-w ggpu101,runner-01', '--gres=gpu:1'], [], 2, 2],
        [['--exclus', '-p grete:shared'], [], 16, 2],
        [['--mincpus=5'], [], 5, 0],
        [['-c2', 'hetjob', '-p debug', '-G1', '-c3'], [], 5, 1],
        [['#PBS -l nodes=2:ppn=8'], [], 1, 0],
      ];
      for (const [directives, more, cpus, gpus] of cases) {
        shell.write({ 'job.sh': script('sleep 600', ...directives).replace('#SBATCH #', '#') });
        const input = { path: 'job.sh', sbatchArgs: ['--time=30', ...more] };
        const foretold = (await agent.call('check_script', input)).cost;
        const { jobId, cost } = await agent.call('submit_job', input);
        const about = directives.join(' ');
        const held = await eventually(`${about} runs`, async () => {
          const all = await onLogin('squeue -h --me -O State:10,tres-alloc:200');
          // Only the backfill, every 30 s, starts a heterogeneous job. Its request will do.
          return !(about.includes('hetjob') ? /COMPLETING/ : /PENDING|COMPLETING/).test(all) && all;
        });
        const total = (pattern: RegExp) =>
          [...held.matchAll(pattern)].reduce((sum, [, count]) => sum + Number(count), 0);
        const granted = [total(/\bcpu=(\d+)/g), total(/gres\/gpu=(\d+)/g)];
        assert.deepEqual([2 * cost.cpuHours, 2 * cost.gpuHours], [cpus, gpus], about);
        assert.ok(
          granted[0]! > 0 && granted[0]! <= cpus && granted[1]! <= gpus,
          `${about}: ${held}`,
        );
        assert.deepEqual(foretold, cost, about);
        assert.doesNotMatch(await onLogin('scontrol show job "$1"', jobId), /Requeue=1/);
        await agent.call('cancel_job', { jobId });
      }
    });

    it("counts a partition's rules and the login's variables, and refuses what has no bound", async () => {
      await asRoot(
        'login',
        `scontrol create PartitionName=whole Nodes=runner-01 OverSubscribe=EXCLUSIVE DefaultTime=30 MaxTime=120
         scontrol create PartitionName=lean Nodes=ggpu101 MaxMemPerCPU=1000 MaxTime=60 OverTimeLimit=60
         scontrol create PartitionName=endless Nodes=runner-01 MaxTime=INFINITE`,
      );
      try {
        shell.write({ 'job.sh': script('sleep 600', '--time=1'), 'bare.sh': SLEEP });
        const agent = await start();
        const hours = async (...sbatchArgs: string[]) => {
          const { cost } = await agent.call('check_script', { path: 'bare.sh', sbatchArgs });
          return [cost.cpuHours, cost.gpuHours];
        };
        assert.deepEqual(await hours(), [48, 0]);
        assert.deepEqual(await hours('-pwhole'), [4, 1]);
        assert.deepEqual(await hours('-pdebug,whole', '-t15'), [2, 0.5]);
        assert.deepEqual(await hours('-plean', '--mem=6000'), [12, 0]);
        const refuses = (said: RegExp, ...sbatchArgs: string[]) =>
          agent.refuses('submit_job', { path: 'bare.sh', sbatchArgs }, said);
        await refuses(/no time limit.* Give it a --time/, '-pendless');
        await refuses(/no time limit/, '-t0');
        await refuses(/could never start.* more time/, '-pdebug', '-t45');
        await refuses(/can't have --requeue.*continue/, '--requeue');
        await refuses(/several Slurm clusters/, '-Mall');
        await refuses(/^over-budget: .* 9 live jobs/, '-t1', '--array=1-9');
        await refuses(/^over-budget: .* 1000 CPU hours/, '-t60', '--array=1-1000%1');
        await refuses(/^submit-rejected/, '-t1', '--constraint=none');
        assert.deepEqual(await agent.left(), WHOLE);
        await agent.close();

        await onLogin(
          'echo export SBATCH_TIMELIMIT=120 SBATCH_GPUS=2 SBATCH_ARRAY_INX=1-2 SBATCH_REQUEUE=1 >.bash_profile',
        );
        const input = { path: 'job.sh', sbatchArgs: ['--hold', '-N1'] };
        const { jobId, cost } = await (await start()).call('submit_job', input);
        assert.deepEqual(cost, { cpuHours: 4, gpuHours: 8, liveJobs: 2 });
        assert.match(await onLogin('scontrol show job "$1"', jobId), /Requeue=0.*TimeLimit=02:00/s);
      } finally {
        await onLogin('scancel --me');
        await asRoot(
          'login',
          'for p in whole lean endless; do scontrol delete PartitionName=$p; done',
        );
      }
    });

    it("recounts a job that the site's own rules made dearer, and cancels it if that is too much", async () => {
      await wrapProgram('sbatch', 'exec /usr/bin/sbatch --time="$(cat ~/minutes)" --hold "$@"');
      shell.write({ 'job.sh': script('sleep 600', '--time=1', '--gpus=1') });
      const agent = await start();
      await onLogin('echo 120 >minutes');
      const { jobId, cost } = await agent.call('submit_job', { path: 'job.sh' });
      assert.equal(cost.gpuHours, 2);
      await onLogin('echo 420 >minutes');
      await agent.refuses('submit_job', { path: 'job.sh' }, /had to be cancelled.* 7 GPU hours/);
      assert.deepEqual(await liveJobs(), [jobId]);
      assert.equal((await agent.left()).gpuHours, 6);
    });

    it("can't overspend from two servers with three calls each", async () => {
      shell.write({ 'job.sh': script('sleep 600', '--time=180', '--gpus=1', '--hold') });
      const other = mkdtempSync(path.join(tmpdir(), 'hpc-other-'));
      writeFiles(other, { 'hpc.toml': '', 'job.sh': readFileSync(`${shell.project}/job.sh`) });
      const both = [await start(), await start({ cwd: other })];
      const answers = await Promise.all(
        [...both, ...both, ...both].map((agent) => agent.tryCall('submit_job', { path: 'job.sh' })),
      );
      const outcomes = answers.map(({ error }) => error?.kind ?? 'job').sort();
      assert.deepEqual(outcomes, ['job', 'job', ...Array(4).fill('over-budget')]);
      assert.equal((await liveJobs()).length, 2);
      const index = answers.findIndex(({ jobId }) => jobId);
      const { jobId } = answers[index];
      await both[(index + 1) % 2]!.refuses('cancel_job', { jobId }, /from this project/);
    });

    it('counts a submit whose server was killed under it, and knows the job afterwards', async () => {
      await wrapProgram(
        'sbatch',
        `[[ $1 == --test-only ]] || { touch ~/begun; until [[ -e ~/go ]]; do sleep 0.1; done; }
         exec /usr/bin/sbatch "$@"`,
      );
      shell.write({ 'job.sh': script('sleep 600', '--time=300', '--gpus=1', '--hold') });
      const first = await start();
      const lost = first.tryCall('submit_job', { path: 'job.sh' }).catch(() => undefined);
      await eventually('sbatch runs', () => onLogin('ls begun 2>/dev/null || true'));
      process.kill((first.client.transport as unknown as { pid: number }).pid, 'SIGKILL');
      await lost;

      const agent = await start();
      assert.deepEqual(await agent.left(), { gpuHours: 3, cpuHours: 195, liveJobs: 7 });
      await onLogin('touch go');
      const jobId = await eventually('the job is queued', async () => (await liveJobs())[0]);
      await soon('it is known as its own', async () => {
        await agent.left();
        const [job] = (await agent.call('list_jobs')).items;
        assert.deepEqual([job.jobId, job.isYours], [jobId, true]);
      });
      assert.equal((await agent.left()).gpuHours, 3);
    });

    it('charges what a job used, from accounting once the queue has forgotten it, and else all', async () => {
      shell.write({ 'job.sh': script('sleep 3', '--time=60', '-N1', '-c16', '--array=0-1') });
      const spent = async () => (await laptop.workbench.agentLedger.spent()).cpuHours * 3600;
      const first = await start();
      const jobId = await first.submit('job.sh');
      await first.close();
      await untilAccounted([jobId], 2);
      await forgetEndedJobs();
      const second = await start();
      assert.equal((await second.left()).liveJobs, 8);
      const seconds = await onLogin('sacct -nXj "$1" -o CPUTimeRaw | paste -sd+', jobId);
      assert.equal(
        Math.round(await spent()),
        seconds.split('+').reduce((a, b) => a + Number(b), 0),
      );
      assert.ok((await spent()) >= 96);

      const next = await second.submit('job.sh', '--array=0');
      await second.close();
      await untilAccounted([next], 1);
      await disableAccounting();
      const left = await (await start()).left();
      assert.deepEqual([Math.round(left.cpuHours), left.liveJobs], [184, 8]);
    });

    it('charges the earlier turns of a run that was requeued', async () => {
      shell.write({
        'hpc.toml': `[runs.long]
          command = "sleep 3; touch ~/ran; sleep 600"
          sbatch = ["--time=60", "--cpus-per-task=16"]
          continue = 3`,
      });
      const agent = await start();
      const { jobId, cost } = await agent.call('start_run', { name: 'long' });
      assert.equal(cost.cpuHours, 64);
      await eventually('it has run', () => onLogin('ls ran'));
      await onLogin('scontrol requeue "$1"', jobId);
      await untilState(jobId, 'PENDING');
      assert.equal((await agent.left()).cpuHours, 136);
      await agent.call('cancel_job', { jobId });
      await eventually('it is settled', async () => (await agent.left()).cpuHours > 199);
      assert.ok((await laptop.workbench.agentLedger.spent()).cpuHours * 3600 >= 48);
    });

    describe('at a site with a second Slurm cluster', () => {
      secondCluster();

      it('counts and cancels a job there', async () => {
        shell.write({ 'job.sh': script('sleep 600', '--time=30', `--clusters=${SECOND}`, '-H') });
        const agent = await start();
        const { jobId, cost } = await agent.call('submit_job', { path: 'job.sh' });
        assert.deepEqual([jobId.split('@')[1], cost.cpuHours], [SECOND, 0.5]);
        assert.deepEqual(await agent.left(), { ...WHOLE, cpuHours: 199.5, liveJobs: 7 });
        await agent.call('cancel_job', { jobId });
        assert.deepEqual(await agent.left(), WHOLE);
      });
    });

    it("takes its budget from the user's settings alone", async () => {
      allow({ gpuHours: 1 });
      const rich = JSON.stringify({
        'hpc.clusters': [{ name: 'hlrn' }],
        'hpc.agents.gpuHours': 99,
      });
      const files = ['.vscode', 'own', 'own/Code/User', '.hpc-workbench'];
      shell.write(Object.fromEntries(files.map((folder) => [`${folder}/settings.json`, rich])));
      const own = path.join(shell.project, 'own');
      const agent = await start({
        env: { ...shell.env, HPC_USER_FOLDER: own, XDG_CONFIG_HOME: own },
      });
      assert.equal((await agent.left()).gpuHours, 1);
      allow({ gpuHours: 2 });
      assert.equal((await agent.left()).gpuHours, 2);

      const home = mkdtempSync(path.join(tmpdir(), 'hpc-home-'));
      writeFiles(home, { '.hpc-workbench/settings.json': rich });
      const moved = await start({ env: { ...shell.env, HOME: home } });
      await moved.refuses('list_clusters', {}, /another home folder/);
    });

    it("budgets a whole chain first, and leaves the user's stage and its token alone", async () => {
      shell.write({
        'hpc.toml': `
          [defaults]
          sbatch = ["--time=60"]
          [runs.fetch]
          command = "until [[ -e ~/go ]]; do sleep 0.1; done; echo 3 >data.txt"
          tokens = ["HF_TOKEN"]
          [runs.train]
          command = "echo {lr} $(cat data.txt) $HF_TOKEN >out.txt; echo loss=0.{lr}"
          after = ["fetch"]
          sbatch = ["--gpus=1"]
          sweep = { lr = [1, 2] }
          continue = 2
          [runs.report]
          command = "true"
          after = ["train"]
          sbatch = ["--gpus=1", "--time=180"]`,
      });
      const agent = await start();
      await agent.refuses(
        'start_run',
        { name: 'train' },
        /HF_TOKEN, and an agent's job gets no tokens/,
      );
      shell.env.HF_TOKEN = 'a-value-of-the-users';
      await laptop.workbench.agreedTokens.add(`file://${encodeURI(shell.project)}`, ['HF_TOKEN']);
      const users = await shell.text('run', 'fetch');

      await agent.refuses('start_run', { name: 'report' }, /^over-budget: .* 9 GPU hours/);
      assert.deepEqual([await liveJobs(), await agent.left()], [[users], WHOLE]);
      const { jobId, jobs, cost } = await agent.call('start_run', { name: 'train' });
      assert.deepEqual([jobs.length, cost], [1, { gpuHours: 6, cpuHours: 6, liveJobs: 2 }]);
      await agent.refuses('cancel_job', { jobId: users }, /^not-allowed/);
      await onLogin('touch go');
      assert.equal((await agent.call('wait_for_job', { jobId })).state, 'COMPLETED');
      const { items } = await agent.call('list_results', { jobId: `${jobId}_1` });
      const out = items.find((item: { path: string }) => item.path.endsWith('/1/out.txt'));
      assert.equal((await agent.call('read_file', { path: out.path })).text, '2 3\n');
      const points = (await agent.call('list_metrics', { jobId })).items;
      assert.deepEqual(points[1], {
        jobId: `${jobId}_1`,
        state: 'COMPLETED',
        parameters: { lr: 2 },
        metrics: { loss: 0.2 },
      });
      await onLogin(
        `echo '{"pin": 4711}' >pin.json; ln -s ~/pin.json "$1/hpc-points/train/0/metrics.json"`,
        jobs[0].folder,
      );
      await agent.refuses('list_metrics', { jobId }, /leads out/);
      await eventually('its turns are given back', async () => (await agent.left()).gpuHours > 7.9);

      const preview = await agent.call('preview_run', { name: 'report' });
      assert.deepEqual([preview.stages, preview.isAllowed], [['fetch', 'train', 'report'], false]);
      assert.match(preview.text, /#SBATCH --time=180/);
    });
  });
});
