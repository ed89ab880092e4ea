import assert from 'node:assert/strict';
import { readLog } from '../../src/workflows/logs/jobLog';
import { submit } from '../../src/workflows/submit/submit';
import { sbatchScript } from '../support/jobs';
import { asRoot, liveJobs, onLogin, untilState } from '../support/lab';
import { Laptop, workspaceFile } from '../support/laptop';

// Each of the lab's hosts has a /tmp of its own.
describe('a site whose nodes share no files', () => {
  const laptop = new Laptop();
  beforeEach(() => laptop.use({ site: 'norlab' }));

  const logOfJob = async (file: string) => {
    const id = await sbatchScript('away', 'echo today', '-w', 'runner-01', '-o', file);
    await untilState(id, 'COMPLETED');
    await laptop.cluster.connect();
    return readLog(laptop.workbench, laptop.cluster, id);
  };

  it("fetches a log, and never shows an earlier run's copy for it", async () => {
    const file = `/tmp/it's $(a) log`;
    await onLogin('echo yesterday >"$1"; touch -d yesterday "$1"', file);
    const log = await logOfJob(file);
    assert.equal(log.keeper, 'runner-01');
    assert.doesNotMatch(log.text, /yesterday/);
    await log.fetch();
    assert.deepEqual([log.text, log.keeper], ['today\n', undefined]);
  });

  it('says so if the node has lost the log, and leaves nothing behind', async () => {
    const log = await logOfJob('/tmp/lost.log');
    await asRoot('runner-01', 'rm /tmp/lost.log');
    await assert.rejects(log.fetch(), /Can't fetch .* or it was removed/);
    assert.equal(await onLogin('ls -A /tmp | grep -e lost -e "^.hpc-workbench" || true'), '');
  });

  it('refuses tokens, which no node could read, before there is a job', async () => {
    const file = workspaceFile('job.sh', '#!/bin/sh\n#SBATCH --hold\ntrue\n');
    const submitted = submit(laptop.workbench, laptop.cluster, file, { tokens: ['HF_TOKEN'] });
    await assert.rejects(submitted, /nodes can't read your tokens/);
    assert.deepEqual(await liveJobs(), []);
  });
});
