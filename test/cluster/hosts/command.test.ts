import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import * as path from 'node:path';
import { URI } from 'vscode-uri';
import { codeOf } from '../../../src/features/runs/code';
import { globalStorageIn, storageFolderFor } from '../../../src/features/shared/homes';
import { Shell } from '../../support/command';
import { endSharedLogins, PASSWORD } from '../../support/credentials';
import { duoService } from '../../support/duo';
import { eventually, soon } from '../../support/eventually';
import {
  exec,
  jobField,
  jobsNamed,
  liveJobs,
  onLogin,
  sbatch,
  sshdLogCount,
  untilState,
  wrapProgram,
} from '../../support/lab';
import { Laptop } from '../../support/laptop';

const script = (body: string) => `#!/bin/bash\n#SBATCH --time=5\n${body}\n`;

describe('the hpc command', () => {
  const laptop = new Laptop();
  const shell = new Shell(laptop);

  it("submits on a window's login, to its project folder, and the window shows the job with its code", async () => {
    const { workbench, cluster } = laptop;
    const account = await cluster.connect();
    await cluster.jobs.refresh();
    const logins = await sshdLogCount('Accepted');
    shell.write({ 'job.sbatch': script('sleep 600'), 'lib/model.py': 'print(1)\n' });

    const { jobId, folder } = await shell.json('submit', '-J', 'a b', 'job.sbatch', '--hold');
    const uri = URI.file(shell.project);
    const local = { name: uri.path.split('/').pop()!, uri: uri.toString() };
    assert.equal(folder, await workbench.projects.folderOf(cluster, account, local));
    assert.equal(await onLogin('cat "$1/lib/model.py"', folder), 'print(1)');
    await soon('the window shows it', () =>
      assert.equal(workbench.history.known(cluster, jobId)?.name, 'a b'),
    );
    const { run } = await codeOf(workbench, cluster, { id: jobId, submitTime: null });
    const { versions } = workbench.projects;
    const model = await versions.read(await versions.load(run.version), 'lib/model.py');
    assert.equal(String(model), 'print(1)\n');

    assert.match(await shell.text('jobs', '--fresh'), new RegExp(`^${jobId}\ta b\tPENDING\t`));
    assert.equal(await shell.text('clusters'), 'hlrn\thlrn\t-\tup');
    assert.equal(await sshdLogCount('Accepted'), logins);
    assert.equal(await onLogin('ls -A hpc-workbench/receipts'), '');
  });

  it("exits by a job's outcome, and shows its log and its cause", async () => {
    shell.write({
      'sub/job.sbatch': script('printf "<%s>" "$@" "${PWD##*/}"; echo; no-such-tool'),
    });
    shell.cwd = path.join(shell.project, 'sub');
    const { status, stdout, stderr } = await shell.run(
      'submit',
      'job.sbatch',
      '--wait',
      '--',
      'a b',
      '$(id)',
      '--json',
    );
    const id = stdout.trim();
    assert.equal(status, 127);
    assert.match(stderr, new RegExp(`Failed with exit code 127. See why: hpc why ${id}\n$`));
    assert.match(await shell.text('logs', id), /^<a b><\$\(id\)><--json><sub>\n.*not found$/);
    assert.equal((await shell.json('why', id)).diagnosis.cause, 'command');
  });

  it('makes no login that could ask, with no terminal, and says how to', async () => {
    shell.configure({ 'hpc.clusters': [{ name: 'hlrn', host: 'password-user@login' }] });
    await laptop.workbench.loginHistory.note('password-user@login', true);
    const connections = await sshdLogCount('');
    assert.deepEqual(await shell.run('jobs'), {
      status: 255,
      stdout: '',
      stderr: 'hpc: You need to log in. Run "hpc login" in a terminal, or connect in the editor.\n',
    });
    assert.equal(await sshdLogCount(''), connections);
  });

  it("lints against a cluster's limits only when one is named", async () => {
    shell.write({ 'a.sbatch': script('#SBATCH -N 1 -n 17') });
    assert.equal(await shell.text('lint', 'a.sbatch'), '');
    assert.match(
      await shell.text('lint', '--cluster=hlrn', 'a.sbatch'),
      /^a.sbatch:3:14: warning: Partition cpu of hlrn can't give --ntasks=17 with --nodes=1/,
    );
  });

  it("exits by the job's outcome for each spelling of sbatch's --wait #full", async () => {
    shell.write({ 'a.sh': script('exit 3'), 'b.sh': script('#SBATCH --wait\nexit 3') });
    for (const words of [['-W', 'a.sh'], ['-OW', 'a.sh'], ['b.sh']])
      assert.equal((await shell.run('submit', ...words)).status, 3, words.join(' '));
  });

  it('claims no success for a wait or an output that was cut short #full', async () => {
    shell.write({ 'a.sh': script('sleep 600') });
    const unread = shell.start('submit', '--wait', 'a.sh');
    unread.child.stdout.destroy();
    const { status, stderr } = await unread.ended;
    assert.equal(status, 130);
    assert.match(stderr, /goes on/);
    const full = shell.spawn(['sh', '-c', '"$@" clusters >/dev/full', 'sh', ...shell.program]);
    assert.equal((await full.ended).status, 255);
    assert.match(full.stderr, /Can't write the output: No space left on device/);
  });

  it('exits with 2 for a wrong command line, and tells it as JSON if asked #full', async () => {
    for (const words of [
      ['wait', 'x'],
      ['submit', 'a', 'b'],
      ['results', '--csv'],
    ]) {
      const { status, stderr } = await shell.run(...words, '--json');
      assert.deepEqual([status, JSON.parse(stderr).error.kind], [2, 'bad-input']);
    }
  });

  it('reads the queue through the session that a login left, until that login ends #full', async () => {
    const stayers = () => exec(['sh', '-c', 'pgrep -cf "hpc.js login --sta[y]" || true']);
    await shell.text('login');
    await shell.text('login');
    const id = await sbatch('--hold');
    await soon('it opens no session of its own', async () => {
      const { stdout, stderr } = await shell.run('jobs', '--fresh', '--verbose');
      assert.equal(stdout.split('\t')[0], id);
      assert.doesNotMatch(stderr, /hlrn: connect/);
    });
    await soon('one process stays', async () => assert.equal(await stayers(), '1'));
    await endSharedLogins();
    await soon('it has gone', async () => assert.equal(await stayers(), '0'));
  });

  describe('with a second factor #full', () => {
    const duo = duoService();

    for (const transport of ['openssh', 'builtin']) {
      it(`asks once for two commands at once, and then no more, over ${transport}`, async () => {
        shell.configure({ 'hpc.clusters': [{ name: 'hlrn', host: 'duo-user@login', transport }] });
        const both = [shell.onTerminal('jobs', '--fresh'), shell.onTerminal('quota')];
        const asker = await eventually('one asks', () =>
          both.find(({ stdout }) => /Passcode/.test(stdout)),
        );
        await asker.type(/1\. Duo Push to Work phone/, '1\r');
        for (const one of both) assert.equal((await one.ended).status, 0, one.stdout);
        assert.deepEqual(await shell.json('jobs', '--fresh'), []);
        assert.deepEqual(duo, { challenges: 1, choices: ['push1'] });
      });
    }
  });

  it('hides a password, and sends none after Ctrl-C #full', async () => {
    shell.configure({ 'hpc.clusters': [{ name: 'hlrn', host: 'password-user@login' }] });
    const failures = await sshdLogCount('Failed password');
    const dismissed = shell.onTerminal('login');
    await dismissed.type(/password:/i, '\x03');
    assert.equal((await dismissed.ended).status, 130);
    assert.equal(await sshdLogCount('Failed password'), failures);

    shell.env.NO_COLOR = '1';
    const login = shell.onTerminal('login');
    await login.type(/password:/i, `${PASSWORD}\r`);
    const { status, stdout } = await login.ended;
    assert.equal(status, 0, stdout);
    assert.doesNotMatch(stdout, /ecret/);
    assert.doesNotMatch(stdout, /\[3\dm/);
  });

  it('asks once for a submit and its wait, where the login is not shared #full', async () => {
    const clusters = [{ name: 'hlrn', host: 'password-user@login' }];
    shell.configure({ 'hpc.clusters': clusters, 'hpc.ssh.shareLogin': false });
    shell.write({ 'job.sbatch': script('sleep 2') });
    const waiting = shell.onTerminal('submit', 'job.sbatch', '--wait');
    await waiting.type(/password:/i, `${PASSWORD}\r`);
    assert.equal((await waiting.ended).status, 0, waiting.stdout);
  });

  it('works with no editor, whose jobs a later one finds #full', async () => {
    shell.removeEditor();
    shell.write({ 'job.sbatch': script('true') });
    await shell.text('clusters', 'add', 'hlrn');
    const id = await shell.text('submit', 'job.sbatch');
    const later = laptop.openWindow(storageFolderFor(globalStorageIn(shell.userFolder)));
    assert.deepEqual(
      (await later.jobRecords.all()).map(({ jobId }) => jobId),
      [id],
    );
  });

  it('submits twelve at once on one login, and loses no record #full', async () => {
    shell.write({ 'job.sbatch': script('true') });
    const logins = await sshdLogCount('Accepted');
    const ids = await Promise.all(
      Array.from({ length: 12 }, (_, n) =>
        shell.text('submit', '-H', 'job.sbatch', '--', String(n)),
      ),
    );
    const records = await laptop.workbench.jobRecords.all();
    assert.deepEqual(records.map(({ jobId }) => jobId).sort(), ids.toSorted());
    assert.deepEqual((await liveJobs()).sort(), ids.toSorted());
    assert.equal(await sshdLogCount('Accepted'), logins + 1);
  });

  it('polls as one for twenty waits, on one login #full', async () => {
    await wrapProgram('squeue', 'echo "$EPOCHREALTIME" >>~/calls; exec /usr/bin/squeue "$@"');
    const ids = [];
    for (let count = 0; count < 20; count++) ids.push(await sbatch('--hold'));
    const logins = await sshdLogCount('Accepted');
    const waits = ids.map((id) => shell.onTerminal('wait', id));
    for (const wait of waits) await wait.shows(/pending, held by you/);
    await onLogin('scancel "$@"', ...ids);
    for (const wait of waits) assert.equal((await wait.ended).status, 1, wait.stdout);
    // A reading stands for two seconds, and for all of them.
    const times = (await onLogin('cat calls')).split('\n').map(Number);
    assert.ok(times.length <= 2 + (times.at(-1)! - times[0]!) / 2, times.join());
    assert.equal(await sshdLogCount('Accepted'), logins + 1);
  });

  it('leaves the job alone at Ctrl-C, and says so #full', async () => {
    shell.write({ 'job.sbatch': script('echo started; sleep 600') });
    const waiting = shell.onTerminal('submit', 'job.sbatch', '--wait', '-J', 'kept');
    await waiting.type(/Waiting for \d+: /, '\x03');
    const [id] = await jobsNamed('kept');
    assert.equal((await waiting.ended).status, 130);
    assert.ok(waiting.stdout.includes(`Job ${id} goes on. To end it: hpc cancel ${id}`));

    const scripted = shell.start('submit', 'job.sbatch', '--wait', '--json', '-H');
    await scripted.shows(/Submitted/);
    scripted.child.kill('SIGINT');
    const { status, stdout } = await scripted.ended;
    assert.equal(status, 130);
    assert.equal(await jobField(JSON.parse(stdout).jobId, 'State'), 'PENDING');

    const following = shell.onTerminal('logs', '-f', id!);
    await following.type(/started/, '\x03');
    assert.equal((await following.ended).status, 130);
    assert.equal(await jobField(id!, 'State'), 'RUNNING');

    assert.equal((await shell.run('cancel', id!, '999999')).status, 255);
    assert.equal(await jobField(id!, 'State'), 'RUNNING');
    assert.deepEqual((await shell.json('cancel', id!)).cancelled, [id]);
    await untilState(id!, 'CANCELLED');
  });

  it("keeps a job's name and log from driving a terminal, and gives a pipe the whole log #full", async () => {
    const text = String.raw`printf '\e]0;owned\a\e[2Jlast\n'`;
    shell.write({ 'job.sbatch': script(`seq 900000; ${text}`) });
    const id = await shell.text('submit', 'job.sbatch', '--wait', '-J', '\x1b[2J\u009b2Jx');
    for (const args of [
      ['jobs', '-a'],
      ['jobs', '-a', '--json'],
      ['why', id],
      ['logs', '-n2', id],
    ]) {
      const { stdout } = await shell.onTerminal(...args).ended;
      assert.ok(!['\x1b[2J', '\x1b]', '\u009b'].some((part) => stdout.includes(part)), stdout);
      assert.match(stdout, /2Jx|900000\r\nlast/);
    }
    const whole = await shell.text('logs', id);
    assert.ok(whole === (await onLogin('cat hpc-workbench/projects/*/slurm-"$1".out', id)));
    const piped = [
      'bash',
      '-c',
      'set -o pipefail; "$@" | head -n1',
      '-',
      ...shell.program,
      'logs',
      id,
    ];
    assert.deepEqual(await shell.spawn(piped).ended, { status: 0, stdout: '1\n', stderr: '' });
  });

  it("fails an array by one task, and reruns that with its code or today's #full", async () => {
    shell.write({ 'job.sbatch': script('echo old; ((SLURM_ARRAY_TASK_ID != 2)) || exit 7') });
    const first = await shell.run('submit', 'job.sbatch', '--array=1-3', '--wait', '--json');
    const { jobId, job } = JSON.parse(first.stdout);
    assert.deepEqual([first.status, job.id], [7, `${jobId}_2`]);
    assert.equal((await shell.json('why', jobId)).job.id, `${jobId}_2`);

    shell.write({ 'job.sbatch': script('echo new') });
    const same = await shell.run('resubmit', jobId, '--failed', '--wait');
    assert.equal(same.status, 7, same.stderr);
    const today = await shell.text('resubmit', jobId, '--failed', '--current');
    assert.equal(await shell.text('logs', '-f', `${today}_2`), 'new');
  });

  it('takes a token from its variable, and writes it to no file here #full', async () => {
    shell.write({ 'job.sbatch': script('echo "${HF_TOKEN:-none}" | rev') });
    const refused = await shell.run('submit', 'job.sbatch', '--token', 'HF_TOKEN');
    assert.match(refused.stderr, /HF_TOKEN is not set/);
    assert.deepEqual(await laptop.workbench.jobRecords.all(), []);

    shell.env.HF_TOKEN = 'hf_secret';
    const id = await shell.text('submit', 'job.sbatch', '--token', 'HF_TOKEN', '--wait');
    assert.equal(await shell.text('logs', id), 'terces_fh');
    const search = exec([
      'grep',
      '-rlD',
      'skip',
      'hf_secret',
      laptop.storage,
      homedir(),
      shell.project,
    ]);
    await assert.rejects(search, { code: 1 });
    assert.match((await shell.run('submit', 'job.sbatch')).stderr, /add --token HF_TOKEN/);
  });

  it('sends only the script from a folder that is no project #full', async () => {
    rmSync(path.join(shell.project, 'hpc.toml'));
    shell.write({ 'job.sbatch': script('cat in.txt'), 'in.txt': '', 'diary.txt': '' });
    const sent = async (...args: string[]) =>
      onLogin(
        'cd "$1"; ls *.txt | xargs',
        (await shell.json('submit', '-H', 'job.sbatch', ...args)).folder,
      );
    assert.equal(await sent(), '');
    assert.equal(await sent('--project', '.'), 'diary.txt in.txt');
  });

  it('submits no script with an error at a bare Enter #full', async () => {
    shell.write({ 'job.sbatch': script('#SBATCH --tiem=5\ntrue') });
    const asked = shell.onTerminal('submit', 'job.sbatch');
    await asked.type(/Submit Anyway/, '\r');
    assert.equal((await asked.ended).status, 130);
    assert.match(asked.stdout, /See job.sbatch:3[^]*Nothing was submitted/);
  });

  it('puts and gets files, and replaces one only when told to #full', async () => {
    shell.write({ 'data/a': 'one' });
    const { destination } = await shell.json('put', 'data');
    assert.equal(await onLogin('cat "$1/data/a"; echo newer >"$1/data/a"', destination), 'one');
    const local = () => readFileSync(path.join(shell.project, 'data/a'), 'utf8');
    assert.match(
      (await shell.run('get', 'data')).stderr,
      /data\/a\nTo replace them, add --overwrite/,
    );
    assert.equal(local(), 'one');
    const asked = shell.onTerminal('get', 'data');
    await asked.type(/Replace 1 file/, '\r');
    assert.equal((await asked.ended).status, 0);
    assert.equal(local(), 'newer\n');

    shell.write({ 'data/a': 'mine again' });
    await shell.text('put', 'data', '--overwrite');
    await onLogin('mkfifo "$1/data/pipe"', destination);
    const partial = await shell.run('get', 'data', '--to', 'copy');
    assert.equal(partial.status, 1);
    assert.match(partial.stderr, /pipe: It is neither a file nor a folder/);
    assert.equal(readFileSync(path.join(shell.project, 'copy/data/a'), 'utf8'), 'mine again');
  });

  it('takes a file with the same content and another time for no conflict #full', async () => {
    shell.write({ 'a b': 'one' });
    const local = path.join(shell.project, 'a b');
    const remote = `${(await shell.json('put', 'a b')).destination}/a b`;
    for (const [index, verb] of ['get', 'put'].entries()) {
      await onLogin('touch -d "@$2" "$1"', remote, `100000000${index}`);
      await shell.text(verb, 'a b');
    }
    await onLogin('printf two >"$1"', remote);
    for (const verb of ['get', 'put'])
      assert.match((await shell.run(verb, 'a b')).stderr, /differ/);
    assert.deepEqual(
      [readFileSync(local, 'utf8'), await onLogin('cat "$1"', remote)],
      ['one', 'two'],
    );
  });

  it('attaches, opens shells, and gives back a job that Ctrl-C left waiting #full', async () => {
    shell.configure({ 'hpc.clusters': [{ name: 'hlrn' }], 'hpc.ssh.manageConfig': 'always' });
    const { alias, jobId } = await shell.json('attach', '--new', '--cluster=hlrn');
    assert.equal(await exec(['ssh', alias, 'echo $SLURM_JOB_ID']), jobId);
    assert.equal(await shell.text('attach', jobId), alias);
    const places = { [`login-`]: [], [`-${jobId}`]: [jobId], '-\\d+': ['--new'] };
    for (const [shown, args] of Object.entries(places)) {
      const terminal = shell.onTerminal('shell', ...args);
      await terminal.type(/researcher@.*\$ /, 'echo "at $HOSTNAME-$SLURM_JOB_ID."; exit 4\r');
      const { status, stdout } = await terminal.ended;
      assert.match(stdout, new RegExp(`at .*${shown}\\.`));
      assert.equal(status, 4);
    }
    const waiting = shell.onTerminal('attach', '--new', '--', '--begin=now+1hour');
    await waiting.type(/Job \d+: /, '\x03');
    assert.equal((await waiting.ended).status, 130);
    await soon('one job is left', async () => assert.deepEqual(await liveJobs(), [jobId]));
  });

  it('checks a cluster and a script, and reads quotas #full', async () => {
    shell.write({ 'good.sbatch': script('true'), 'bad.sbatch': script('#SBATCH -p nope\ntrue') });
    assert.equal((await shell.json('check')).checks[0].verdict, 'passed');
    assert.match(await shell.text('check', 'good.sbatch'), /sbatch would start it/);
    const bad = await shell.run('check', 'bad.sbatch');
    assert.equal(bad.status, 1);
    assert.match(bad.stdout, /invalid partition/);
    assert.deepEqual(await liveJobs(), []);
    assert.equal((await shell.json('quota'))[0].path, '/home/researcher');
  });
});
