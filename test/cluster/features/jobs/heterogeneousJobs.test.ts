import assert from 'node:assert/strict';
import { reportOn } from '../../../../src/features/jobs/diagnosis/report';
import { scriptOf } from '../../../../src/features/jobs/inspect';
import { readLog } from '../../../../src/features/jobs/logs/jobLog';
import { planResubmit } from '../../../../src/features/jobs/resubmit/resubmit';
import { eventually } from '../../../support/eventually';
import { sbatchScript } from '../../../support/jobs';
import { HOME, onLogin } from '../../../support/lab';
import { Laptop } from '../../../support/laptop';

describe('a heterogeneous job', () => {
  const laptop = new Laptop();

  it('is listed once for each component if it is cancelled while it waits', async () => {
    const id = await sbatchScript('never', '#SBATCH --hold\n#SBATCH hetjob\n#SBATCH -J never');
    await onLogin('scancel "$1"', id);
    await eventually('accounting has both', async () => {
      const rows = await onLogin('sacct -nX --name=never -s CA -S now-60 -E now+60');
      return rows.split('\n').length === 2;
    });
    await laptop.cluster.connect();
    await laptop.cluster.jobs.refresh();
    const history = laptop.workbench.history.of(laptop.cluster);
    await history.read({ seconds: 60 });
    const ids = history.jobs.filter(({ name }) => name === 'never').map((job) => job.id);
    assert.deepEqual(ids, [`${id}+0`, `${id}+1`]);
  });

  it('gives its log, its script and its cause of failure from any component #full', async () => {
    const body = '#SBATCH -w ggpu101\n#SBATCH hetjob\n#SBATCH -w runner-01\npyhton';
    const id = await sbatchScript('parts', body);
    // Only the backfill scheduler starts such a job, every 30 s.
    const hasEnded = async () => !(await onLogin('squeue -h -j "$1"', id));
    await eventually('it has ended', hasEnded, 90_000);

    const { workbench, cluster } = laptop;
    const second = `${id}+1`;
    await cluster.connect();
    assert.match((await readLog(workbench, cluster, second)).text, /pyhton: command not found/);
    assert.equal(await scriptOf(workbench, cluster, second), `#!/bin/bash\n${body}\n`);
    assert.equal((await planResubmit(workbench, cluster, second, 'all')).script, `${HOME}/parts`);
    assert.equal((await reportOn(workbench, cluster, second)).diagnosis?.cause, 'command');
  });
});
