import assert from 'node:assert/strict';
import { setNodeState } from '../../../../src/features/nodes/operations';
import { clustersView } from '../../../../src/features/setup/vscode/clustersView';
import type { Row } from '../../../../src/features/shared/row';
import { describeStart, estimateStarts } from '../../../../src/features/submit/estimates';
import { gpuUsers } from '../../../../src/slurm/gpuUsers';
import { eventually } from '../../../support/eventually';
import { asRoot, asUser, liveJobs, onLogin, sbatch, untilState } from '../../../support/lab';
import { Laptop } from '../../../support/laptop';

describe("a cluster's nodes", () => {
  const laptop = new Laptop();
  const manage = (command: string) => asRoot('login', `sacctmgr -i ${command}`);

  /** Every row of the Clusters view, opened all the way. */
  async function shown(): Promise<Row[]> {
    await laptop.cluster.connect();
    await laptop.cluster.refresh();
    const flatten = (rows: readonly Row[] = []): Row[] =>
      rows.flatMap((row) => [row, ...flatten(row.children ?? row.expand?.())]);
    return flatten(clustersView([laptop.cluster.snapshot], []).rows);
  }
  const rowOf = (rows: Row[], label: string) => rows.find((row) => row.label === label);

  it('show their free GPUs, who has the others, and when a job would start', async () => {
    const theirs =
      'sbatch --parsable -o /dev/null -t 90 --gres=gpu:a100:1 --mem=1000 --wrap "sleep 600"';
    const id = await asUser('colleague', theirs);
    await untilState(id, 'RUNNING');
    const rows = await shown();
    assert.match(rowOf(rows, 'hlrn')!.tooltip!, /^Host: hlrn/);
    assert.match(rowOf(rows, 'debug')!.tooltip!, /CPUs/);
    const node = rowOf(rows, 'ggpu101');
    // Slurm may keep a node for a job of the last test until it next plans ahead.
    assert.match(
      node!.description!,
      /^partly used(, kept for a waiting job)? · 1\/2 a100, 15\/16 CPUs free$/,
    );
    assert.match(node!.tooltip!, /Memory: 61.5 GiB of 62.5 GiB free/);

    const [holder, ...others] = await laptop.cluster.run(gpuUsers());
    assert.deepEqual(
      [holder?.user, holder?.gpus, holder?.jobs[0]?.id, holder?.jobs[0]?.hostlist, others],
      ['colleague', 1, id, 'ggpu101', []],
    );

    const starts = async (...options: string[]) => {
      const script = Buffer.from('#!/bin/sh\n#SBATCH -p debug -t 60\n');
      const all = await estimateStarts(laptop.cluster, script, options);
      return all.map((start) => `${start.partition?.name}: ${describeStart(start)}`).join('\n');
    };
    assert.match(
      await starts('--gres=gpu:2'),
      /^cpu: would start now\ngrete:shared: would start in about 1h \d+m\ndebug: It allows 30m at most$/,
    );
    assert.match(await starts('--gres=gpu:rtx:1', '-t5'), /grete:shared: Requested node conf/);
    assert.deepEqual(await liveJobs(), []);
  });

  it("come with the user's limits and fair share, and coming maintenance", async () => {
    const limit = (jobs: number, minutes: number, gpus: number) =>
      asRoot(
        'login',
        `sacctmgr -i modify user researcher cluster=lab set MaxJobs=${jobs} GrpTRESMins=gres/gpu=${minutes}
         sacctmgr -i modify account science set GrpJobs=${jobs * Math.abs(jobs)}
         sacctmgr -i modify qos normal set MaxTRESPU=gres/gpu=${gpus}`,
      );
    await limit(4, 60_000, 2);
    const reserve = 'scontrol create reservation Users=root Duration=120 StartTime=now+49hours';
    await asRoot('login', `${reserve} Reservation=work Flags=MAINT Nodes=ALL`);
    await asRoot('login', `${reserve} Reservation=course Flags=OVERLAP Nodes=ggpu101`);
    try {
      const rows = await shown();
      assert.deepEqual(
        rows.filter(({ label }) => label === 'Maintenance').map(({ description }) => description),
        ['in 2d, for 2h · all nodes'],
      );
      const account = rowOf(rows, 'science');
      assert.match(account?.description ?? '', /^fair share [01]\.\d\d · QOS normal$/);
      assert.deepEqual(
        // Another test may have added a cluster, and then a limit names its own.
        account?.children?.map(
          ({ label, description }) => `${description}: ${label.replace(/ on lab$/, '')}`,
        ),
        [
          'you: 4 jobs running at once',
          'you: 1000 GPU hours in all',
          'the whole account: 16 jobs running at once',
          'QOS normal: 2 GPUs at once',
        ],
      );
    } finally {
      await asRoot('login', 'for name in work course; do scontrol delete Reservation=$name; done');
      await limit(-1, -1, -1);
    }
  });

  it('can be drained and resumed by an administrator, and by nobody else', async () => {
    const reason = '"fan" $(id) broke, State=DOWN';
    const drain = () => setNodeState(laptop.cluster, { node: 'runner-01', state: 'DRAIN', reason });
    const resume = () => setNodeState(laptop.cluster, { node: 'runner-01', state: 'RESUME' });
    await assert.rejects(drain(), /does not let you change runner-01.*administrators/);
    assert.deepEqual(rowOf(await shown(), 'runner-01')?.tags, ['node']);

    await manage('modify user researcher set AdminLevel=Admin');
    try {
      await eventually('the controller knows of it', () => drain().then(() => true));
      const node = rowOf(await shown(), 'runner-01');
      assert.deepEqual(
        [node?.description, node?.tags],
        [`drained: ${reason}`, ['node', 'resumable']],
      );
      await resume();
      await resume();
      assert.match(await onLogin('sinfo -h -p debug -o %T'), /^(idle|planned)/);
    } finally {
      await asRoot('login', 'scontrol update NodeName=runner-01 State=RESUME || true');
      await manage('modify user researcher set AdminLevel=None');
    }
  });

  const capacities = async () =>
    (await laptop.cluster.partitions.refresh()).map(
      ({ name, cpus, gpus }) => `${name} ${cpus.free}/${cpus.total} ${gpus.free}/${gpus.total}`,
    );

  it('counts free and total CPUs and GPUs', async () => {
    await untilState(await sbatch('-p', 'grete:shared', '-c4', '--gpus=1'), 'RUNNING');
    assert.deepEqual(await capacities(), [
      'cpu 20/24 3/4',
      'debug 8/8 2/2',
      'grete:shared 12/16 1/2',
    ]);
  });

  it('counts nothing on a drained node as free', async () => {
    await asRoot('login', 'scontrol update node=runner-01 state=drain reason=test');
    try {
      assert.deepEqual((await capacities()).slice(0, 2), ['cpu 16/24 2/4', 'debug 0/8 0/2']);
    } finally {
      await asRoot('login', 'scontrol update node=runner-01 state=resume');
      await eventually('it is back', async () => (await capacities()).includes('debug 8/8 2/2'));
    }
  });
});
