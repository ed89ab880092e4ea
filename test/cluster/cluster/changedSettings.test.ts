import assert from 'node:assert/strict';
import { SettingsChanged } from '../../../src/cluster/connection';
import { eventually } from '../../support/eventually';
import { isRunning } from '../../support/lab';
import { Laptop } from '../../support/laptop';

describe('a command whose login is ended under it', () => {
  const laptop = new Laptop();
  const configure = (...entries: object[]) => laptop.workbench.clusters.configure(entries);

  for (const [event, isTold, happen] of [
    ['its entry is edited', true, () => configure({ name: 'hlrn', transport: 'builtin' })],
    ['its entry is spoilt', true, () => configure({ name: 'hlrn', transport: 7 })],
    ['it is renamed', true, () => configure({ name: 'new', host: 'hlrn', formerNames: ['hlrn'] })],
    ['the SSH settings change', true, () => laptop.cluster.restart()],
    ['its cluster is removed', false, () => configure()],
    ['the user disconnects', false, () => laptop.cluster.connection.disconnect()],
    ['its window closes', false, () => laptop.workbench.dispose()],
  ] as const) {
    it(`${isTold ? 'says why' : 'ends quietly'} when ${event}`, async () => {
      const running = laptop.cluster.run({ argv: ['sleep', '605'], parse: String });
      const ending = running.catch((error) => error);
      await eventually('it runs', () => isRunning('sleep 605'));
      await happen();
      const error = await ending;
      assert.deepEqual([error.kind, error instanceof SettingsChanged], ['cancelled', isTold]);
      await eventually('it has gone', async () => !(await isRunning('sleep 605')));
    });
  }

  it('says why when it was logging in, or still asking the user something', async () => {
    const { cluster } = laptop;
    const loggingIn = cluster.connect();
    laptop.use({ transport: 'builtin' });
    await assert.rejects(loggingIn, SettingsChanged);
    await assert.rejects(cluster.connect(), SettingsChanged);
    await assert.rejects(cluster.jobs.refresh(), SettingsChanged);
  });
});
