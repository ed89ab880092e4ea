import assert from 'node:assert/strict';
import { describeCounts, describeJob } from '../../../../src/features/jobs/describe';
import { readLog } from '../../../../src/features/jobs/logs/jobLog';
import { cancelJobs } from '../../../../src/features/jobs/operations';
import { newsOf } from '../../../../src/features/jobs/vscode/news';
import { waitForEnd } from '../../../../src/features/jobs/waitForEnd';
import { rowsNamed } from '../../../../src/slurm/arrays';
import { eventually } from '../../../support/eventually';
import {
  disableAccounting,
  forgetEndedJobs,
  sbatchScript,
  untilAccounted,
} from '../../../support/jobs';
import { onLogin, sbatch, untilState } from '../../../support/lab';
import { Laptop } from '../../../support/laptop';

describe('finished jobs and news', () => {
  const laptop = new Laptop();
  const poll = async (window = laptop.workbench) => {
    const cluster = window.clusters.get('hlrn');
    await cluster.jobs.refresh();
    await window.history.of(cluster).update();
    return window.history.of(cluster).jobs;
  };
  const sacctCalls = () => laptop.log.filter((line) => line.includes(': sacct ')).length;

  it('learns from accounting how jobs ended unseen, and asks it nothing at rest #full', async () => {
    await forgetEndedJobs();
    const before = await sbatch('-J', 'a|b\nc', '--wrap', 'exit 3');
    const array = await sbatch('-H', '-a1-4', '--wrap', 'exit $((SLURM_ARRAY_TASK_ID / 4))');
    await untilAccounted([before]);
    await poll();
    assert.equal(sacctCalls(), 0);

    const history = laptop.workbench.history.of(laptop.cluster);
    await history.catchUp();
    const [job] = rowsNamed(history.jobs, before);
    assert.deepEqual([job?.name, job?.state, job?.exitCode], ['a|b\nc', 'FAILED', 3]);

    await onLogin('scontrol release "$1"', array);
    await untilAccounted([array], 4);
    await poll();
    await eventually(
      'the tasks are known',
      () => describeCounts(rowsNamed(history.jobs, array)) === '1 failed · 3 completed',
    );
    await poll();
    await history.catchUp();
    assert.equal(sacctCalls(), 2);
  });

  it('keeps its own record, and the logs, where there is no accounting', async () => {
    await disableAccounting();
    const seen = await sbatchScript('a.sh', 'echo seen; exit 4', '-o', 'seen-%j');
    const unseen = await sbatchScript('b.sh', 'echo unseen', '-H', '-o', 'unseen-%j');
    assert.equal((await waitForEnd(laptop.workbench, laptop.cluster, seen)).exitCode, 4);
    laptop.workbench.dispose();
    await forgetEndedJobs();
    await onLogin('scontrol release "$1"', unseen);
    await untilState(unseen, 'COMPLETED');

    const nextDay = laptop.openWindow();
    const jobs = await poll(nextDay);
    const cluster = nextDay.clusters.get('hlrn');
    assert.match(describeJob(rowsNamed(jobs, seen)[0]!), /^Failed with exit code 4/);
    assert.equal(describeJob(rowsNamed(jobs, unseen)[0]!), 'Ended unseen');
    assert.equal((await readLog(nextDay, cluster, unseen)).text, 'unseen\n');
    assert.equal(await nextDay.history.of(cluster).read({ seconds: 60 }), false);
  });

  it('tells each start and end in one window, once for an array, and no own cancel', async () => {
    const windows = [laptop.workbench, laptop.openWindow()];
    const news: string[] = [];
    const claims: Promise<unknown>[] = [];
    for (const { history, jobEvents } of windows) {
      history.onDidMove((moves) => {
        const tell = async () => {
          for (const family of await jobEvents.claim(moves)) news.push(newsOf('hlrn', [family]));
        };
        claims.push(tell());
      });
    }
    const everyoneLooks = async () => {
      for (const window of windows) await poll(window);
      await Promise.all(claims);
    };
    await everyoneLooks();
    news.length = 0;

    const body = 'until [[ -e go ]]; do sleep 0.1; done; exit $((SLURM_ARRAY_TASK_ID / 3))';
    const array = await sbatchScript('sweep', body, '-a1-3%2');
    const held = await sbatch('-H');
    await untilState(`${array}_1`, 'RUNNING');
    await everyoneLooks();
    await cancelJobs(laptop.workbench, laptop.cluster, [held]);
    await onLogin('touch go');
    await eventually('the end is told', async () => (await everyoneLooks(), news.length > 1));
    await everyoneLooks();
    assert.deepEqual(news, [
      `Array ${array} sweep on hlrn started.`,
      `Array ${array} sweep on hlrn ended: 1 failed, 2 completed.`,
    ]);
  });
});
