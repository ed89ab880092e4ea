import assert from 'node:assert/strict';
import fc from 'fast-check';
import { SharedReading } from '../../../../src/cluster/sharedReading';
import { arrange, AS_LISTED, type Arrangement } from '../../../../src/features/jobs/arrangement';
import { describeArray } from '../../../../src/features/jobs/describe';
import {
  fold,
  newest,
  without,
  withWhatWasSeen,
} from '../../../../src/features/jobs/history/merge';
import { movedOn } from '../../../../src/features/jobs/history/phases';
import { parseSubmitLine, withoutOptions } from '../../../../src/features/jobs/submitLine';
import { arrayRow, jobRow } from '../../../../src/features/jobs/vscode/jobRows';
import { isNews, newsOf, oneForEachJob } from '../../../../src/features/jobs/vscode/news';
import type { Row } from '../../../../src/features/shared/row';
import { paged } from '../../../../src/features/shared/vscode/paging';
import {
  asRange,
  countTasks,
  formatIndexes,
  rowsNamed,
  tasksIn,
  taskIndexes,
} from '../../../../src/slurm/arrays';
import { parseGpus } from '../../../../src/slurm/gpus';
import { explainDependency, explainReason } from '../../../../src/slurm/reasons';
import { exitOf, megabytesIn } from '../../../../src/slurm/values';
import { examples, scratchFolder } from '../../../support/helpers';
import { aJob } from '../../../support/jobs';

const context = { cluster: 'c', aliasOf: () => undefined, matches: () => true };
const inState = (id: string, state: string) => aJob({ id, state });
const ascending = (numbers: number[]) => [...numbers].sort((a, b) => a - b);

describe('arrays', () => {
  examples(
    (id: string) => tasksIn(aJob({ id })),
    [
      ['7', 1],
      ['7_3', 1],
      ['7_[1-9:2%4]', 5],
      ['7_[0-99999]', 100_000],
      ['7_[1,3,20-30]', 13],
    ],
  );

  it('writes any set of indexes so that it reads back', () => {
    fc.assert(
      fc.property(fc.uniqueArray(fc.nat(40)), (indexes) => {
        assert.deepEqual(taskIndexes(`7_[${formatIndexes(indexes)}]`), ascending(indexes));
      }),
      { seed: 1 },
    );
    assert.equal(formatIndexes([5, 1, 2, 2, 3]), '1-3,5');
  });

  it('finds a task within a range', () => {
    const jobs = [
      inState('7_1', 'RUNNING'),
      inState('7_[2-8:2]', 'PENDING'),
      inState('8', 'RUNNING'),
    ];
    const ids = (id: string) => rowsNamed(jobs, id).map((job) => job.id);
    assert.deepEqual(['7', '7_4', '7_5', '8'].map(ids), [['7_1', '7_[2-8:2]'], ['7_4'], [], ['8']]);
  });

  it('is one row with counts, whose tasks come on demand with the failed ones early', () => {
    const waiting = aJob({ id: '7_[3-99999]', state: 'PENDING', reason: 'JobArrayTaskLimit' });
    const family = [
      inState('7_0', 'COMPLETED'),
      inState('7_1', 'TIMEOUT'),
      inState('7_2', 'RUNNING'),
      waiting,
    ] as const;
    assert.match(
      describeArray(family),
      /^1 running · 1 failed · 99.997 pending · 1 completed · waiting for/,
    );
    const row = arrayRow(family, context);
    const labels = row.expand!()!.map(({ label }) => label);
    assert.deepEqual(labels.slice(0, 3), ['7_2 train', '7_1 train', '7_3 train']);
    assert.match(labels.at(-1)!, /^99.900 more$/);
    assert.equal(row.job!.id, '7');
  });
});

describe("a job's tooltip", () => {
  it('names all of its nodes', () => {
    assert.match(jobRow(aJob({ nodes: ['n1', 'n2'] }), context).tooltip!, /^Nodes: n1, n2$/m);
  });
});

describe('pages of rows', () => {
  it('hold every item once, in order, and never many on one level', () => {
    const leaves = (rows: readonly Row[]): string[] => {
      assert.ok(rows.length <= 201);
      return rows.flatMap((row) => (row.expand ? leaves(row.expand()!) : row.id));
    };
    for (const length of [0, 100, 101, 201, 5101, 100_000]) {
      const items = Array.from({ length }, (_, index) => String(index));
      assert.equal(leaves(paged('p', items, (id) => ({ id, label: id }))).join(), items.join());
    }
  });
});

describe('arranging jobs', () => {
  const jobs = [
    aJob({ id: '4', name: 'eval', state: 'TIMEOUT', secondsUsed: 900 }),
    aJob({ id: '3_[10-20]', name: 'Sweep', state: 'PENDING', partition: 'cpu', nodes: [] }),
    aJob({ id: '2', name: 'train' }),
  ];
  examples(
    async (by: Partial<Arrangement>) =>
      (await arrange(jobs, { ...AS_LISTED, ...by }))
        .map(({ label, families }) => `${label}:${families.map(([job]) => job.name).join()}`)
        .join(' '),
    [
      [{}, ':train,Sweep,eval'],
      [{ sort: 'oldest' }, ':train,Sweep,eval'],
      [{ sort: 'name' }, ':eval,Sweep,train'],
      [{ sort: 'used' }, ':eval,Sweep,train'],
      [{ group: 'state' }, 'Running:train Failed:eval Pending:Sweep'],
      [{ group: 'partition' }, 'cpu:Sweep gpu:train,eval'],
      [{ filter: 'FAILED' }, ':eval'],
      [{ filter: 'n1 -eval' }, ':train'],
      [{ filter: '20' }, ''],
      [{ filter: '-sweep -failed', group: 'state' }, 'Running:train'],
    ],
  );
});

describe('the list of finished jobs', () => {
  it('has each task once, in the state that the newer source gives', async () => {
    const tasks = fc.uniqueArray(fc.nat(300), { minLength: 1, maxLength: 250, size: 'max' });
    await fc.assert(
      fc.asyncProperty(tasks, tasks, async (old, fresh) => {
        const newer = fresh.map((index) => inState(`7_${index}`, 'FAILED'));
        const older = [asRange(inState('7_0', 'COMPLETED'), old)];
        const merged = await fold([...newer, ...(await without(older, newer))]);
        const indexes = (state: string) =>
          ascending(
            merged.filter((job) => job.state === state).flatMap(({ id }) => taskIndexes(id)),
          );
        assert.deepEqual(indexes('FAILED'), ascending(fresh));
        assert.deepEqual(
          indexes('COMPLETED'),
          ascending(old.filter((index) => !fresh.includes(index))),
        );
        assert.ok(merged.length <= 102);
      }),
      { seed: 1, numRuns: 25 },
    );
  });

  it('keeps finished jobs behind a long queue', async () => {
    const queue = Array.from({ length: 3000 }, (_, index) =>
      aJob({ id: `${index + 2}`, submitTime: 9e9 }),
    );
    const kept = await newest([...queue, inState('1', 'FAILED')]);
    assert.deepEqual([countTasks(kept), kept.at(-1)!.id], [1001, '1']);
  });

  it('takes from the queue what accounting lacks, but not from another job of that id', async () => {
    const seen = [aJob({ logPattern: 'logs/%j' })];
    const accounted = aJob({ state: 'FAILED', logPattern: 'slurm-%j.out', isLogAssumed: true });
    const variants = [
      accounted,
      { ...accounted, name: 'allocation', workDir: '' },
      { ...accounted, workDir: '/else' },
    ];
    assert.deepEqual(
      (await withWhatWasSeen(variants, seen)).map(
        ({ name, state, logPattern }) => `${name} ${state} ${logPattern}`,
      ),
      ['train FAILED logs/%j', 'train FAILED logs/%j', 'train FAILED slurm-%j.out'],
    );
  });
});

describe('news', () => {
  it('is of jobs that moved on, and not of those that were there before we looked', async () => {
    const before = [
      inState('1', 'PENDING'),
      inState('2', 'RUNNING'),
      inState('3_[1-2]', 'PENDING'),
    ];
    const queue = [
      inState('1', 'RUNNING'),
      inState('2', 'COMPLETING'),
      inState('3_1', 'CANCELLED'),
      inState('3_2', 'PENDING'),
      inState('4', 'FAILED'),
      aJob({ id: '5', state: 'FAILED', submitTime: 60_000 }),
    ];
    assert.deepEqual(await movedOn(before, queue, queue, 60_000), ['1', '5']);
  });

  it('is one message for jobs that move together', () => {
    const families = ['FAILED', 'RUNNING', 'RUNNING'].map(
      (state, index) => [inState(`${index + 1}`, state)] as const,
    );
    assert.equal(
      newsOf('c', families),
      'On c, 1 job failed (1 train); 2 jobs started (2 train, 3 train).',
    );
  });

  examples(
    (setting: string) =>
      ['RUNNING', 'COMPLETED', 'TIMEOUT'].filter((state) => isNews([aJob({ state })], setting)),
    [
      ['all', ['RUNNING', 'COMPLETED', 'TIMEOUT']],
      ['ends', ['COMPLETED', 'TIMEOUT']],
      ['failures', ['TIMEOUT']],
      ['none', []],
    ],
  );

  it('is no start that followed the submit at once, of a job or of an array', () => {
    const after = (seconds: number, id = '7') => aJob({ id, startTime: 1000 + seconds * 1000 });
    const waiting = aJob({ id: '7_[2-9]', state: 'PENDING', startTime: 1000, nodes: [] });
    const families = [
      [after(0)],
      [after(59)],
      [after(1, '7_1'), waiting],
      [after(60)],
      [after(600, '7_1'), waiting],
      [{ ...after(0), state: 'FAILED' }],
    ] as const;
    assert.deepEqual(
      families.map((family) => isNews(family, 'all')),
      [false, false, false, true, true, true],
    );
  });

  it('counts a heterogeneous job once, as failed if any component is', () => {
    const states = { '1+0': 'RUNNING', '1+1': 'RUNNING', '2+0': 'COMPLETED', '2+1': 'FAILED' };
    const families = Object.entries(states).map(([id, state]) => [inState(id, state)] as const);
    assert.equal(
      newsOf('c', oneForEachJob(families)),
      'On c, 1 job failed (2+1 train); 1 job started (1+0 train).',
    );
  });

  it("says nothing of the job that fetches a log, but of a user's job with its name", () => {
    const isTold = (workDir: string) => isNews([aJob({ name: 'fetch-log', workDir })], 'all');
    assert.deepEqual([isTold('/'), isTold('/home/me')], [false, true]);
  });
});

describe('why a job waits', () => {
  examples(explainDependency, [
    ['afterok:7(unfulfilled),afterany:8_*(unfulfilled)', 'after job 7 completes and job 8 ends'],
    [
      'after:7+10(unfulfilled)?singleton',
      'after job 7 (plus 10 min) starts or your other jobs of this name end',
    ],
  ]);
  examples(
    (reason: string) => explainReason(reason).words,
    [
      ['Dependency,JobHeldUser', 'waiting for another job, or held by you'],
      ['ReqNodeNotAvail, UnavailableNodes:N1,N2', 'the nodes that it needs are down or reserved'],
      ['launch failed requeued held', 'held after it failed to launch'],
    ],
  );

  it("has words for each kind of reason in Slurm's list", () => {
    const reasons = `None Prolog PartitionInactive NodeDown NonZeroExitCode RaisedSignal TimeLimit
      InactiveLimit OutOfMemory BurstBufferStageIn AccountingPolicy AssociationTimeLimit AssocGrpBB
      AssocMaxCpuPerNode AssocMaxSubmitJobLimit QOSMinGRES QOSMaxBillingMinutesPerJob QOSResourceLimit
      MaxGRESRunMinsPerUser MaxJobsPerAccount MaxMemPerLimit MaxPoweredUpNodes`.split(/\s+/);
    assert.deepEqual(
      reasons.filter((reason) => explainReason(reason).words === reason),
      [],
    );
  });
});

describe("Slurm's values", () => {
  examples(exitOf, [
    ['3:0', { exitCode: 3 }],
    ['768', { exitCode: 3 }],
    ['0:9', { exitCode: null, signal: 9 }],
    ['4021', { exitCode: null, signal: 53 }],
  ]);
  examples(megabytesIn, [
    ['cpu=2,mem=1.50G', 1536],
    ['vmem=9M,mem=2048K', 2],
    ['cpu=2', undefined],
  ]);

  it('reads GPUs before a million open brackets', () => {
    assert.deepEqual(parseGpus(`gpu:2${'('.repeat(1e6)}`), [{ type: undefined, count: 2 }]);
  });
});

describe("a submission's line in accounting", () => {
  examples(
    (line: string) => {
      const { sbatchArgs, script, args } = parseSubmitLine(line, ['ls -o x', 'two words']);
      return [sbatchArgs.join('|'), script, args.join('|')];
    },
    [
      [
        'sbatch -J two words -c2 --exclusive s.sh -o x',
        ['-J|two words|-c2|--exclusive', 's.sh', '-o|x'],
      ],
      ['/usr/bin/sbatch --site-option=1 -p gpu s.sh', ['--site-option=1|-p|gpu', 's.sh', '']],
      ['sbatch --wrap ls -o x -p gpu', ['-p|gpu', undefined, '']],
      ['sbatch -t5 --wrap=cc -o a.out -o %j.log', ['-t5|-o|%j.log', undefined, '']],
      ['sbatch', ['', undefined, '']],
      ['sbatch -n1 : -n2 s.sh', ['-n1|:|-n2', 's.sh', '']],
    ],
  );

  examples(
    (line: string) => Object.values(parseSubmitLine(line, []).wrap ?? {}),
    [
      ['sbatch -t5 --wrap python -u a.py  --lr 3', ['python -u a.py  --lr 3', false]],
      ['sbatch --wrap=make all -t 5', ['make all', true]],
      ['sbatch --wrap cc -o a.out', ['cc -o a.out', true]],
    ],
  );

  it('loses an option however it is spelled', () => {
    const words = ['-d', 'afterok:1', '--dep=singleton', '-H', '-J', 'hold', '-a1-3'];
    assert.deepEqual(withoutOptions(words, ['dependency', 'hold', 'array']), ['-J', 'hold']);
    assert.deepEqual(withoutOptions(['-Hc4', '-Ht', '5'], ['hold']), ['-c4', '-t', '5']);
  });
});

describe('a reading that windows share', () => {
  const inScratch = scratchFolder();

  it('comes back whole, and only if it is newer', async () => {
    const shared = new SharedReading<string>(inScratch('jobs.json'));
    const answer = { value: Array.from({ length: 1001 }, (_, index) => `é\n${index}`), at: 5 };
    assert.equal(await shared.read(), undefined);
    await shared.write(answer);
    assert.deepEqual([await shared.read(4), await shared.read(5)], [answer, undefined]);
  });
});
