import assert from 'node:assert/strict';
import { JobWatch } from '../../../src/features/jobs/diagnosis/jobWatch';
import { readLog } from '../../../src/features/jobs/operations';
import { attaching } from '../../support/attaching';
import { onLogin } from '../../support/lab';
import { inRounds } from '../../support/rounds';
import { finish, jobScript } from '../../support/runs';
import { userWithProject } from '../../support/submitting';

const LOOK = [
  /^squeue/,
  /realpath/,
  /^tail/,
  /^spare-base/,
  /^project stamps/,
  /^project contents/,
];

describe('round trips', () => {
  const { laptop, write, there, fromMenu } = userWithProject();
  const { attach } = attaching(laptop);

  // A poll that fell into a round would be one more request.
  beforeEach(() => void (laptop.cluster.poll = async () => undefined));

  /** So that nothing is under way, or left to learn about the cluster. */
  async function settle(): Promise<void> {
    const { workbench, cluster } = laptop;
    await cluster.refresh();
    await workbench.ownFolders.prune(cluster);
    await workbench.idle();
  }

  it('are three for a submit after an edit, and one for its log or its page #full', async () => {
    const { workbench, cluster } = laptop;
    const body = 'cat code.txt data/set; ls "$HOME/x" "$SHELL/y" 2>/dev/null; exit 1';
    write({ 'job.sbatch': jobScript(body), '.gitignore': 'data\n', 'data/set': 'here' });
    await onLogin('mkdir -p "my project/data"; printf there >"my project/data/set"');
    await finish(await fromMenu());

    // In the project's folder, after a job that has ended. What is new or ignored adds no round.
    write({ 'code.txt': 'two', 'new.py': '' });
    await settle();
    const look = [...LOOK, /^project stamps/];
    const send = /^project unchanged.*unpack 2 files.*project hashes/;
    const first = await inRounds(fromMenu, look, [/^survey/, /realpath/, send], [/^sbatch/]);
    assert.equal(await there('cat code.txt'), 'two');
    assert.ok(cluster.snapshot.jobs.last!.value.some(({ id }) => id === first.jobId));

    // In its own folder, as that job waits. Accounting is asked once who wrote the data.
    write({ 'code.txt': 'three' });
    await settle();
    const second = await inRounds(fromMenu, LOOK, [/^survey/], [/^sacct/], [/^sbatch/]);
    assert.deepEqual([await finish(first), await finish(second)], ['twothere', 'threethere']);

    await settle();
    const log = await inRounds(() => readLog(workbench, cluster, first.jobId), [/^read/]);
    assert.equal(log.text, 'twothere');
    const page = await inRounds(
      () => JobWatch.start(workbench, cluster, first.jobId),
      [/^moved/, /^project stamps/, /^notices/, /^sacct/, /^read/],
    );
    page.dispose();
    assert.deepEqual(page.report.diagnosis?.evidence, ['twothere']);
  });

  it('are one for an attach to queue its job, and to see it in the queue', async () => {
    await laptop.cluster.connect();
    await settle();
    const stop = new AbortController();
    let attached!: Promise<unknown>;
    const untilQueued = () =>
      new Promise<string>((resolve) => {
        const onQueued = async (id: string) => resolve(id);
        attached = attach({ sbatchArgs: ['--hold'] }, { onQueued, signal: stop.signal });
      });
    const jobId = await inRounds(untilQueued, [/^sbatch/]);
    assert.equal(laptop.cluster.snapshot.jobs.last!.value[0]!.id, jobId);
    stop.abort();
    await assert.rejects(attached, { kind: 'cancelled' });
  });
});
