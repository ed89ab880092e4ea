import assert from 'node:assert/strict';
import type { Context } from '../../../src/languages/language';
import { sbatch } from '../../../src/languages/sbatch';
import { markRefusal } from '../../../src/languages/sbatch/refusal';
import { withoutWait } from '../../../src/languages/sbatch/withoutWait';
import type { ClusterFacts } from '../../../src/slurm/facts';
import { examples } from '../../support/helpers';
import { FACTS, findingsOf, summaries } from '../../support/languages';
import { pairOf, scriptOf } from '../../support/mistakes/scripts';
import { STRICT } from '../../support/mistakes/shapes';

const script = (rest: string): string => scriptOf([rest]);
const on = (facts: ClusterFacts): Context => ({ cluster: { name: 'alps', facts } });

const [cpu, gpu] = FACTS.nodeGroups;
const OPEN = {
  isClosed: false,
  allowedAccounts: [],
  deniedAccounts: [],
  allowedQos: [],
  deniedQos: [],
};
const TOLD: ClusterFacts = {
  ...FACTS,
  nodeGroups: [
    cpu!,
    gpu!,
    { ...gpu!, hostlist: 'v1', nodeCount: 1, cpus: 64, gres: 'gpu:v100:2', features: ['inet'] },
    { ...cpu!, partition: 'wide', isDefault: false },
  ],
  accounts: [...FACTS.accounts, { account: 'art', qos: ['normal'] }],
  qosLimits: [{ name: 'short', maxMinutes: null, most: 'cpu=32,cpu=8' }],
  settings: { maxArraySize: 1001, maxArrayTasks: 500, gresNames: ['gpu'], version: 22.05 },
  partitions: [
    { ...OPEN, name: 'wide', minNodes: 2, deniedAccounts: ['art'], deniedQos: ['short'] },
  ],
  reservations: ['course'],
  licenses: [{ name: 'matlab', total: 4 }],
  defaultAccount: 'science',
};

describe('what a job asks for, with no cluster', () => {
  examples(
    (rest: string) => summaries(sbatch, script(rest)),
    [
      ['--gres=gpu:a100:2,lscratch:10,shard:1', []],
      ['--gres=gpus:1', ['warning bad-value: gpus:1']],
      ['--gres=a100:1', ['warning bad-value: a100:1']],
      ['--gres=gpu=1', ['warning bad-value: gpu=1']],
      ['--gpus-per-task=1', ['warning conflicting-options: --gpus-per-task=1']],
      ['--gpus-per-task=1 -N 2 --ntasks-per-node=4 --gpus-per-node=4', []],
      ['-N 1, -a 0-%3', ['warning bad-value: 1,', 'warning bad-value: 0-%3']],
      ['-N 2 -G 1', ['warning conflicting-options: -G 1']],
      ['-G 3 --gpus-per-node=2', ['warning conflicting-options: -G 3']],
      ['-N 2 -n 9 --ntasks-per-node=4', ['warning conflicting-options: -n 9']],
      ['-t 10 --time-min=20', ['warning conflicting-options: --time-min=20']],
      ['--deadline=2020-01-01', ['warning conflicting-options: --deadline=2020-01-01']],
      ['-b 25:00 -C "(a|b"', ['error bad-value: 25:00', 'error bad-value: "(a|b"']],
      ['-b 2099-01-31T08:00 --deadline=12/31/99-23:59 -C "[(a|b)*2&c*1]" --signal=BUSR1', []],
      [
        '-m cyclic:blok --gpu-bind=single',
        ['warning bad-value: cyclic:blok', 'warning bad-value: single'],
      ],
    ],
  );
});

describe('what a job asks of a cluster', () => {
  examples(
    (rest: string) => summaries(sbatch, script(rest), on(TOLD)),
    [
      ['-N 2 -n 32 -a 501-1000 --reservation=course -L matlab:4', []],
      ['-N 1 -n 17', ['warning over-limit: -n 17']],
      ['-n 3 -c 9', ['warning over-limit: -n 3']],
      ['-c 1 --ntasks-per-node=17', ['warning over-limit: 17']],
      ['-N 1 -w c[01-02]', ['warning conflicting-options: -w c[01-02]']],
      ['-n 64 --overcommit', []],
      ['-p gpu:shared -c 32 -G v100:1', []],
      ['-p gpu:shared -c 32 -G a100:1', ['warning over-limit: -c 32']],
      ['-p gpu:shared -c 32 -C 80gb', ['warning over-limit: -C 80gb']],
      ['-p gpu:shared -c 32 -C "80gb|inet"', []],
      ['-p gpu:shared -G 1 --mem-per-gpu=65G', ['warning over-limit: --mem-per-gpu=65G']],
      ['-w g1', ['warning over-limit: -w g1']],
      ['--gres=lscratch:10', ['warning not-on-cluster: lscratch:10']],
      ['--reservation=talk', ['warning not-on-cluster: talk']],
      ['-L matlab:5,ansys', ['warning over-limit: matlab:5', 'warning not-on-cluster: ansys']],
      ['-a 1000-1001', ['warning over-limit: 1000-1001']],
      ['-a 0-500', ['warning over-limit: 0-500']],
      ['-q short -c 9', ['warning over-limit: short']],
      ['-A art -q short', ['warning not-allowed: short']],
      ['-p wide -A art', ['warning not-allowed: wide']],
      ['-p wide -N 1', ['warning not-allowed: 1']],
      [
        '--segment=2 -N 1,2',
        ['warning not-on-cluster: --segment=2', 'warning not-on-cluster: 1,2'],
      ],
    ],
  );

  it('names the options that no node meets together, and what the nodes have', () => {
    assert.equal(
      findingsOf(sbatch, script('-p gpu:shared --mem=1G -c 32 -G a100:1'), on(TOLD))[0]!.message,
      "Partition gpu:shared of alps can't give --cpus-per-task=32 with --gpus=a100:1. A node there offers 16 CPUs, 64 GiB, 4 a100 GPUs or 64 CPUs, 64 GiB, 2 v100 GPUs.",
    );
  });

  it('says nothing of what the cluster hides', () => {
    const hidden = { nodeGroups: [], accounts: [], qosLimits: [], edfNames: [], options: [] };
    const rest =
      '-p a -A b -q c -C d -w e --reservation=f -L g --gres=h -a 1-99999 -n 999 --segment=1';
    assert.deepEqual(summaries(sbatch, script(rest), on(hidden)), []);
  });

  it("makes no error of facts, even if they are another cluster's", () => {
    const errors = (text: string, context?: Context): string[] =>
      summaries(sbatch, text, context).filter((summary) => summary.startsWith('error'));
    for (let seed = 0; seed < 300; seed++) {
      const text = scriptOf(pairOf(STRICT, `stale ${seed}`).mistaken);
      assert.deepEqual(errors(text, on(TOLD)), errors(text));
    }
  });
});

describe("the place of sbatch's refusal", () => {
  const text = scriptOf(['-J a', '-p cpu', '-A science', '-t 5', '--mem=1G', '-d afterok:9']);
  examples(
    (said: string) => {
      const { span } = markRefusal(text, said, []);
      return text.slice(span.start, span.end);
    },
    [
      ['allocation failure: Job dependency problem', '-d afterok:9'],
      [
        'allocation failure: Invalid account or account/partition combination specified',
        '-A science',
      ],
      ['sbatch: error: QOSMaxWallDurationPerJobLimit', '-t 5'],
      ['The --mem option is not allowed in this partition', '--mem=1G'],
      ['Ask the help desk', '#SBATCH -J a'],
    ],
  );
});

describe('a script without --wait', () => {
  examples(
    (rest: string) =>
      withoutWait(Buffer.from(`#!/bin/sh\n#SBATCH ${rest}`, 'latin1'))
        .toString('latin1')
        .slice(18),
    [
      ['--wait # caf\xe9\necho --wait', ' # caf\xe9\necho --wait'],
      ['-W -HWJW "--wait"', ' -HJW '],
      ['-n 1\n#SBATCH hetjob\n#SBATCH -W', '-n 1\n#SBATCH hetjob\n#SBATCH '],
      ['--wait-all-nodes=1 -J -W', '--wait-all-nodes=1 -J -W'],
    ],
  );
});
