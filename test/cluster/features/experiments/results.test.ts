import assert from 'node:assert/strict';
import { listRunResults } from '../../../../src/features/experiments/operations';
import { readerOf } from '../../../../src/features/experiments/results/launchReader';
import { listFilesOfPoints } from '../../../../src/features/experiments/results/points';
import { readNews } from '../../../../src/features/experiments/results/read';
import { ResultsWatch } from '../../../../src/features/experiments/results/watch';
import { cancelJobs } from '../../../../src/features/jobs/operations';
import { soon } from '../../../support/eventually';
import { experimentOnLaptop } from '../../../support/experiments';
import { installNvidiaSmi } from '../../../support/jobs';
import { HOME, onLogin, untilState } from '../../../support/lab';
import { finish } from '../../../support/runs';

describe("a launch's results", () => {
  const { laptop, write, start, launch, launches, tasksOf, rerun, prune } = experimentOnLaptop();
  const list = (id: string) => listRunResults(laptop.workbench, laptop.cluster, id);
  const metricsOf = async (id: string) => (await list(id)).map(({ metrics }) => metrics);
  const measured = async (id: string) => {
    await list(id);
    return readerOf(laptop.cluster, id).results(await tasksOf(id));
  };

  it('come from its logs and the files that it wrote, in one request', async () => {
    write({
      'metrics.json': '{"committed": 1}',
      'metrics.jsonl': '{"earlier": 1}\n',
      'train.sh': `echo "n=$1 loss=9"; echo "loss=0.$1"; echo "warm: 3" >&2
        case $1 in
          1) echo '{"added": 2}' >>metrics.jsonl ;;
          2) echo '{"val": {"f1": 0.5}}' >metrics.json ;;
          3) printf 'step,loss\\n1,0.03\\n' >metrics.csv; exit 3 ;;
        esac`,
      'hpc.toml': `
        [runs.train]
        command = "sh train.sh {n}"
        sbatch = ["--error=err/%A_%a"]
        sweep = { n = [1, 2, 3], name = "007" }`,
    });
    const { jobId, folder } = await launch('train');
    await launches();
    await prune();
    laptop.log.length = 0;
    const row = (index: number, state: string, metrics: object) => ({
      jobId: `${jobId}_${index}`,
      state,
      parameters: { n: index + 1, name: '007' },
      metrics: { warm: 3, ...metrics },
      folder: `${folder}/hpc-points/train/${index}`,
    });
    const expected = [
      row(0, 'COMPLETED', { loss: 0.1, added: 2 }),
      row(1, 'COMPLETED', { loss: 0.2, 'val/f1': 0.5 }),
      row(2, 'FAILED', { loss: 0.03, step: 1 }),
    ];
    assert.deepEqual(await list(jobId), expected);
    assert.equal(laptop.log.filter((line) => /read-results|squeue|sacct/.test(line)).length, 1);

    const forgotten = (await tasksOf(jobId)).map((task) => ({
      ...task,
      job: undefined,
      state: 'GONE',
    }));
    assert.deepEqual(
      readerOf(laptop.cluster, jobId)
        .results(forgotten)
        .map(({ state }) => state),
      ['COMPLETED', 'COMPLETED', 'FAILED'],
    );
    await assert.rejects(list('99999'), /is no run that this computer has started/);
  });

  it('are read from where the last request ended, whatever the files hold', async () => {
    await onLogin(
      `mkdir logs; cd logs; seq 2000 >"it's a"; printf '\\n==> ./b <==\\n' >b; mkfifo c`,
    );
    await laptop.cluster.connect();
    const files = ["it's a", 'b', 'c', 'd'].map((name) => ({
      path: `${HOME}/logs/${name}`,
      kind: 'live' as const,
    }));
    const { pieces } = await laptop.cluster.run(readNews(HOME, files));
    const pieceAt = (index: number, all = pieces) =>
      all.get(index) as { size: number; time: string; content: Buffer };
    assert.deepEqual(
      [pieces.size, pieceAt(0).size, String(pieceAt(1).content)],
      [2, 8893, '\n==> ./b <==\n'],
    );

    await onLogin(`echo more >>"logs/it's a"`);
    const known = files.map((file, index) => ({ ...file, known: pieceAt(index) }));
    const later = (await laptop.cluster.run(readNews(HOME, known))).pieces;
    assert.deepEqual([...later.keys()], [0]);
    assert.match(String(pieceAt(0, later).content), /^[^]{64,320}more\n$/);
  });

  it('follow a point as it runs, and leave out what an earlier stage or try wrote #full', async () => {
    write({
      'hpc.toml': `
        [runs.prepare]
        command = '''echo '{"rows": 5}' >metrics.jsonl'''
        [runs.train]
        after = ["prepare"]
        sbatch = ["--output=%j.log"]
        command = '''
          [ ! -e metrics.json ] || exit 0
          printf 'loss=0.5\\nloss=0.1'; until [ -e ~/go ]; do sleep 0.1; done; echo 25
          echo '{"f1": 1}' >metrics.json; exit 1'''
        sweep = { n = [1] }`,
    });
    const job = (await start('train')).jobs[1];
    await soon('it has printed', async () =>
      assert.deepEqual(await metricsOf(job.jobId), [{ loss: 0.5 }]),
    );
    await laptop.cluster.jobs.refresh();
    assert.equal((await list(job.jobId))[0].state, 'RUNNING');
    await onLogin('touch go');
    await finish(job);
    assert.deepEqual(await metricsOf(job.jobId), [{ loss: 0.125, f1: 1 }]);
    await launches();
    const again = await rerun(`${job.jobId}_0`);
    await finish(again);
    const [row] = await list(job.jobId);
    assert.deepEqual([row.jobId, row.state, row.metrics], [`${again.jobId}_0`, 'COMPLETED', {}]);
  });

  it('show points that were cancelled by their indexes, which can run again #full', async () => {
    write({
      'hpc.toml': '[runs.train]\ncommand = "sleep 300"\nsweep = { n = [1, 2, 3] }\nparallel = 1',
    });
    const [{ jobId }] = (await start('train')).jobs;
    const states = async () => (await tasksOf(jobId)).map(({ state }) => state).join();
    await soon('one runs', async () => assert.equal(await states(), 'RUNNING,PENDING,PENDING'));
    await cancelJobs(laptop.workbench, laptop.cluster, [`${jobId}_[1-2]`]);
    assert.equal(await states(), 'RUNNING,CANCELLED,CANCELLED');
    assert.deepEqual(
      (await launches()).jobs.filter(({ id }) => id === jobId),
      [],
    );
    const again = await rerun(`${jobId}_[1-2]`);
    assert.deepEqual(
      (await list(jobId)).map((row) => row.jobId),
      [`${jobId}_0`, `${again.jobId}_1`, `${again.jobId}_2`],
    );
  });

  it('are read only while someone looks and a point may still write #full', async () => {
    write({
      'hpc.toml':
        '[runs.train]\ncommand = "echo loss=1; until [ -e ~/go ]; do sleep 0.1; done; echo loss=0"',
    });
    const [job] = (await start('train')).jobs;
    const watch = new ResultsWatch(laptop.workbench);
    const follow = () => watch.follow([{ cluster: 'hlrn', jobId: job.jobId }]);
    const loss = () => watch.launches[0].results[0].metrics.get('loss');
    const readsIn = async (work: () => Promise<unknown>) => {
      laptop.log.length = 0;
      await work();
      await watch.refresh();
      return laptop.log.filter((line) => line.includes('read-results')).length;
    };
    await follow();
    await soon('it has printed', async () => assert.equal(loss(), 1));
    watch.pause();
    await watch.refresh();
    assert.equal(
      await readsIn(() =>
        onLogin('touch go')
          .then(() => finish(job))
          .then(launches),
      ),
      0,
    );
    assert.deepEqual([await readsIn(follow), loss()], [2, 0]);
    assert.equal(await readsIn(launches), 0);
    watch.dispose();
  });

  it('add up the time of all turns #full', async () => {
    write({
      'hpc.toml': `
        [runs.train]
        continue = 1
        command = '''
          trap 'exit 0' USR1
          sleep 2; echo "turn=\${SLURM_RESTART_COUNT:-0}"
          [ -e once ] || { touch once; sleep 300 & wait; }'''`,
    });
    const [job] = (await start('train')).jobs;
    await soon('it has begun', async () =>
      assert.deepEqual(await metricsOf(job.jobId), [{ turn: 0 }]),
    );
    await onLogin('scancel --batch --signal=USR1 "$1"', job.jobId);
    await untilState(job.jobId, 'PENDING');
    await onLogin('sleep 1; scontrol update JobId="$1" StartTime=now', job.jobId);
    await finish(job);
    const [{ state, seconds, metrics }] = await measured(job.jobId);
    assert.deepEqual([state, metrics.get('turn'), seconds! >= 4], ['COMPLETED', 1, true]);
  });

  it('give the files of selected points, each under its index #full', async () => {
    write({
      'hpc.toml':
        '[runs.train]\ncommand = "mkdir out; echo {n} >out/model"\nsweep = { n = [0, 1, 2, 3, 4] }',
    });
    const { jobId } = await launch('train');
    const tasks = (await tasksOf(jobId)).slice(1);
    const [one] = (await launches()).all;
    const { files, prefixes } = await listFilesOfPoints(
      laptop.workbench,
      laptop.cluster,
      one,
      tasks,
    );
    assert.deepEqual(
      files.map((file) => prefixes.get(file) + file.name).sort(),
      [1, 2, 3, 4].flatMap((index) => [`${index}/hpc-point.json`, `${index}/out/model`]),
    );
  });

  it('come from the ends of huge files #full', async () => {
    write({
      'hpc.toml': `
        [runs.train]
        command = '''
          head -c 100M /dev/zero | tr '\\0' '\\n'; echo loss=0.5
          { echo a,b; head -c 50M /dev/zero | tr '\\0' '\\n'; echo 1,2; } >metrics.csv'''`,
    });
    const { jobId } = await launch('train');
    await launches();
    const [{ metrics, isCut }] = await measured(jobId);
    assert.deepEqual([Object.fromEntries(metrics), isCut], [{ loss: 0.5, a: 1, b: 2 }, true]);
  });

  it('tell the use of CPUs and GPUs, and none for work that was not seen #full', async () => {
    await installNvidiaSmi();
    write({
      'work.sh': `case $1 in
          busy) python3 -c 'while __import__("time").process_time() < 1: pass'; sleep 5 ;;
          step) srun sleep 1 ;;
          daemon) (sleep 20 &); sleep 1 ;;
        esac`,
      'hpc.toml': `
        [runs.train]
        command = "bash work.sh {how}"
        sbatch = ["--gpus-per-node=2", "--cpus-per-task=2"]
        sweep = { how = ["busy", "step", "daemon"] }`,
    });
    const [busy, ...unseen] = await measured((await launch('train')).jobId);
    const cpuSeconds = busy.cpuShare! * busy.seconds! * 2;
    assert.ok(busy.seconds! >= 6 && cpuSeconds > 0.9 && cpuSeconds < 1.5, JSON.stringify(busy));
    assert.ok(busy.gpuShare! >= 0.5 && busy.gpuShare! < 0.65, String(busy.gpuShare));
    assert.deepEqual(
      unseen.map(({ cpuShare, seconds }) => [cpuShare, seconds! >= 1]),
      [
        [undefined, true],
        [undefined, true],
      ],
    );
  });
});
