import assert from 'node:assert/strict';
import { contributes } from '../../../../package.json';
import { budgetIn, DEFAULT_BUDGET, PERIOD_MS } from '../../../../src/features/agents/budget';
import { costOf, type Seen } from '../../../../src/features/agents/cost';
import { AgentLedger, isJobOf, spentBy, type Charge } from '../../../../src/features/agents/ledger';
import { optionsSetBy, requestsOf } from '../../../../src/features/agents/request';
import { hasCaughtUp, usedIn } from '../../../../src/features/agents/settle';
import { stopAgents } from '../../../../src/features/agents/stop';
import type { Settled } from '../../../../src/features/submit/submitter';
import { splitWords } from '../../../../src/languages/sbatch/directives';
import { Sites } from '../../../../src/sites/sites';
import { parseGrants } from '../../../../src/slurm/grants';
import { scratchFolder } from '../../../support/helpers';
import { offlineWorkbench } from '../../../support/offline';

interface Situation {
  readonly script?: string;
  readonly config?: string;
  readonly partition?: string;
  readonly threads?: number;
  readonly login?: Record<string, string>;
  readonly slurm?: object;
  readonly seen?: Seen;
}

/** On ten nodes with 64 CPUs and 4 GPUs each. */
function cost(line: string, situation: Situation = {}) {
  const { script = '', config = '', partition = '', threads = 1, login = {}, seen } = situation;
  const shape = { partition: 'main', count: 10, cpus: 64, sockets: 2, threads, gpus: 4 };
  const shown = `PartitionName=main ${partition} Default=YES DefaultTime=NONE MaxTime=01:00:00`;
  const generic = new Sites().get();
  const site = { ...generic, slurm: { ...generic.slurm, ...situation.slurm } };
  const job = { script, sbatchArgs: splitWords(line), tokens: [] };
  const requests = requestsOf(job, optionsSetBy(new Map(Object.entries(login))));
  return costOf({ site, partitions: parseGrants(config, shown, [shape]) }, requests, 1, [seen]);
}

describe("the cost of an agent's job", () => {
  const cases: [string, cpuHours: number, gpuHours: number, Situation?][] = [
    ['-n4 --gres=gpu:2', 4, 8],
    ['-n40 --gres=gpu:1', 40, 10],
    ['-G a100:2,v100:1 -N1', 1, 3],
    ['-G4 --gpus-per-task=1 -N1 -c2', 8, 4],
    ['-n2 --tres-per-task=cpu=3,gres/gpu:a100=2', 6, 4],
    ['--gres=shard:3,tmp:10G', 1, 1],
    ['--sockets-per-node=2 --gpus-per-socket=1', 64, 4],
    ['--exclusive=user', 1, 0],
    ['--core-spec=2', 64, 4],
    ['-n3', 6, 0, { threads: 2 }],
    ['-c4 --hint=nomultithread', 8, 0, { threads: 2 }],
    ['', 64, 4, { config: 'SelectType = select/linear' }],
    ['', 32, 0, { config: 'SelectTypeParameters = CR_SOCKET_MEMORY' }],
    ['-G1', 16, 1, { partition: 'JobDefaults=DefMemPerGPU=9000,DefCpuPerGPU=16' }],
    ['-c2 --mem-per-cpu=3G', 6, 0, { config: 'MaxMemPerCPU = 1024' }],
    ['-G2 -N1 --mem-per-gpu=4G', 8, 2, { partition: 'MaxMemPerCPU=1024' }],
    ['--mem=0', 64, 0, { partition: 'MaxMemPerCPU=1024' }],
    ['', 4, 0, { partition: 'MinNodes=4' }],
    ['', 1.5, 0, { config: 'OverTimeLimit = 30 min', partition: 'OverTimeLimit=NONE' }],
    ['', 1, 4, { slurm: { gpuRequest: 'none' } }],
    ['-G1', 1, 4, { slurm: { takesAllGpus: true } }],
    ['-G1', 64, 4, { seen: { partitions: ['main'], cpus: 64 } }],
    [
      '',
      128,
      8,
      { script: '#SBATCH -t1', login: { SBATCH_EXCLUSIVE: '', SBATCH_TIMELIMIT: '120' } },
    ],
    ['-t30', 0.5, 0, { login: { SBATCH_TIMELIMIT: '120' } }],
    ['', 6, 2, { script: '#SBATCH -t120 -c2\n#SBATCH hetjob\n#SBATCH -G1' }],
    ['-a 0-15:4,99', 5, 0],
  ];
  for (const [line, cpuHours, gpuHours, situation] of cases) {
    it(`is ${cpuHours} and ${gpuHours} hours for ${line} ${JSON.stringify(situation ?? {})}`, () => {
      const found = cost(line, situation);
      assert.deepEqual([found.cpuHours, found.gpuHours], [cpuHours, gpuHours]);
    });
  }

  const refused: [string, RegExp, Situation?][] = [
    ['-N1k', /--nodes leaves the job's cost with no known bound/],
    ['-t 0', /With --time=0 the job has no time limit/],
    ['-t UNLIMITED --time-min=5', /no time limit/],
    ['-t soon', /--time leaves/],
    ['-a 5-1', /--array leaves/],
    ['--exclusive=topo', /--exclusive leaves/],
    ['-p hidden', /no nodes of hidden/],
    ['-p main', /no nodes of main or hidden/, { seen: { partitions: ['hidden'], cpus: 1 } }],
    ['', /past its limit without end/, { config: 'OverTimeLimit = UNLIMITED' }],
    ['--from-a-plugin=8', /not certain how sbatch/],
    ['', /not certain how sbatch/, { script: '#SBATCH --comment\n#SBATCH -t1' }],
    ['', /can't have --wrap/, { script: '#SBATCH hetjob\n#SBATCH --wrap=id' }],
    ['', /burst buffer/, { script: '#!/bin/sh\n#DW stage_in source=/home' }],
    ['--uid=0', /can't have --uid/],
  ];
  for (const [line, said, situation] of refused) {
    it(`is refused for ${line} ${JSON.stringify(situation ?? {})}`, () => {
      assert.throws(() => cost(line, situation), { kind: 'not-allowed', message: said });
    });
  }
});

describe("agents' budget", () => {
  const at = scratchFolder();
  const settings = (values: Record<string, unknown>) => ({ file: 'a.json', values: () => values });
  const charge = (id: string, more: Partial<Charge> = {}): Charge => ({
    ...{ id, host: 'hlrn', folderUri: 'file:///a', chargedAt: Date.now(), tasks: 1, turns: 1 },
    ...{ gpus: 1, gpuHours: 3, cpuHours: 3, liveJobs: 1, ...more },
  });

  it("has the manifest's defaults, which no workspace may set", () => {
    const properties: Record<string, object> = contributes.configuration.properties;
    for (const [kind, value] of Object.entries(DEFAULT_BUDGET)) {
      const declared = properties[`hpc.agents.${kind}`];
      assert.deepEqual(declared, { ...declared, default: value, scope: 'application' });
    }
  });

  it('is the lowest that any editor sets, and never a guess at a bad value', () => {
    const files = [{ 'hpc.agents.gpuHours': 50 }, {}, { 'hpc.agents.gpuHours': 20 }].map(settings);
    assert.deepEqual(budgetIn(files), { ...DEFAULT_BUDGET, gpuHours: 20 });
    for (const value of ['0', -1, null])
      assert.throws(() => budgetIn([settings({ 'hpc.agents.liveJobs': value })]), /in a.json/);
  });

  it('takes all of several charges or none', async () => {
    const ledger = new AgentLedger(at());
    const three = ['a', 'b', 'c'].map((id) => charge(id));
    await assert.rejects(ledger.reserve(three, DEFAULT_BUDGET), { kind: 'over-budget' });
    assert.deepEqual(await ledger.all(), []);
    const tries = three.map((one) => new AgentLedger(at()).reserve([one], DEFAULT_BUDGET));
    await Promise.allSettled(tries);
    assert.equal((await ledger.spent()).gpuHours, 6);
  });

  it('counts a job while it is live, and for the period after its end', () => {
    const long = Date.now() - PERIOD_MS - 1000;
    const charges = [
      charge('waits', { chargedAt: long, gpuHours: 1 }),
      charge('recent', { chargedAt: long, endedAt: long + 60_000, gpuHours: 2 }),
      charge('old', { chargedAt: long, endedAt: long, gpuHours: 4 }),
    ];
    assert.equal(spentBy(charges).gpuHours, 3);
  });

  it('gives an unconfirmed submit back only once it is known to have made no job', async () => {
    const ledger = new AgentLedger(at());
    await ledger.reserve([charge('a'), charge('b')], DEFAULT_BUDGET);
    const note = (id: string, outcome: object) =>
      ledger.noteOutcome({ origin: { charge: id }, outcome } as Settled);
    await note('a', { kind: 'unknown', since: 0 });
    await note('b', { kind: 'never-ran' });
    assert.equal((await ledger.spent()).gpuHours, 3);
    await note('a', { kind: 'submitted', jobId: '7' });
    assert.equal((await ledger.all())[0]?.jobId, '7');
  });

  it("says so if a stop can't reach the jobs of a removed cluster, and frees their places", async () => {
    const workbench = offlineWorkbench(at());
    const { agentLedger: ledger } = workbench;
    await ledger.reserve([charge('a', { jobId: '7' })], DEFAULT_BUDGET);
    await assert.rejects(stopAgents(workbench), /some jobs may go on.*hlrn is not among/);
    assert.deepEqual(await ledger.spent(), { gpuHours: 3, cpuHours: 3, liveJobs: 0 });
    assert.ok(await ledger.isStopped());
  });

  it('knows its job by more than the id', () => {
    const own = charge('a', { jobId: '7', workDir: '/p' });
    const jobs = [
      ['7_2', '/p'],
      ['7', '/other'],
      ['70', '/p'],
      ['7@second', '/p'],
    ] as const;
    assert.deepEqual(
      jobs.map(([id, workDir]) => isJobOf(own, { id, workDir })),
      [true, false, false, false],
    );
  });

  it("adds up a job's turns once accounting has its last", () => {
    const turn = (state: string) => ({ id: '7', state, cpus: 4, gpus: 0, secondsUsed: 1800 });
    const turns = ['PREEMPTED', 'REQUEUED', 'COMPLETED'].map(turn);
    assert.deepEqual(usedIn({ gpus: 2 }, turns), { cpuHours: 6, gpuHours: 3, isSettled: true });
    const states = [[], turns.slice(0, 2), [turn('PREEMPTED'), turn('RUNNING')], turns];
    assert.deepEqual(states.map(hasCaughtUp), [false, false, false, true]);
  });
});
