import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { HOME, jobsNamed } from '../../../support/lab';
import { agentsOnLaptop, script } from '../../../support/mcp';

describe('the tools of hpc mcp', () => {
  const { shell, start } = agentsOnLaptop();

  it('submits a script that fails, learns why, fixes it, waits, and reads the result', async () => {
    const agent = await start();
    shell.write({ 'fit.sbatch': script('pyhton3 -V', '--time=30', '--gres=gpu:1') });
    const first = await agent.call('submit_job', { path: 'fit.sbatch' });
    assert.deepEqual(first.cost, { gpuHours: 0.5, cpuHours: 0.5, liveJobs: 1 });
    const failed = await agent.call('wait_for_job', { jobId: first.jobId });
    assert.deepEqual([failed.hasEnded, failed.state, failed.exitCode], [true, 'FAILED', 127]);
    const why = await agent.call('explain_job', { cluster: 'hlrn', jobId: first.jobId });
    assert.equal(why.cause, 'command');
    assert.match(why.evidence.join(), /line 4: pyhton3: command not found/);
    assert.ok(why.advice && why.fixes.length > 0);

    shell.write({ 'fit.sbatch': script('echo "loss $1" | tee loss.txt', '--time=30') });
    const { jobId } = await agent.call('submit_job', { path: 'fit.sbatch', args: ['0.25'] });
    assert.equal((await agent.call('wait_for_job', { jobId })).state, 'COMPLETED');
    assert.equal((await agent.call('read_log', { jobId })).text, 'loss 0.25\n');
    const { items } = await agent.call('list_results', { jobId });
    const result = items.find((item: { path: string }) => item.path === 'loss.txt');
    assert.equal((await agent.call('read_file', { path: result.path })).text, 'loss 0.25\n');
    assert.ok((await agent.left()).gpuHours > 7.9);
  });

  describe('in depth #full', () => {
    it('lists its tools with their hints, checks their arguments, and describes a cluster', async () => {
      const agent = await start();
      const { tools } = await agent.client.listTools();
      const changing = tools.filter(({ annotations }) => !annotations?.readOnlyHint);
      assert.deepEqual(
        changing.map(({ name, annotations }) => [name, annotations?.destructiveHint]),
        ['submit_job', 'start_run', 'cancel_job'].map((name) => [name, true]),
      );
      const { inputSchema } = tools.find(({ name }) => name === 'explain_job')!;
      assert.deepEqual(Object.keys(inputSchema.properties!), ['cluster', 'jobId']);
      assert.deepEqual(inputSchema.required, ['jobId']);
      await agent.refuses('explain_job', { jobId: '--all' }, /"jobId" must be a job id/);
      await agent.refuses('submit_job', { path: 'a', gpuHours: 99 }, /not a known key/);
      await agent.refuses('list_jobs', { cluster: 'other' }, /Use one of: hlrn/);
      await agent.refuses('wait_for_job', { jobId: '999999' }, /has no job 999999/);
      await assert.rejects(agent.client.callTool({ name: 'run_command' }), /no such tool/);

      const { partitions, accounts, rules } = await agent.call('describe_cluster');
      const debug = partitions.items.find(({ name }: { name: string }) => name === 'debug');
      assert.deepEqual([debug.maxMinutes, debug.nodes[0].gres], [30, 'gpu:rtx:2']);
      assert.ok(accounts[0].account);
      assert.deepEqual(rules.forbiddenOptions, []);
      assert.equal((await agent.call('list_quotas')).items[0].path, HOME);

      shell.write({ 'bad.sbatch': script('true', '--time=45', '--partition=debug', '-C none') });
      const checked = await agent.call('check_script', { path: 'bad.sbatch' });
      assert.match(JSON.stringify(checked.findings.items), /"line":2,.*30 minutes/);
      assert.match(checked.sbatchError.stderr, /Invalid feature/);
      assert.deepEqual(await jobsNamed('bad.sbatch'), []);
    });

    it('says what makes a job too dear, which stage blocked a run, and which log it reads', async () => {
      const agent = await start();
      shell.write({
        'gpu.sh': script('true', '--gres=gpu:1'),
        'array.sh': script('true', '-t5', '--array=0-1', '-e %j.err'),
        'hpc.toml': `defaults.sbatch = ["--time=5"]
          runs.a.command = "pyhton3"
          runs.b = { command = "true", after = ["a"] }
          runs.c = { command = "true", after = ["b"], sweep = { x = [1, 2] } }`,
      });
      const basis = /1 CPU and 1 GPU for 2880 minutes, as it has no --time/;
      await agent.refuses('submit_job', { path: 'gpu.sh' }, basis);
      assert.match((await agent.call('check_script', { path: 'gpu.sh' })).refusal.summary, basis);

      const { jobId, jobs } = await agent.call('start_run', { name: 'c' });
      assert.ok((await agent.call('wait_for_job', { jobId: Number(jobId) })).hasEnded);
      const why = await agent.call('explain_job', { jobId });
      assert.deepEqual([why.jobId, why.cause], [jobs[0].jobId, 'command']);
      assert.match(why.notes[0], new RegExp(`^Job ${jobId} did not start`));

      const array = await agent.submit('array.sh');
      await agent.call('wait_for_job', { jobId: array });
      const log = await agent.call('read_log', { jobId: array });
      assert.equal(log.jobId, `${array}_0`);
      assert.match(log.note, /one task of the array.*"stderr"/);
    });

    it('goes on with one wait over several calls, and serves others meanwhile', async () => {
      shell.write({ 'job.sh': script('sleep 600', '--time=5', '--hold') });
      const agent = await start();
      const jobId = await agent.submit('job.sh');
      const early = await agent.call('wait_for_job', { jobId, seconds: 2 });
      assert.equal(early.hasEnded, false);
      const waiting = agent.call('wait_for_job', { jobId });
      assert.match((await agent.call('explain_job', { jobId })).summary, /^Pending/);
      await agent.call('cancel_job', { jobId });
      assert.equal((await waiting).state, 'CANCELLED');
    });

    it('starts from the entry that "hpc mcp setup" writes, in any folder', async () => {
      const { file } = await shell.json('mcp', 'setup', 'cursor');
      const entry = JSON.parse(readFileSync(file, 'utf8')).mcpServers['hpc-workbench'];
      const agent = await start({ ...entry, cwd: '/' });
      const { project, clusters } = await agent.call('list_clusters');
      assert.deepEqual([project, clusters[0].name], [shell.project, 'hlrn']);
    });
  });
});
