import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { Attempts } from '../../../../src/features/submit/attempts';
import { deadProcessId, scratchFolder } from '../../../support/helpers';

describe('an attempt to submit', () => {
  const scratch = scratchFolder();

  it("is abandoned once its window's process has gone", async () => {
    const attempts = new Attempts(scratch());
    const submission = { script: 's', cwd: '/', sbatchArgs: [], args: [] };
    const attempt = await attempts.begin({
      host: 'h',
      key: 'k',
      receipt: 'r',
      script: 's',
      submission,
    });
    assert.deepEqual(await attempts.abandonedOn('h'), []);

    const orphan = { ...attempt, owner: deadProcessId() };
    fs.writeFileSync(
      scratch('submissions.json'),
      JSON.stringify({ version: 1, records: [orphan] }),
    );
    assert.deepEqual(await attempts.abandonedOn('h'), [orphan]);
    assert.deepEqual(await attempts.abandonedOn('another'), []);
  });
});
