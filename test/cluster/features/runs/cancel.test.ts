import assert from 'node:assert/strict';
import { onLogin } from '../../../support/lab';
import { answers, jobScript, projectOnLaptop } from '../../../support/runs';

describe('a submit that is cancelled', () => {
  const { laptop, write, send, run } = projectOnLaptop();

  it('leaves no job and nothing to ask about, at whichever request and however often #full', async () => {
    write({ 'job.sbatch': jobScript('cat code.txt more/code') });
    const { cluster } = laptop;
    const runOnCluster = cluster.run.bind(cluster);
    let [left, stop] = [Infinity, new AbortController()];
    cluster.run = (command, signal) => {
      if (--left === 0) setImmediate(() => stop.abort());
      return runOnCluster(command, signal);
    };
    const edit = (text: string) => write({ 'code.txt': text, 'more/code': text });

    // Each gets less far than the one before, and so finds what that one has left.
    const ends = new Set<string>();
    for (let requests = 20; requests > 0; requests--) {
      edit(String(requests));
      [left, stop] = [requests, new AbortController()];
      const end = await send({ ...answers({}), signal: stop.signal }).then(
        ({ jobId }) => onLogin('scancel $1', jobId).then(() => 'queued'),
        (error) => error.kind ?? assert.fail(error),
      );
      ends.add(end);
      assert.equal(await onLogin('squeue -h'), '');
    }
    assert.deepEqual([...ends], ['queued', 'cancelled']);
    edit('last');
    assert.equal((await run(answers({}))).log, 'lastlast');
  });
});
