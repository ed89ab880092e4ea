import assert from 'node:assert/strict';
import fc from 'fast-check';
import { accountNames } from '../../../src/slurm/facts';
import { countGpus, GPU_FIELDS, gpusInRow } from '../../../src/slurm/gpus';
import { expandHostlist, expandTypedHostlist } from '../../../src/slurm/hostlist';
import { JOB_ID } from '../../../src/slurm/job';
import { explainReason } from '../../../src/slurm/reasons';
import { rowsOf, type Row } from '../../../src/slurm/rows';
import { sbatch } from '../../../src/slurm/sbatch';
import { toPartitions } from '../../../src/slurm/sinfo';
import { parseDuration } from '../../../src/slurm/time';
import { examples } from '../../support/helpers';
import { aNodeRow } from '../../support/nodeRow';

describe('a table from Slurm', () => {
  it('gives back any text in any field but the first', () => {
    const text = fc.string({ unit: fc.constantFrom('\n', '|', ' ', 'a', '\r', '界') });
    fc.assert(
      fc.property(
        fc.array(fc.record({ id: fc.nat().map(String), name: text, dir: text })),
        (rows) => {
          const printed = rows
            .map(({ id, name, dir }) => `${id}|7f|${name}|7f|${dir}|7f|\n`)
            .join('');
          const table = Buffer.from(`CLUSTER: x\n${printed}`);
          const parsed = [...rowsOf(table, ['id', 'name', 'dir'], '|7f|')];
          assert.deepEqual(
            parsed,
            rows.map((row) => ({ ...row })),
          );
        },
      ),
      { seed: 1 },
    );
  });
});

describe('a long table from Slurm', () => {
  it('is read the same wherever its blocks end', () => {
    for (let padding = 0; padding < 40; padding++) {
      const rows = Array.from({ length: 2000 }, (_, id) => ({
        id: String(id),
        name: `\n界${id === 0 ? 'x'.repeat(padding) : ''}`,
      }));
      const table = Buffer.from(rows.map(({ id, name }) => `${id}|7f|${name}|7f|\n`).join(''));
      assert.deepEqual([...rowsOf(table, ['id', 'name'], '|7f|')], rows);
    }
  });
});

describe('durations', () => {
  examples(parseDuration, [
    ['0:07', 7],
    ['1:02:03', 3723],
    ['2-00:00:01', 172_801],
    ['UNLIMITED', null],
    ['INVALID', null],
  ]);
});

describe('host lists', () => {
  examples(expandHostlist, [
    ['', []],
    ['runner-[08-10,15],login', ['runner-08', 'runner-09', 'runner-10', 'runner-15', 'login']],
    ['r[1-2]n[9-10]x', ['r1n9x', 'r1n10x', 'r2n9x', 'r2n10x']],
  ]);
  examples(expandTypedHostlist, [
    ['r[1-2]n[9]', ['r1n9', 'r2n9']],
    ['./nodes', []],
    ['n[1-999999999:2]', []],
    ['r[1-9999]n[1-9999]', []],
    ['r[2-1]n[1-999999999]', []],
  ]);
});

describe('job ids', () => {
  examples(
    (id: string) => JOB_ID.test(id),
    [
      ['7', true],
      ['7_[1,3-9:2%4]', true],
      ['7+1', true],
      ['--me', false],
      ['7 8', false],
      ['', false],
      ['7\n', false],
    ],
  );
});

describe('GPUs in the spellings of Slurm 20.11 to 26.05', () => {
  examples(countGpus, [
    ['gpu:a100:2', 2],
    ['gres:gpu', 1],
    ['gres/gpu:a100', 1],
    ['gres/gpu:1080:4', 4],
    ['cpu=4,gres/gpu=2', 2],
    ['gpu:a100:2(IDX:0,3),gpu:1g.5gb:7(S:0-1),shard:8', 9],
    ['gpu:(null):0(IDX:N/A)', 0],
    ['gres/gpumem=16G', 0],
    ['N/A', 0],
  ]);

  type GpuRow = Row<(typeof GPU_FIELDS)[number]>;
  const blank = Object.fromEntries(GPU_FIELDS.map((field) => [field, 'N/A'])) as GpuRow;
  examples(
    (cells: Partial<GpuRow>) =>
      gpusInRow({ ...blank, NumNodes: '2-4', Sockets: '3', NumTasks: '5', ...cells }),
    [
      [{ 'tres-alloc': 'gres/gpu=2,gres/gpu:a100=2' }, 2],
      [{ 'tres-alloc': 'gres/gpu:a100=2,gres/gpu:v100=1' }, 3],
      [{ 'tres-per-job': 'gres:gpu:3' }, 3],
      [{ 'tres-per-node': 'gres:gpu:2' }, 4],
      [{ 'tres-per-socket': 'gres:gpu:1' }, 6],
      [{ 'tres-per-task': 'cpu=2,gres/gpu=1' }, 5],
    ],
  );
});

describe('free capacity', () => {
  examples(
    (StateLong: string) => {
      const [partition] = toPartitions([aNodeRow({ StateLong, Gres: 'gpu:4', GresUsed: 'gpu:1' })]);
      return [partition!.cpus.free, partition!.gpus.free];
    },
    [
      ['mixed', [6, 3]],
      ['idle~', [6, 3]],
      ['idle*', [0, 0]],
      ['draining', [0, 0]],
      ['reserved', [0, 0]],
    ],
  );
});

describe('pending reasons', () => {
  examples(
    (reason: string) => [explainReason(reason).words, explainReason(reason).isHopeless],
    [
      ['Priority', ['other jobs are ahead in the queue', false]],
      [
        'ReqNodeNotAvail, Reserved for maintenance',
        ['it would not end before maintenance starts', false],
      ],
      ['QOSMaxGRESPerUser', ['your other jobs are at your limit', false]],
      ['AssocGrpGRESMinutes', ["the project's budget is used up", false]],
      ['AssocGrpCPURunMinutesLimit', ["your group's jobs are at their shared limit", false]],
      ['QOSMaxWallDurationPerJobLimit', ['it asks for more time than one job may have', true]],
      ['SomethingNew', ['SomethingNew', false]],
    ],
  );
});

describe("sbatch's answer", () => {
  const { parse } = sbatch('/r', { script: '/s', cwd: '/', sbatchArgs: [], args: [] });
  examples(
    ([stdout, stderr = '']: string[]) => {
      const outcome = parse({ command: '', exitCode: 0, stdout: Buffer.from(stdout!), stderr });
      return outcome.kind === 'submitted' ? outcome.jobId : outcome.kind;
    },
    [
      [['0 5\nBudget left:\n900\nSubmitted batch job 12 on cluster x\n'], '12'],
      [['0 5\n12;x\n'], '12'],
      [['1 5\n900\n', 'sbatch: error: over budget'], 'rejected'],
      [['255 5\n\n', 'sbatch: error: bad option'], 'rejected'],
      [['137 5\n\n'], 'unknown'],
      [['running 5\n\n'], 'running'],
      [['unwritable \n\n', 'No space left'], 'rejected'],
      [['never 5\n\n'], 'never-ran'],
    ],
  );
});

describe('the names that jobs give to accounts', () => {
  examples(
    (names: string[]) => accountNames({ accounts: names.map((account) => ({ account })) }),
    [
      [['def-pi_cpu', 'def-pi_gpu'], ['def-pi']],
      [
        ['def-pi_cpu', 'def-pi_gpu', 'rrg-pi_gpu'],
        ['def-pi', 'rrg-pi'],
      ],
      [
        ['physics', 'physics_gpu'],
        ['physics', 'physics_gpu'],
      ],
    ],
  );
});
