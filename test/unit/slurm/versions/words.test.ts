// States, reasons and messages as documented for Slurm 20.11 to 26.05. The lab can't bring on most.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { tasksIn } from '../../../../src/slurm/arrays';
import { countGpus } from '../../../../src/slurm/gpus';
import { hasFailed, isLive, isOver } from '../../../../src/slurm/job';
import { logPath } from '../../../../src/slurm/logPath';
import { isOutOfService, nodeStateInWords } from '../../../../src/slurm/nodeState';
import { explainReason, isHold, stateInWords } from '../../../../src/slurm/reasons';
import { sbatch } from '../../../../src/slurm/sbatch';
import { toPartitions } from '../../../../src/slurm/sinfo';
import { parseDuration, parseTime } from '../../../../src/slurm/time';
import { exitOf } from '../../../../src/slurm/values';
import { examples } from '../../../support/helpers';
import { aJob } from '../../../support/jobs';
import { aNodeRow } from '../../../support/nodeRow';

/** What all of some words give, which must be one thing. */
function forEach<T>(subject: (word: string) => T): (words: string) => T {
  return (words) => {
    const [first, ...others] = words.split(' ');
    for (const word of others) assert.deepEqual(subject(word), subject(first!), word);
    return subject(first!);
  };
}

describe("a job's state in every version", () => {
  examples(
    forEach((state) => {
      const job = aJob({ state });
      if (isLive(job)) return isOver(job) ? 'ending' : 'live';
      return hasFailed(job) ? 'failed' : 'ended';
    }),
    [
      ['PENDING RUNNING SUSPENDED CONFIGURING RESIZING STOPPED SIGNALING EXPEDITING ?', 'live'],
      ['REQUEUED REQUEUE_FED REQUEUE_HOLD SPECIAL_EXIT RESV_DEL_HOLD', 'live'],
      ['COMPLETING STAGE_OUT', 'ending'],
      ['COMPLETED CANCELLED REVOKED', 'ended'],
      ['FAILED TIMEOUT NODE_FAIL PREEMPTED BOOT_FAIL DEADLINE OUT_OF_MEMORY', 'failed'],
    ],
  );

  examples(stateInWords, [
    ['RESV_DEL_HOLD', 'Held, as its reservation is gone'],
    ['SPECIAL_EXIT', 'Requeued and held'],
    ['EXPEDITING', 'Expediting'],
    ['?', 'Unknown'],
  ]);
});

describe('a reason in every version', () => {
  const codes = readFileSync('test/fixtures/slurm/reasons.txt', 'utf8').match(/.+/g)!;

  it('has plain words', () => {
    assert.deepEqual(
      codes.filter((code) => explainReason(code).words === code),
      [],
    );
  });

  it('is hopeless if it is a limit on one job, and not if it is one on many', () => {
    const hopeless = (pattern: RegExp) => [
      ...new Set(
        codes.filter((code) => pattern.test(code)).map((c) => explainReason(c).isHopeless),
      ),
    ];
    assert.deepEqual(hopeless(/PerJob|PerNode|^QOSMin/), [true]);
    assert.deepEqual(hopeless(/PerUser|PerAccount|Grp/), [false]);
  });

  const down = 'the nodes that it needs are down or reserved';
  examples(
    (reason: string) => [explainReason(reason).words, isHold(reason)],
    [
      ['ReqNodeNotAvail, UnavailableNodes:a[1-2],B3', [down, false]],
      [
        'Nodes required for job are DOWN, DRAINED or reserved for jobs in higher priority partitions',
        [down, false],
      ],
      ['launch failed requeued held', ['held after it failed to launch', true]],
      ['user env retrieval failed requeued held', ['held after it failed to launch', true]],
      ['RaisedSignal:9(Killed)', ['its last run failed, and it was requeued', false]],
    ],
  );
});

describe("a node's state in every version", () => {
  examples(
    forEach((StateLong) => {
      const [partition] = toPartitions([aNodeRow({ StateLong, GresUsed: '' })]);
      if (partition!.nodes[0]!.takesJobs) return 'open';
      return isOutOfService(StateLong) ? 'out of service' : 'closed';
    }),
    [
      ['idle mixed completing planned idle~ idle# mixed-', 'open'],
      ['allocated allocated+ maint reserved blocked future unknown', 'closed'],
      ['idle* idle! idle% idle$ mixed@ idle^', 'closed'],
      ['draining drained drained* down down~ fail failing inval', 'out of service'],
    ],
  );

  it('has words for each mark', () => {
    for (const mark of '*~#!%$@^-') assert.match(nodeStateInWords(`idle${mark}`), /^idle, \w/);
  });
});

describe('values in every version', () => {
  examples(forEach(countGpus), [
    ['gpu:a100:2 gres:gpu:a100:2 gres/gpu:a100:2 gres/gpu:a100=2 gpu:2(S:0-1)', 2],
    ['gpu gpu:a100 gres:gpu:a100 gres/gpu gres/nic:4,gres/gpu:1', 1],
    ['N/A (null)', 0],
  ]);
  examples(forEach(parseDuration), [['UNLIMITED NOT_SET INVALID infinite Partition_Limit', null]]);
  examples(forEach(parseTime), [['N/A Unknown None (null)', null]]);
  examples(forEach(exitOf), [
    ['768 3:0', { exitCode: 3 }],
    ['9 0:9', { exitCode: null, signal: 9 }],
  ]);
  examples(
    forEach((id) => tasksIn(aJob({ id }))),
    [
      ['123 123_4 123+1', 1],
      ['123_[5-9%2] 123_[1-9:2] 123_[1,3,5,7,9%2]', 5],
    ],
  );
  examples(
    (logPattern: string) => logPath(aJob({ id: '7_13', rawId: '9', logPattern }), 'me'),
    [
      ['%b', '/work/3'],
      ['%12j', '/work/0000000009'],
      ['\\%j', '/work/%j'],
    ],
  );
});

describe("sbatch's words in every version", () => {
  const { parse } = sbatch('/r', { script: '/s', cwd: '/', sbatchArgs: [], args: [] });
  examples(
    (error: string) => {
      const stderr = `sbatch: error: Batch job submission failed: ${error}\n`;
      return parse({ command: '', exitCode: 0, stdout: Buffer.from('1 5\n\n'), stderr }).kind;
    },
    [
      ['Invalid account or account/partition combination specified', 'rejected'],
      ['Invalid generic resource (gres) specification', 'rejected'],
      ['Requested time limit is invalid (missing or exceeds some limit)', 'rejected'],
      ['Unable to contact slurm controller (connect failure)', 'rejected'],
      ['Socket timed out on send/recv operation', 'unknown'],
    ],
  );
});
