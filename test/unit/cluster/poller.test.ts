import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { Poller } from '../../../src/cluster/poller';

describe('the poller', () => {
  let interval: number | undefined;
  let polls: number[];
  let poller: Poller;

  async function pass(seconds: number) {
    for (let second = 0; second < seconds; second++) {
      mock.timers.tick(1000);
      await new Promise(setImmediate);
    }
  }

  beforeEach(() => {
    mock.timers.enable({ apis: ['setTimeout', 'Date'] });
    interval = 30_000;
    polls = [];
    poller = new Poller(
      async () => void polls.push(Date.now() / 1000),
      () => interval,
    );
    poller.reschedule();
  });
  afterEach(() => mock.timers.reset());

  it('never asks sooner than its interval, however often it is rescheduled', async () => {
    for (let second = 0; second < 300; second++) {
      poller.reschedule();
      await pass(1);
    }
    const gaps = polls.map((time, index) => time - (polls[index - 1] ?? 0));
    assert.ok(gaps.length >= 9 && gaps.every((gap) => gap >= 30 && gap <= 33), String(gaps));
  });

  it('is briefly faster after an action', async () => {
    poller.hurry();
    await pass(47);
    assert.deepEqual(polls, [3, 8, 18]);
  });

  it('stops when there is no reason to poll', async () => {
    interval = undefined;
    poller.reschedule();
    await pass(200);
    assert.deepEqual(polls, []);
  });
});
