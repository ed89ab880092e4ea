import assert from 'node:assert/strict';
import { reportOn } from '../../../../src/features/jobs/diagnosis/report';
import { eventually } from '../../../support/eventually';
import { sbatchScript } from '../../../support/jobs';
import { asRoot, onLogin, sbatch, untilState } from '../../../support/lab';
import { Laptop } from '../../../support/laptop';

/** With no cgroups, Slurm can still end a job that it finds over its memory. */
const RULES = `JobAcctGatherParams=OverMemoryKill
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
PartitionName=urgent Nodes=runner-01 PriorityTier=10`;

async function editConfig(script: string): Promise<void> {
  for (const host of ['login', 'ggpu101', 'runner-01']) {
    await asRoot(host, `cd /etc/slurm; ${script}`, RULES);
  }
  await asRoot('login', 'scontrol reconfigure');
  await eventually('the nodes are idle', async () => {
    const states = (await asRoot('login', 'sinfo -h -N -o %T')).split('\n');
    return states.every((state) => ['idle', 'planned'].includes(state));
  });
}

describe('a job that Slurm ends', () => {
  const laptop = new Laptop();
  before(() => editConfig('cp slurm.conf lab.conf; echo "$1" >>slurm.conf'));
  after(() => editConfig('cat lab.conf >slurm.conf; rm lab.conf'));

  it('is explained, for its time, its memory or a more urgent job #full', async () => {
    const hoard = 'held=$(head -c 100M /dev/zero | tr "\\0" x); sleep 600';
    const ids = [
      await sbatchScript('slow', 'sleep 600', '-w', 'ggpu101', '--time=1'),
      await sbatchScript('large', hoard, '-w', 'ggpu101', '--mem=50M', '--acctg-freq=task=1'),
      await sbatchScript('minor', 'sleep 600', '-w', 'runner-01', '--exclusive'),
    ];
    await untilState(ids[0]!, 'RUNNING');
    // Slurm looks for jobs that are past their end every 30 s.
    await asRoot('login', 'scontrol update JobId="$1" EndTime=now+2', ids[0]!);
    await untilState(ids[2]!, 'RUNNING');
    await sbatch('-p', 'urgent', '--exclusive');
    const haveEnded = async () => !(await onLogin('squeue -h -j "$1"', ids.join()));
    await eventually('they have ended', haveEnded, 90_000);

    await laptop.cluster.connect();
    const explained = [];
    for (const id of ids) {
      const { diagnosis } = await reportOn(laptop.workbench, laptop.cluster, id);
      explained.push([diagnosis?.title, diagnosis?.fixes[0]?.title]);
    }
    // The amount follows the peak that Slurm happened to sample.
    const moreMemory = explained[1]![1]!;
    assert.match(moreMemory, /^Ask for (128|256|384|512) MiB of memory$/);
    assert.deepEqual(explained, [
      ['It reached its time limit of 1m', 'Set the time limit to 2m'],
      ['It ran out of memory, of which it had 50 MiB', moreMemory],
      ['It was preempted by a job of higher priority', 'Let Slurm restart it next time'],
    ]);
  });
});
