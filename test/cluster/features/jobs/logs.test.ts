import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import * as path from 'node:path';
import { reportOn } from '../../../../src/features/jobs/diagnosis/report';
import { readLog, type Stream } from '../../../../src/features/jobs/logs/jobLog';
import { eventually } from '../../../support/eventually';
import { forgetEndedJobs, sbatchScript, untilAccounted } from '../../../support/jobs';
import { asRoot, HOME, onLogin, sbatch, untilState } from '../../../support/lab';
import { Laptop } from '../../../support/laptop';

describe('logs', () => {
  const laptop = new Laptop();
  const open = (id: string, stream?: Stream) =>
    readLog(laptop.workbench, laptop.cluster, id, stream);
  const output = async (id: string, stream?: Stream) => {
    await untilState(id, 'COMPLETED');
    // A reading from a moment ago would be believed, though the job was still pending in it.
    await laptop.cluster.connect();
    await laptop.cluster.jobs.refresh();
    return (await open(id, stream)).text;
  };

  it('finds the file that Slurm wrote, for every pattern, task and stream', async () => {
    await onLogin('mkdir researcher logs');
    const patterns = [
      'o-%x-%A-%a-%J-%s-%3t-%n-%%-%4u-%6j-%N',
      'b-\\%j.out',
      'c-%z-%12z-%j',
      'newer-%b-%3b-%r-%2r-%S-%j',
      `${HOME}/%u/%j`,
    ];
    const ids = [];
    for (const pattern of patterns) ids.push(await sbatch('-o', pattern, '--wrap', 'echo found'));
    const script = 'echo task $SLURM_ARRAY_TASK_ID; echo oops >&2';
    const plain = await sbatchScript('s.sh', script, '-a1-2');
    const apart = await sbatchScript('s.sh', script, '-a1-2', '-ologs/%x_%A_%3a.log', '-e%j.err');
    for (const id of ids) assert.equal(await output(id), 'found\n');
    assert.deepEqual(
      [
        await output(`${plain}_2`),
        await output(`${apart}_1`),
        await output(`${apart}_2`, 'stderr'),
      ],
      ['task 2\noops\n', 'task 1\n', 'oops\n'],
    );
  });

  it('says so if a later job has written over it', async () => {
    const id = await sbatch('-o', 'same.log', '--wrap', 'exit 1');
    await untilState(id, 'FAILED');
    await onLogin('echo "CUDA out of memory" >same.log; touch -d tomorrow same.log');
    assert.match((await open(id)).text, /has changed since the job ended/);
    const { diagnosis } = await reportOn(laptop.workbench, laptop.cluster, id);
    assert.deepEqual([diagnosis?.cause, diagnosis?.evidence], ['unknown', []]);
  });

  it('finds those of jobs that it never saw, though sacct has no path', async () => {
    await forgetEndedJobs();
    await onLogin('mkdir logs');
    const body =
      '#SBATCH -o logs/%x_%A_%3a.log -e logs/%j.err\necho out $SLURM_ARRAY_TASK_ID; echo err >&2';
    const array = await sbatchScript('s.sh', body, '-a7-8', '-J', 'two words');
    const wrapped = await onLogin('sbatch --parsable --wrap "echo wrapped" -o w.log');
    await untilAccounted([array, wrapped], 3);
    assert.deepEqual(
      [await output(`${array}_8`), await output(`${array}_7`, 'stderr'), await output(wrapped)],
      ['out 8\n', 'err\n', 'wrapped\n'],
    );
  });

  it('opens one by its record, when Slurm knows nothing of the job', async () => {
    const record = { host: 'hlrn', jobId: '888888', name: 'old', workDir: HOME, submittedAt: 1 };
    const submission = { script: `${HOME}/old.sh`, cwd: HOME, sbatchArgs: [], args: [] };
    const records = [{ ...record, submission, logPattern: '%x-%j.out' }];
    writeFileSync(path.join(laptop.storage, 'jobs.json'), JSON.stringify({ version: 1, records }));
    await onLogin('echo kept >old-888888.out');
    assert.equal((await open('888888')).text, 'kept\n');
  });

  it('follows from before the start, through a truncation, and pages through a large file', async () => {
    await assert.rejects(open(await sbatch('-H', '-o', '/dev/null')), /writes no log/);
    await assert.rejects(open('999999'), /has no job 999999/);
    await onLogin('echo "an earlier run" >out; touch -d yesterday out');
    const id = await sbatchScript(
      's.sh',
      String.raw`printf ' 10%%\r 50%%'; sleep 600`,
      '-H',
      '-oout',
    );
    const log = await open(id);
    assert.match(log.text, /has not started/);
    await onLogin('scontrol release "$1"', id);
    await eventually('it shows', async () => (await log.follow(), log.text.endsWith(' 50%')));
    const after = async (script: string) => (await onLogin(script), await log.follow(), log.text);
    assert.match(
      await after(String.raw`printf '\r\e[32m100%%\e[0m\n\xff é\n' >>out`),
      /(^|\n)100%\n� é\n$/,
    );
    assert.match(await after('echo new >out'), /^\[The file was truncated.*\nnew\n$/);

    assert.match(
      await after('seq 1000000 >out'),
      /\[The first 4.6 MiB of .* are not shown.\]\n\d{6}\n/,
    );
    assert.ok((await after('echo more >>out')).endsWith('\n1000000\nmore\n'));
    await log.show('start');
    assert.match(log.text, /\n1\n2\n[^]*\[The last 4.6 MiB are not shown.\]\n$/);
  });

  it('reads one that is on a node alone, and says where it is once the job has ended', async () => {
    const body = String.raw`printf 'on the node \xff\nno line end'; sleep 600`;
    const id = await sbatchScript('s.sh', body, '-w', 'runner-01', '-o', '/tmp/%j.log');
    await eventually('it is written', () => asRoot('runner-01', `grep -a end /tmp/${id}.log`));
    const log = await open(id);
    await log.follow();
    assert.equal(log.text, 'on the node �\nno line end');
    assert.equal(laptop.log.filter((line) => line.includes(': srun ')).length, 1);

    await onLogin('scancel "$1"', id);
    await untilState(id, 'CANCELLED');
    await laptop.cluster.jobs.refresh();
    assert.match(
      (await open(id)).text,
      /no \/tmp\/\d+.log on the login node.*the log is on runner-01/,
    );
    await log.follow();
    assert.match(log.text, /^on the node [^]*The rest is in \/tmp\/\d+.log on runner-01/);
  });
});
