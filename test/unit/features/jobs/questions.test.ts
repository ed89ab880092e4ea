import assert from 'node:assert/strict';
import type { Cluster } from '../../../../src/cluster/cluster';
import { ViewOptions } from '../../../../src/features/jobs/arrangement';
import { openEach, pickLogPart } from '../../../../src/features/jobs/questions';
import { pickTask, type Target } from '../../../../src/features/jobs/targets';
import { aJob } from '../../../support/jobs';
import { ESCAPE, ScriptedUser } from '../../../support/user';

describe('the questions about jobs', () => {
  const cluster = { connect: async () => undefined } as unknown as Cluster;
  const target = (id: string): Target => ({ cluster, id, name: 'a', rows: [], isArray: false });
  let user: ScriptedUser;
  beforeEach(() => (user = new ScriptedUser()));
  afterEach(() => user.done());

  it("ask which task's log, and which part of it", async () => {
    const rows = [aJob({ id: '7_[1-2]', state: 'COMPLETED' })];
    user.answers('Which task?', '7_2').answers('Which part?', 'The start');
    assert.equal(await pickTask(target('8'), user), '8');
    assert.equal(await pickTask({ ...target('7'), rows, isArray: true }, user), '7_2');
    assert.equal(await pickLogPart('later', user), 'later');
    assert.equal(await pickLogPart({ groupId: 1 }, user), 'start');
  });

  it('ask before many tabs open, and open the others after one that fails', async () => {
    const many = Array.from({ length: 11 }, (_, index) => target(String(index)));
    const opened: string[] = [];
    const open = async ({ id }: Target) => {
      if (id === '0') throw new Error('gone');
      opened.push(id);
    };
    user.answers('Open 11 tabs?\nOne for each job', ESCAPE);
    await assert.rejects(openEach(many, user, open), { kind: 'cancelled' });
    assert.equal(opened.length, 0);
    await assert.rejects(openEach(many.slice(0, 10), user, open), /gone/);
    assert.equal(opened.length, 9);
  });

  it('arrange the view, and remember all but the filter', async () => {
    const stored = new Map<string, unknown>();
    const memory = {
      get: (key: string) => stored.get(key),
      update: async (key: string, value: unknown) => void stored.set(key, value),
    };
    const options = new ViewOptions(memory);
    user.answers('Words to find', '-grid').answers('Sort', 'Name').answers('Group', 'State');
    await options.askForFilter(user);
    await options.askFor('sort', user);
    await options.askFor('group', user);
    const chosen = { sort: 'name', group: 'state' };
    assert.deepEqual(options.arrangement, { ...chosen, filter: '-grid' });
    assert.deepEqual(new ViewOptions(memory).arrangement, { ...chosen, filter: '' });
  });
});
