import assert from 'node:assert/strict';
import { mkdtempSync, symlinkSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import * as path from 'node:path';
import { stopAgents } from '../../../../src/features/agents/operations';
import { HPC } from '../../../support/command';
import { duoService } from '../../../support/duo';
import { eventually } from '../../../support/eventually';
import {
  HOME,
  jobField,
  liveJobs,
  onLogin,
  sbatch,
  sshdLogCount,
  untilState,
  wrapProgram,
} from '../../../support/lab';
import { agentsOnLaptop, script, SLEEP, WHOLE } from '../../../support/mcp';
import { writeFiles } from '../../../support/project';
import { uvOnCluster, uvProject } from '../../../support/uv';

describe('what hpc mcp keeps from an agent #full', () => {
  const { laptop, shell, start } = agentsOnLaptop();

  describe('with a uv.lock', () => {
    const locked = uvOnCluster();

    it('has nothing built, and uses what the user has', async () => {
      shell.write({
        ...(await locked(uvProject('1.0', 'one'))),
        'hpc.toml':
          '[runs.fit]\ncommand = "greet"\nsbatch = ["--time=5"]\nenvironment = { uv = true }',
      });
      const agent = await start();
      await agent.refuses('start_run', { name: 'fit' }, /^not-allowed: Only the user .* uv.lock/);
      assert.equal(await onLogin('find hpc-workbench -name "uv-locks" -o -name pyvenv.cfg'), '');
      assert.deepEqual(await agent.left(), WHOLE);
      await shell.text('run', 'fit', '--wait');
      shell.write({ 'src/thesis/__init__.py': 'NAME = "two"\n' });
      const { jobId } = await agent.call('start_run', { name: 'fit' });
      await agent.call('wait_for_job', { jobId });
      assert.match((await agent.call('read_log', { jobId })).text, /^greet 1.0 two$/m);
    });
  });

  it('submits nothing from outside the project, and runs nothing on the login node', async () => {
    const outside = mkdtempSync(path.join(tmpdir(), 'hpc-outside-'));
    writeFiles(outside, { 'job.sh': SLEEP, 'diary.txt': 'dear diary' });
    symlinkSync(`${outside}/job.sh`, `${shell.project}/linked.sh`);
    symlinkSync(outside, `${shell.project}/away`);
    shell.write({
      'job.sh': script('cat away/diary.txt "$(touch ~/ran)"/x', '--time=1', '--hold'),
      'moves.sh': script('true', '--time=1', `--chdir=${HOME}`),
      '.env': SLEEP,
      '.vscode/settings.json': '{ "hpc.submit.exclude": ["!away", "!linked.sh"] }',
    });
    const agent = await start();
    const given = ['--comment=$(touch ~/ran)', '-J', '`touch ran`;', '-o', '$(touch ran)/%j.out'];
    const input = { path: 'job.sh', sbatchArgs: given, args: ['$(touch ~/ran)'] };
    const { jobId, folder } = await agent.call('submit_job', input);
    assert.equal(await onLogin('find . -name ran -o -name diary.txt -o -name linked.sh'), '');

    const way = path.relative(shell.project, `${outside}/job.sh`);
    for (const path of [way, `${outside}/job.sh`, 'linked.sh', 'away/job.sh'])
      await agent.refuses('submit_job', { path }, /leads out of the project/);
    for (const stray of [way, `${outside}/job.sh`, 'linked.sh', 'away/job.sh']) {
      shell.write({ 'hpc.toml': `[runs.stray]\nscript = "${stray}"\nsbatch = ["--time=1"]` });
      await agent.refuses('start_run', { name: 'stray' }, /has errors|the project lacks/);
    }
    await agent.refuses('submit_job', { path: '.env' }, /like a secret/);
    await agent.refuses('submit_job', { path: 'moves.sh' }, /--chdir.* may lead out/);
    await onLogin('ln -s ~ "$1/home"; ln -s ~/.profile "$1/log.txt"', folder);
    const refused: [RegExp, ...string[]][] = [
      [/can't have --wrap/, '--wra=id'],
      [/can't have --export-file/, '--export-file', '/etc/passwd'],
      [/can't have --nodefile/, '-F/etc/passwd'],
      [/has a path/, '-w', '/etc/passwd'],
      [/has a path/, '-J../../x', '-o%x'],
      [/not certain how sbatch/, '/etc/profile'],
      [/not certain how sbatch/, ':', '-n8'],
      [/may lead out/, '-D..'],
      [/may lead out/, '-Dhome'],
      [/may lead out/, '--output=home/.profile', '--open-mode=append'],
      [/may lead out/, '--error=log.txt'],
      [/may lead out/, '-Jlog.txt', '-o%x'],
      [/may lead out/, `--input=${HOME}/.ssh/authorized_keys`],
    ];
    for (const [said, ...sbatchArgs] of refused)
      await agent.refuses('submit_job', { path: 'job.sh', sbatchArgs }, said);
    assert.deepEqual(await liveJobs(), [jobId]);

    for (const changes of [{ cwd: homedir() }, { args: [HPC, 'mcp', '--project', homedir()] }])
      await (await start(changes)).refuses('submit_job', { path: 'job.sh' }, /no project/);
  });

  it("reads only logs and the project's folder, a page at a time", async () => {
    await onLogin('echo dear diary >diary.txt');
    shell.write({
      'job.sh': script(`seq 20000; printf '\\e[31mré\\e[0m\\n'; false`, '--time=1'),
    });
    const agent = await start();
    const { jobId, folder } = await agent.call('submit_job', { path: 'job.sh' });
    await agent.call('wait_for_job', { jobId });
    const end = await agent.call('read_log', { jobId });
    assert.ok(end.text.endsWith('\n20000\nré\n') && end.text.length <= 8000);
    let [whole, offset] = ['', 0];
    while (offset < end.size) {
      const page = await agent.call('read_log', { jobId, offset, maxBytes: 32_000 });
      [whole, offset] = [whole + page.text, page.nextOffset];
    }
    assert.equal(whole, `${await onLogin('seq 20000')}\nré\n`);

    await onLogin(
      'cd "$1"; ln -s ~ home; ln -sf ~/diary.txt "slurm-$2.out"; echo dear >.env; ln -s .env e; cp /bin/true .',
      folder,
      jobId,
    );
    for (const path of [
      '../../../diary.txt',
      `${HOME}/diary.txt`,
      'home/diary.txt',
      'home/../researcher/diary.txt',
    ])
      await agent.refuses('read_file', { path }, /leads out of the project/);
    await agent.refuses('read_file', { path: 'e' }, /like a secret/);
    await agent.refuses('read_file', { path: 'true' }, /is not text/);
    await agent.refuses('read_file', { path: 'none' }, /^file-missing/);
    await agent.refuses('read_log', { jobId }, /^not-allowed/);
    assert.match((await agent.call('explain_job', { jobId })).advice, /may not be read/);

    const named = await onLogin('sbatch --parsable -o diary.txt --open-mode=append --wrap false');
    const usual = await onLogin('sbatch --parsable --wrap "echo hello"');
    await untilState(named, 'FAILED');
    await untilState(usual, 'COMPLETED');
    await agent.refuses('read_log', { jobId: named }, /^not-allowed/);
    await agent.call('wait_for_job', { jobId: named });
    assert.match((await agent.call('explain_job', { jobId: named })).advice, /may not be read/);
    assert.equal((await agent.call('read_log', { jobId: usual })).text, 'hello\n');
    await agent.refuses('list_results', { jobId: usual }, /leads out/);
    assert.doesNotMatch(agent.heard, /dear/);
  });

  it("keeps a token's value out of every answer", async () => {
    const [stored, ofLogin] = ["Zq7'x9-Lm4/Vb2+Rt8Kw", 'f3a91c77d0b24e58aa10'];
    await onLogin('echo export WANDB_API_KEY=$1 >.bash_profile', ofLogin);
    shell.write({
      'users.sh': script('echo "is $MINE."; false', '--time=1'),
      'job.sh': script(
        `echo "has \${MINE-none} $WANDB_API_KEY"; cat ~/hpc-workbench/tokens/* | tee copy.txt
           . ~/hpc-workbench/tokens/*; echo -n "me:$MINE" | base64; touch "$WANDB_API_KEY"; false`,
        '--time=1',
      ),
    });
    const agent = await start();
    shell.env.MINE = stored;
    const users = await shell.text('submit', 'users.sh', '--token', 'MINE');
    await untilState(users, 'FAILED');
    const jobId = await agent.submit('job.sh');
    await agent.call('wait_for_job', { jobId });

    assert.equal((await agent.call('read_log', { jobId: users })).text, `is ${'*'.repeat(20)}.\n`);
    assert.match((await agent.call('read_log', { jobId })).text, /^has none \*{20}\n/);
    assert.match((await agent.call('read_file', { path: 'copy.txt' })).text, /MINE='\*+' # MINE/);
    for (const offset of [0, 5, 19]) {
      const { text } = await agent.call('read_log', { jobId: users, offset, maxBytes: 16 });
      assert.match(text, /^(is )?\*+(\.\n)?$/);
    }
    for (const id of [users, jobId])
      assert.match((await agent.call('explain_job', { jobId: id })).evidence.join(), /\*{20}/);
    await agent.call('list_results', { jobId });
    const file = await onLogin('ls ~/hpc-workbench/tokens/*');
    await agent.refuses('read_file', { path: file }, /leads out/);
    for (const piece of ['Lm4/', 'Zq7', '77d0b2', btoa(`me:${stored}`).slice(8, 20)])
      assert.ok(!agent.heard.includes(piece), piece);
  });

  it('makes no login that could ask, and says how the user can', async () => {
    shell.configure({ 'hpc.clusters': [{ name: 'hlrn', host: 'password-user@login' }] });
    const failures = await sshdLogCount('Failed password');
    const agent = await start();
    for (const [name, input] of [
      ['list_jobs', {}],
      ['wait_for_job', { jobId: '1' }],
    ] as const)
      await agent.refuses(name, input, /^login-needed: .* Ask the user to .*"hpc login"/);
    assert.equal((await agent.call('list_clusters')).clusters[0].isLoggedIn, false);
    assert.equal(await sshdLogCount('Failed password'), failures);
  });

  describe('at a site with a second factor', () => {
    const duo = duoService();

    it("sends no push, and works on the user's login once there is one", async () => {
      shell.configure({ 'hpc.clusters': [{ name: 'hlrn', host: 'duo-user@login' }] });
      const agent = await start();
      await agent.refuses('list_jobs', {}, /^login-needed/);
      assert.deepEqual(duo.choices, []);
      laptop.answer = () => '1';
      await laptop.use({ host: 'duo-user@login' }).connect();
      assert.deepEqual((await agent.call('list_jobs')).items, []);
      assert.deepEqual(duo.choices, ['push1']);
    });
  });

  it('is stopped by the user, also in the middle of a submit, until they let it go on', async () => {
    await wrapProgram(
      'sbatch',
      `[[ $* != *slow* || $1 == --test-only ]] || { touch ~/begun; until [[ -e ~/go ]]; do sleep 0.1; done; }
         exec /usr/bin/sbatch "$@"`,
    );
    shell.write({ 'job.sh': script('sleep 600', '--time=5') });
    const users = await sbatch();
    const agent = await start();
    const jobId = await agent.submit('job.sh');
    const late = agent.refuses(
      'submit_job',
      { path: 'job.sh', sbatchArgs: ['-Jslow'] },
      /had to be cancelled. The user has stopped/,
    );
    await eventually('sbatch runs', () => onLogin('ls begun 2>/dev/null || true'));
    assert.equal(await stopAgents(laptop.workbench), 1);
    await onLogin('touch go');
    await late;
    assert.match(await jobField(jobId, 'State'), /CANCELLED|COMPLETING/);
    assert.deepEqual(await liveJobs(), [users]);
    await agent.refuses('submit_job', { path: 'job.sh' }, /The user has stopped all agents/);

    assert.equal((await shell.run('mcp', 'resume')).status, 255);
    const resuming = shell.onTerminal('mcp', 'resume');
    await resuming.type(/Let agents submit again/, '\r');
    assert.equal((await resuming.ended).status, 0);
    await agent.submit('job.sh');
    assert.deepEqual(await shell.json('mcp', 'stop'), { cancelled: 1 });
  });
});
