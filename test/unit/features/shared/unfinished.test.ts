import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import {
  attemptsIn,
  buildsIn,
  hasUnfinishedWork,
} from '../../../../src/features/shared/unfinished';
import { allocationsIn, entriesIn } from '../../../../src/remote/config/ourFiles';
import { scratchFolder } from '../../../support/helpers';

describe('the work that wakes a new window', () => {
  const scratch = scratchFolder();
  const [ssh, storage] = ['test/fixtures/stored/ssh', 'test/fixtures/stored/storage'];

  for (const file of [entriesIn(ssh), allocationsIn(ssh), attemptsIn(storage), buildsIn(storage)]) {
    it(`is that of a cluster which is still listed, in ${file}`, async () => {
      const lists = [[{ name: 'hlrn' }], [null, { name: 'a', host: 'hlrn' }], [{ name: 'a' }], []];
      const wakes = await Promise.all(lists.map((list) => hasUnfinishedWork([file], list)));
      assert.deepEqual(wakes, [true, true, false, false]);
    });
  }

  it('is no alias of a login or a preset, and no file that is missing or damaged', async () => {
    const records = [{ kind: 'login' }, { kind: 'preset', host: 'hlrn' }];
    writeFileSync(scratch('idle'), JSON.stringify({ version: 1, records }));
    writeFileSync(scratch('damaged'), '{"host": "hlrn"');
    const files = ['idle', 'damaged', 'missing'].map((name) => scratch(name));
    assert.equal(await hasUnfinishedWork(files, [{ name: 'hlrn' }, {}]), false);
  });
});
