import assert from 'node:assert/strict';
import { labelOf } from '../../src/remote/command';
import { HeldShell } from '../../src/remote/heldShell/heldShell';
import { soon } from './eventually';

/** A reading is asked for again once it is some seconds old, which a busy machine must not cause. */
const CLOCK_RATE = 1 / 20;
const PATIENCE_MS = 40_000 * CLOCK_RATE;

/**
 * Shows that a work waits for the cluster no more often than there are rounds. All
 * answers are held back until each request of a round has been sent. After the last round, the
 * work must end with no other answer.
 */
export async function inRounds<T>(work: () => Promise<T>, ...rounds: RegExp[][]): Promise<T> {
  const { request } = HeldShell.prototype;
  const held: { label: string; release: () => void }[] = [];
  const releaseAll = () => held.splice(0).forEach(({ release }) => release());
  HeldShell.prototype.request = function (...args) {
    const answer = request.apply(this, args);
    answer.catch(() => undefined);
    const label = labelOf(args[0]);
    return new Promise((resolve) => held.push({ label, release: () => resolve(answer) }));
  };
  const { now } = Date;
  const start = now();
  Date.now = () => start + Math.floor((now() - start) * CLOCK_RATE);
  let hasEnded = false;
  const result = work();
  result.finally(() => (hasEnded = true)).catch(() => undefined);
  const waiting = () => `It waits for: ${held.map(({ label }) => label).join('\n')}`;
  try {
    for (const [index, round] of rounds.entries()) {
      await soon(
        `round ${index + 1} is sent`,
        () => {
          const labels = held.map(({ label }) => label);
          for (const pattern of round) {
            const at = labels.findIndex((label) => pattern.test(label));
            assert.ok(hasEnded || at >= 0, `${pattern} is missing. ${waiting()}`);
            labels.splice(at, 1);
          }
        },
        PATIENCE_MS,
      );
      releaseAll();
    }
    await soon('it has ended', () => assert.ok(hasEnded, waiting()), PATIENCE_MS);
    return await result;
  } finally {
    HeldShell.prototype.request = request;
    Date.now = now;
    releaseAll();
  }
}
