import assert from 'node:assert/strict';
import * as path from 'node:path';
import { fingerprint } from '../../../../src/base/text';
import { SharedReading } from '../../../../src/cluster/sharedReading';
import { cancel } from '../../../../src/features/jobs/questions';
import { allTargets } from '../../../../src/features/jobs/targets';
import { jobsView } from '../../../../src/features/jobs/vscode/jobsView';
import { withHistory, withOldRowsInert } from '../../../../src/features/jobs/vscode/lastKnown';
import { storageView } from '../../../../src/features/storage/vscode/storageView';
import type { Workbench } from '../../../../src/features/workbench';
import type { Job } from '../../../../src/slurm/job';
import { jobField, sbatch } from '../../../support/lab';
import { Laptop } from '../../../support/laptop';
import { ScriptedUser } from '../../../support/user';

const DAY_MS = 86_400_000;

describe('what a new window last knew', () => {
  const laptop = new Laptop();

  async function drawn({ clusters, history }: Workbench) {
    const snapshots = clusters.all.map((one) => withHistory(one.shown, history.of(one)));
    return withOldRowsInert(await jobsView(snapshots, []), snapshots);
  }

  it('is drawn as old before any login, and nothing acts on it', async () => {
    const id = await sbatch('--hold', '-J', 'train');
    await laptop.cluster.connect();
    await Promise.all([laptop.cluster.jobs.refresh(), laptop.cluster.storage.refresh()]);
    await laptop.workbench.idle();
    laptop.workbench.dispose();

    const window = laptop.openWindow();
    const cluster = window.clusters.get('hlrn');
    const history = window.history.of(cluster);
    window.history.onDidMove(() => assert.fail('no job has moved'));
    await Promise.all([history.recall(), cluster.storage.recall()]);
    const [jobs, storage] = [await drawn(window), storageView([cluster.shown])];
    assert.equal(jobs.rows[0]!.label, `${id} train`);
    assert.deepEqual(
      jobs.rows.filter(({ job, tags }) => job ?? tags),
      [],
    );
    assert.equal(storage.rows[0]!.label, 'Home');
    for (const { message } of [jobs, storage]) assert.match(message!, /^Stale: last read at /);
    const { connection, jobs: queue, storage: quotas } = cluster.snapshot;
    assert.deepEqual([connection.status, queue, quotas], ['idle', {}, {}]);

    await cluster.connect();
    await cluster.jobs.refresh();
    await history.update();
    const { message, rows } = await drawn(window);
    assert.deepEqual([message, rows[0]!.job?.id], [undefined, id]);
  });

  it("never cancels the job that has a stale row's id now", async () => {
    const id = await sbatch('--hold', '-J', 'today');
    const user = new ScriptedUser();
    const targets = await allTargets(laptop.workbench, laptop.cluster, user);
    const target = targets.find((one) => one.id === id);
    const [job] = target!.rows;
    await laptop.workbench.idle();
    laptop.workbench.dispose();
    const earlier = { ...job, name: 'earlier', submitTime: job.submitTime! - 2 * DAY_MS };
    const file = path.join(laptop.storage, 'readings', fingerprint('hlrn', false), 'jobs.json');
    await new SharedReading<Job>(file).write({ value: [earlier], at: Date.now() - DAY_MS });

    const window = laptop.openWindow();
    const cluster = window.clusters.get('hlrn');
    await cluster.jobs.adopt();
    assert.equal(cluster.shown.jobs.isOld, true);
    user.answers(`${id} earlier`, 'Cancel Job').answers(`${id} today`, 'Cancel Job');
    const stale = { ...target!, cluster, name: 'earlier', rows: [earlier] };
    await assert.rejects(cancel(window, [stale], user), /was submitted anew/);
    assert.equal(await jobField(id, 'State'), 'PENDING');
    await cancel(window, [{ ...target!, cluster }], user);
    assert.equal(await jobField(id, 'State'), 'CANCELLED');
  });
});
