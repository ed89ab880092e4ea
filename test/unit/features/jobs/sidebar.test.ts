import assert from 'node:assert/strict';
import type { Snapshot } from '../../../../src/cluster/cluster';
import { ClearedJobs } from '../../../../src/features/jobs/cleared';
import { pickStream, type Target } from '../../../../src/features/jobs/targets';
import { familyRow } from '../../../../src/features/jobs/vscode/jobRows';
import { idleCommands } from '../../../../src/features/jobs/vscode/palette';
import { Sites } from '../../../../src/sites/sites';
import { familiesOf } from '../../../../src/slurm/arrays';
import type { Job } from '../../../../src/slurm/job';
import { examples } from '../../../support/helpers';
import { aJob } from '../../../support/jobs';
import { ScriptedUser } from '../../../support/user';

describe("a pending job's row", () => {
  const context = { cluster: 'c', aliasOf: () => undefined, matches: () => true };
  const rowOf = (changes: Partial<Job>) =>
    familyRow([aJob({ state: 'PENDING', reason: 'Priority', ...changes })], context);
  const long = { id: '12345678', name: 'train_resnet50_lr0.1' };

  examples(
    (changes: Partial<Job>) => `${rowOf(changes).label} | ${rowOf(changes).description}`,
    [
      [{ gpus: 2 }, '7 train | Others are ahead · 2 GPUs'],
      [{ reason: 'Dependency', dependency: 'afterok:5(unfulfilled)' }, '7 train | After 5'],
      [{ reason: 'Dependency', dependency: 'singleton(unfulfilled)' }, '7 train | After a job'],
      [{ reason: 'SomethingNew', isStale: true }, '7 train | Stale · SomethingNew'],
      [{ id: '7_[1-9]', reason: 'Resources' }, '7 train | Nodes are busy · 9 pending'],
      [long, '12345678 tra…0.1 | Others are ahead · train_resnet50_lr0.1'],
    ],
  );

  it('is whole for a screen reader', () => {
    const whole = '12345678 train_resnet50_lr0.1, Pending: other jobs are ahead in the queue';
    assert.equal(rowOf(long).spoken, whole);
  });
});

describe('cleared jobs', () => {
  const jobs = Object.entries({ 1: 'FAILED', '2_1': 'FAILED', '2_2': 'RUNNING', 3: 'PENDING' }).map(
    ([id, state]) => aJob({ id, state }),
  );
  const idsOf = (list: readonly Job[]) =>
    list
      .map(({ id }) => id)
      .sort()
      .join();
  const state = new Map<string, unknown>();
  const open = () =>
    new ClearedJobs({
      get: (key) => state.get(key),
      update: async (key, value) => void state.set(key, value),
    });
  beforeEach(async () => {
    state.clear();
    await open().clear('a', familiesOf(jobs).values());
  });

  it('are only those that have ended, on that host, also in the next window', () => {
    assert.equal(idsOf(open().shown('a', jobs)), '2_1,2_2,3');
    assert.equal(open().shown('b', jobs), jobs);
  });

  it('come back when they run again, and when the user asks', async () => {
    const cleared = open();
    for (const again of [{ state: 'PENDING' }, { state: 'FAILED', submitTime: 9000 }])
      assert.equal(idsOf(cleared.shown('a', [aJob({ id: '1', ...again })])), '1');
    assert.equal(cleared.shown('a', jobs).length, 3);
    await cleared.restore('a');
    assert.equal(cleared.shown('a', jobs), jobs);
  });
});

describe('the palette', () => {
  const SOME =
    'connect hold release forwardPort resubmit debugJob clearFinishedJobs showClearedJobs';
  async function offered(all: Job[] | undefined, shown = all): Promise<string> {
    const snapshot = {
      connection: { status: all ? 'connected' : 'idle' },
      site: new Sites().get(),
      jobs: { last: shown && { value: shown, at: 0 } },
    } as unknown as Snapshot;
    const idle = await idleCommands([{ snapshot, all: all ?? [] }]);
    return SOME.split(' ')
      .filter((command) => !idle.includes(command))
      .join(' ');
  }

  it('keeps the commands for jobs until the queue has been read', async () => {
    assert.equal(await offered(undefined), 'connect hold release forwardPort resubmit debugJob');
  });

  it('then has those that fit a job', async () => {
    const failed = [aJob({ state: 'FAILED' })];
    assert.equal(await offered([]), '');
    assert.equal(await offered([aJob()]), 'forwardPort resubmit');
    assert.equal(await offered(failed), 'resubmit debugJob clearFinishedJobs');
    assert.equal(await offered(failed, []), 'resubmit debugJob showClearedJobs');
  });

  it('asks which log only where there are two', async () => {
    const user = new ScriptedUser().answers('Which log?', 'Errors');
    const pick = (job: Job) => pickStream({ id: '7', rows: [job] } as unknown as Target, user);
    assert.equal(await pick(aJob()), 'stdout');
    assert.equal(await pick(aJob({ errorPattern: 'e' })), 'stderr');
  });
});
