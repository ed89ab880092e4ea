import assert from 'node:assert/strict';
import {
  editsFor,
  LOGS_IN_JOB_FOLDER,
  memoryFix,
  type Fix,
} from '../../../../src/features/jobs/diagnosis/fixes';
import { withComponentIds } from '../../../../src/slurm/components';
import { aJob } from '../../../support/jobs';
import { applyEdits } from '../../../support/languages';

describe("a heterogeneous job's components", () => {
  const seen = [aJob({ id: '7+0', rawId: '7' }), aJob({ id: '7+1', rawId: '8' })];
  const idsOf = (...jobs: Parameters<typeof aJob>[0][]) =>
    withComponentIds(jobs.map(aJob), seen).map(({ id }) => id);

  it('get back the ids that accounting has lost, once each', () => {
    assert.deepEqual(idsOf({ id: '7' }, { id: '8' }, { id: '9' }), ['7+0', '7+1', '9']);
    assert.deepEqual(idsOf({ id: '8' }, { id: '7+1' }), ['7+1']);
  });

  it('are not mistaken for another job that had their number', () => {
    assert.deepEqual(idsOf({ id: '8', submitTime: 5 }), ['8']);
  });

  it('are edited each in its own request, but for the log that they share', () => {
    const script = (...lines: string[]) =>
      `#!/bin/sh\n${lines.map((line) => `#SBATCH ${line}\n`).join('')}true\n`;
    const before = script('--mem=1G -o a/b', 'hetjob', '--mem-per-cpu=1G', 'hetjob');
    const after = (id: string, fix: Fix = memoryFix(aJob(), 2048)) =>
      applyEdits(before, editsFor(fix, aJob({ id }), before, ''));
    assert.equal(after('7+0'), before.replace('--mem=1G', '--mem=2G'));
    assert.equal(after('7+1'), before.replace('cpu=1G', 'cpu=2G'));
    assert.equal(after('7+2'), before.replace('true', '#SBATCH --mem=2G\ntrue'));
    assert.equal(after('7+1', LOGS_IN_JOB_FOLDER), before.replace('-o a/b', '--output=b'));
  });
});
