import assert from 'node:assert/strict';
import { JobWatch } from '../../../../src/features/jobs/diagnosis/jobWatch';
import { usageIn } from '../../../../src/features/jobs/diagnosis/monitor';
import { reportOn } from '../../../../src/features/jobs/diagnosis/report';
import { suggestions } from '../../../../src/features/jobs/diagnosis/waste';
import { eventually } from '../../../support/eventually';
import { installNvidiaSmi, sbatchScript } from '../../../support/jobs';
import { asRoot, jobField, onLogin, untilState } from '../../../support/lab';
import { Laptop } from '../../../support/laptop';

/** Holds 100 MB, and keeps one CPU busy in a process that has lost the job's environment. */
const WORK = `held=$(head -c 100M /dev/zero | tr '\\0' x)
env -i bash -c 'touch ready; until [[ -e stop ]]; do :; done'; true`;

describe('understanding a job', () => {
  const laptop = new Laptop();

  it('says why jobs failed', async () => {
    const quota = `mkdir /var/tmp/full; mount -t tmpfs -o size=8k,mode=777 full /var/tmp/full`;
    await asRoot('ggpu101', quota);
    const scripts = {
      command: ['pyhton train.py'],
      environmentModule: ['. /etc/profile; module load cuda/99; nvcc --version'],
      image: ['/usr/local/bin/apptainer exec gone.sif true'],
      // From 23.02 on, Slurm makes the folder where it may.
      logFolder: ['true', '-o', '/opt/logs/%j.out'],
      quota: ['head -c 1M /dev/zero >/var/tmp/full/data', '-e', '%j.err'],
      unknown: ['pyhton; echo "it went on"; exit 3'],
      nodeFailure: ['sleep 600', '--no-requeue', '-w', 'runner-01'],
    };
    const ids: Record<string, string> = {};
    for (const [cause, [body, ...options]] of Object.entries(scripts)) {
      ids[cause] = await sbatchScript(cause, body!, '-w', 'ggpu101', ...options);
    }
    try {
      await untilState(ids.nodeFailure!, 'RUNNING');
      await asRoot('login', 'scontrol update node=runner-01 state=down reason=test');
      for (const [cause, id] of Object.entries(ids)) {
        await untilState(id, cause === 'nodeFailure' ? 'NODE_FAIL' : 'FAILED');
      }
    } finally {
      await asRoot('ggpu101', 'umount --lazy /var/tmp/full; rmdir /var/tmp/full');
      // It may have come back by itself.
      await asRoot('login', 'scontrol update node=runner-01 state=resume || true');
      await eventually('the node is back', () =>
        onLogin('sinfo -h -n runner-01 -o %t | grep -x idle'),
      );
    }

    const titles: Record<string, string> = {};
    for (const id of Object.values(ids)) {
      const { diagnosis } = await reportOn(laptop.workbench, laptop.cluster, id);
      titles[diagnosis!.cause] = diagnosis!.title;
    }
    assert.deepEqual(titles, {
      command: 'The command pyhton was not found',
      environmentModule: 'The module cuda/99 could not be loaded',
      image: "Its container image can't be found or opened",
      logFolder: "The log's folder does not exist",
      quota: 'A quota or a disk is full',
      unknown: 'It ended with exit code 3',
      nodeFailure: 'Its node, runner-01, failed',
    });
  });

  it('measures each node of a job, in one step #full', async () => {
    await installNvidiaSmi();
    const id = await sbatchScript('wide.sh', 'srun sleep 600', '-N2', '--gpus-per-node=1');
    await untilState(id, 'RUNNING');
    const watch = await JobWatch.start(laptop.workbench, laptop.cluster, id);
    try {
      for (const node of ['ggpu101', 'runner-01']) {
        const { gpus, megabytes } = await eventually(`${node} has a rate`, () =>
          watch.samples.find((sample) => sample.node === node && sample.cpus !== undefined),
        );
        assert.deepEqual([gpus.length, megabytes > 0], [1, true]);
      }
      const steps = await onLogin('squeue -hs -j "$1" -o "%j %N" | grep hpc-workbench', id);
      assert.equal(steps, 'hpc-workbench ggpu101,runner-01');
    } finally {
      watch.dispose();
    }
  });

  it('measures a running job in one step, then compares what it used with its request #full', async () => {
    await installNvidiaSmi();
    const request = ['-c8', '--mem=16G', '--gpus=1', '-t', '4:00:00', '--acctg-freq=task=1'];
    const id = await sbatchScript('work.sh', WORK, ...request);
    await eventually('it works', () => onLogin('ls ready'));
    const steps = () => onLogin('squeue -hs -j "$1" -o %j; ls /tmp | grep samples || true', id);

    const closed = await JobWatch.start(laptop.workbench, laptop.cluster, id);
    await eventually('it has samples', () => closed.samples.length >= 2);
    closed.dispose();
    const { cpus, megabytes, gpus } = usageIn(closed.samples);
    assert.ok(cpus! > 0.05 && cpus! < 1.3, `${cpus} CPUs`);
    assert.ok(megabytes! > 100 && megabytes! < 500, `${megabytes} MB`);
    assert.ok(gpus! >= 0.8 && gpus! < 0.95, `${gpus} GPUs`);
    await eventually('closing ends the step', async () => (await steps()) === 'batch');

    const watch = await JobWatch.start(laptop.workbench, laptop.cluster, id);
    await eventually('it has a sample', () => watch.samples.length > 0);
    await onLogin('touch stop');
    await eventually(
      'accounting has it',
      async () => (await laptop.cluster.jobs.poll(1000), watch.report.usage),
    );
    watch.dispose();
    const { job, usage } = watch.report;
    assert.equal(await jobField(id, 'State'), 'COMPLETED');
    assert.ok(usage!.megabytes! > 100 && usage!.cpus! > 0.05, JSON.stringify(usage));
    const titles = suggestions(job, usage!, laptop.cluster.site).map(({ fix }) => fix?.title);
    assert.match(
      titles.join(),
      /^Ask for [12] CPUs?,Ask for \d+ MiB of memory,Set the time limit to 15m$/,
    );
  });
});
