import assert from 'node:assert/strict';
import { measure } from '../../../../src/features/jobs/diagnosis/monitor';
import { attaching } from '../../../support/attaching';
import { untilState } from '../../../support/lab';
import { Laptop } from '../../../support/laptop';

describe('our own steps in a job', () => {
  const laptop = new Laptop();
  const { attach } = attaching(laptop);

  it('keep no idle job alive by measuring it #full', async () => {
    const { jobId, node } = await attach({ idleMinutes: 0.2 });
    const done = new AbortController();
    let samples = 0;
    const place = { rawId: jobId, node };
    const measuring = measure(laptop.cluster, place, () => samples++, done.signal).catch(String);
    await untilState(jobId, 'COMPLETED').finally(() => done.abort());
    await measuring;
    assert.ok(samples > 0, 'it was never measured');
  });
});
