import assert from 'node:assert/strict';
import { inSteps, WentBack, type Step } from '../../../../src/features/shared/steps';

const BACK = '<';

/** Asks a, reads, asks b and, if that is "more", c, then d. Returns the result and what was done. */
async function play(...replies: string[]): Promise<[string, string[]]> {
  const done: string[] = [];
  const ask = (name: string) => async (step: Step) => {
    done.push(`${step.canGoBack ? BACK : ''}${name}${step.said ? `=${step.said.join()}` : ''}`);
    const reply = replies.shift();
    if (reply === undefined) throw new Error('dismissed');
    if (reply === BACK) throw new WentBack();
    step.said = [reply];
    return reply;
  };
  const result = await inSteps(async (take) => {
    await take(async () => done.push('connect'));
    const a = await take(ask('a'));
    await take(async () => done.push('read'));
    const b = await take(ask('b'));
    const c = b === 'more' ? await take(ask('c')) : '-';
    return [a, b, c, await take(ask('d'))].join(' ');
  });
  return [result, done];
}

describe('questions in steps', () => {
  it('has no Back on the first question, though a reading comes before it', async () => {
    assert.deepEqual(await play('1', '2', '3'), ['1 2 - 3', ['connect', 'a', 'read', '<b', '<d']]);
  });

  it('goes back to the last answer, and repeats nothing before it', async () => {
    assert.deepEqual(await play('1', '2', BACK, '4', '3'), [
      '1 4 - 3',
      ['connect', 'a', 'read', '<b', '<d', '<b=2', '<d'],
    ]);
  });

  it('goes back over a reading, to the first question', async () => {
    assert.deepEqual(await play('1', BACK, '5', '2', '3'), [
      '5 2 - 3',
      ['connect', 'a', 'read', '<b', 'a=1', 'read', '<b', '<d'],
    ]);
  });

  it('forgets the answers on a branch that was left', async () => {
    const [result, done] = await play('1', 'more', 'x', BACK, BACK, '2', '3');
    assert.equal(result, '1 2 - 3');
    assert.deepEqual(done.slice(-3), ['<c=x', '<b=more', '<d']);
  });

  it('ends when a question is dismissed', () => assert.rejects(play('1'), /dismissed/));
});
