import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { newDraftOf } from '../../../src/base/drafts';
import type { Entry } from '../../../src/remote/config/entry';
import { OurConfig } from '../../../src/remote/config/ourConfig';
import { deadProcessId, scratchFolder } from '../../support/helpers';

describe('after a window was killed while it wrote the SSH config', () => {
  const scratch = scratchFolder();
  const open = () => new OurConfig(scratch('ours'), () => ({ configFile: scratch('config') }));
  const add = (alias: string) => (entries: Entry[]) => [
    ...entries,
    { kind: 'login' as const, alias, hostName: 'localhost' },
  ];

  it('the next one brings the file up to its records', async () => {
    const config = open();
    await config.update(add('one'));
    const before = fs.readFileSync(config.file);
    await config.update(add('two'));
    const after = fs.readFileSync(config.file, 'utf8');
    fs.writeFileSync(config.file, before);
    await open().recover();
    assert.equal(fs.readFileSync(config.file, 'utf8'), after);
  });

  it('the file has no alias that the records lack', async () => {
    const config = open();
    await config.update(add('one'));
    const records = scratch('ours', 'entries.json');
    const spoilRecords = (entries: Entry[]) => {
      fs.rmSync(records);
      fs.mkdirSync(records);
      return add('two')(entries);
    };
    await assert.rejects(config.update(spoilRecords), { kind: 'local-file' });
    assert.doesNotMatch(fs.readFileSync(config.file, 'utf8'), /two/);
  });

  it("its drafts go, while a live window's and the user's files stay", async () => {
    const deadId = deadProcessId();
    const live = path.basename(newDraftOf('config'));
    const dead = live.replace(`-${process.pid}-`, `-${deadId}-`);
    for (const name of [live, dead, '.config.swp']) fs.writeFileSync(scratch(name), '');
    await open().recover();
    assert.deepEqual(fs.readdirSync(scratch()).sort(), [live, '.config.swp']);
  });
});
