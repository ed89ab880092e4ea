import assert from 'node:assert/strict';
import { excludeNode } from '../../../../src/features/jobs/diagnosis/fixes';
import { checkInService } from '../../../../src/features/nodes/operations';
import { describeNode } from '../../../../src/features/nodes/describe';
import { editToExclude } from '../../../../src/features/nodes/questions';
import { shortlist } from '../../../../src/features/submit/estimates';
import { toAssociations } from '../../../../src/slurm/associations';
import { toPartitions, type NodeRow } from '../../../../src/slurm/sinfo';
import { parseMaintenance } from '../../../../src/slurm/standing';
import { examples } from '../../../support/helpers';
import { applyEdits } from '../../../support/languages';
import { aNodeRow } from '../../../support/nodeRow';
import { ScriptedUser } from '../../../support/user';

describe("a node's row", () => {
  examples(
    (changes: Partial<NodeRow>) => describeNode(toPartitions([aNodeRow(changes)])[0]!.nodes[0]!),
    [
      [{}, 'partly used · 6/8 CPUs free'],
      [
        {
          Gres: 'gpu:a100:2(S:0),gpu:a100:2(S:1),gpu:t4:1',
          GresUsed: 'gpu:a100:1(IDX:0),gpu:t4:1(IDX:4)',
        },
        'partly used · 3/4 a100, 0/1 t4, 6/8 CPUs free',
      ],
      [
        { Gres: 'gpu:4', GresUsed: 'gpu:(null):3(IDX:0-2)' },
        'partly used · 1/4 GPUs, 6/8 CPUs free',
      ],
      [{ Gres: 'gpu:v100:4', GresUsed: 'gpu:1' }, 'partly used · 3/4 v100, 6/8 CPUs free'],
      [{ StateLong: 'allocated', CPUsState: '8/0/0/8' }, 'full'],
      [{ StateLong: 'idle~', CPUsState: '0/8/0/8' }, 'idle, powered off · 8/8 CPUs free'],
      [
        { StateLong: 'down*', Reason: 'Kill task failed' },
        'down, not responding: Kill task failed',
      ],
    ],
  );
});

describe("an account's limits", () => {
  it('are put in words, with the partition that they hold on', () => {
    const lines = [
      'a|normal|lab||1||2-00:00:00|cpu=2K,mem=500G,gres/gpu:a100=4|||',
      'a|long|lab|gpu||||||mem=512|cpu=90',
    ];
    assert.deepEqual(toAssociations(lines.map((line) => line.split('|'))), [
      {
        account: 'a',
        qos: ['normal', 'long'],
        limits: [
          '1 job running at once',
          '2d for each job',
          '2048 CPUs, 500 GiB of memory, 4 a100 GPUs for each job',
          '512 MiB of memory at once on gpu',
          '1.5 CPU hours in all on gpu',
        ],
      },
    ]);
  });

  it('name their cluster where accounting serves several', () => {
    const lines = ['a|normal|east||1', 'a|normal|west|gpu|2'];
    assert.deepEqual(toAssociations(lines.map((line) => line.split('|')))[0]!.limits, [
      '1 job running at once on east',
      '2 jobs running at once on west, gpu',
    ]);
  });
});

describe('maintenance', () => {
  const window = { startsAt: 5000, endsAt: 9000, hostlist: 'n[1-2]' };
  examples(
    ([name, flags]: string[]) =>
      parseMaintenance(
        `ReservationName=${name} StartTime=5 EndTime=9 Nodes=n[1-2] Flags=${flags}\n`,
      ),
    [
      [['root_1', 'MAINT,ALL_NODES'], [{ ...window, name: 'root_1', hostlist: null }]],
      [['June downtime', ''], [{ ...window, name: 'June downtime' }]],
      [['course', 'SPEC_NODES'], []],
    ],
  );
});

describe('excluding a node', () => {
  const exclude = (directive: string) => {
    const script = `#!/bin/sh\n#SBATCH ${directive}\nls`;
    const edited = applyEdits(script, excludeNode(script, 'n2'));
    return edited.slice('#!/bin/sh\n#SBATCH '.length, -'\nls'.length);
  };
  examples(exclude, [
    ['-t 5', '-t 5\n#SBATCH --exclude=n2'],
    ['-x n1 -t 5 # slow', '--exclude=n1,n2 -t 5 # slow'],
    ['-x m[1-999999999]', '--exclude=m[1-999999999],n2'],
    ['--exclude=n[1-3]', '--exclude=n[1-3]'],
  ]);

  it('tells the user if it is done already', () => {
    const user = new ScriptedUser();
    assert.equal(editToExclude(user, '#SBATCH -x n[1-3]\n', 'n2'), undefined);
    user.wasTold('The script excludes n2 already');
  });

  it('is refused where it would break the script', () => {
    assert.throws(() => exclude('-w n[1-2]'), /asks for n2 with --nodelist/);
    assert.throws(() => exclude('-x ./bad-nodes'), /Add n2 to that file/);
  });
});

describe('a node that Slurm would not resume', () => {
  it('is an error only while it is out of service', () => {
    const check = (StateLong: string) => () =>
      checkInService(toPartitions([aNodeRow({ StateLong })]), 'n1');
    assert.throws(check('inval'), /did not resume n1, which is misconfigured/);
    assert.doesNotThrow(check('idle'));
  });
});

describe('the partitions that Slurm is asked about', () => {
  examples(
    (option: string) =>
      shortlist(toPartitions([aNodeRow({ Gres: 'gpu:2' })]), [option]).others[0]?.obstacle,
    [
      ['--gres=gpu:2', undefined],
      ['--gres=gpu:3', 'It has too few GPUs'],
      ['--gpus=a100:3', 'It has too few GPUs'],
      ['-c9', 'Its nodes have too few CPUs'],
      ['--mem=1G', 'Its nodes have too little memory'],
    ],
  );

  it("are eight at most, the job's own first", () => {
    const rows = Array.from({ length: 40 }, (_, n) => aNodeRow({ Partition: `p${n}` }));
    const { toAsk, others } = shortlist(toPartitions(rows), ['-p', 'p39']);
    assert.deepEqual(
      [toAsk.length, toAsk[0]?.name, others.filter(({ isUnasked }) => isUnasked).length],
      [8, 'p39', 32],
    );
  });
});
