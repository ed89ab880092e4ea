import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import type { Cluster } from '../../../../src/cluster/cluster';
import { runFinder } from '../../../../src/features/jobs/logs/locate';
import type { RemoteCommand } from '../../../../src/remote/command';
import { logPath } from '../../../../src/slurm/logPath';
import { aJob } from '../../../support/jobs';
import { replay, type Answer, type Recording, type Row } from '../../../support/slurmAnswers';
import { checkRecording } from '../../../support/slurmMeanings';

const RECORDED = ['22.05', '24.11'];
const NO_SUCH_FIELD: Answer = {
  exitCode: 1,
  stdout: '',
  stderr: 'sacct: error: Invalid field requested: "SubmitLine"\n',
};

function recordingOf(version: string): Recording {
  return JSON.parse(readFileSync(`test/fixtures/slurm/${version}.json`, 'utf8'));
}

function respelt(recording: Recording, spelling: RegExp, other: string): Recording {
  const text = JSON.stringify(recording);
  assert.match(text, spelling);
  return JSON.parse(text.replace(spelling, other));
}

/** Then only the request tells a job's GPUs, and each version spells that in its own way. */
function withUntrackedGpus(recording: Recording): Recording {
  return respelt(recording, /(?<="tres-alloc":"[^"]*),gres\/gpu=\d+/g, '');
}

function lacking(name: 'submitLine' | 'run', { ids, answers }: Recording): Recording {
  return { ids, answers: { ...answers, [name]: NO_SUCH_FIELD } };
}

/** The nearest recording, changed as the version's manual and source say. None of these has run. */
const DOCUMENTED: Record<string, () => Recording> = {
  '20.11': () => lacking('submitLine', respelt(recordingOf('22.05'), /gres:gpu/g, 'gpu')),
  '21.08': () => recordingOf('22.05'),
  '23.02': () => recordingOf('22.05'),
  '23.11': () => respelt(recordingOf('22.05'), /gres:gpu/g, 'gres/gpu'),
  '24.05': () => lacking('run', recordingOf('24.11')),
  '25.05': () => recordingOf('24.11'),
  '25.11': () => recordingOf('24.11'),
  '26.05': () => recordingOf('24.11'),
};

describe("Slurm's answers", () => {
  for (const version of RECORDED) {
    it(`are understood as recorded from ${version}, with GPUs in its accounting or not`, async () => {
      await checkRecording(version, recordingOf(version));
      await checkRecording(version, withUntrackedGpus(recordingOf(version)));
    });
  }

  for (const [version, recording] of Object.entries(DOCUMENTED)) {
    it(`are understood as documented for ${version}`, async () => {
      const named = respelt(recording(), /slurm-wlm \d+\.\d+/, `slurm ${version}`);
      await checkRecording(version, withUntrackedGpus(named));
    });
  }
});

describe("a log that is named after the job's run, as documented for 25.11", () => {
  const { run } = recordingOf('24.11').answers;
  const [row] = run.stdout as Row[];
  const job = aJob({ state: 'RUNNING', startTime: Number(row!.Start) * 1000 });
  const logPattern = '%2r-%S-%%r.out';

  function accounting(answer: Answer) {
    const asked: unknown[] = [];
    const cluster: Pick<Cluster, 'run'> = {
      run: async <T>(command: RemoteCommand<T>) => (asked.push(command), replay(command, answer)),
    };
    return { asked, find: runFinder(cluster) };
  }

  it('takes its restart count and SLUID from accounting, once', async () => {
    const { asked, find } = accounting(run);
    await find(job, logPattern);
    const path = logPath({ ...job, logPattern }, 'me', await find(job, logPattern));
    assert.deepEqual([path, asked.length], [`/work/00-${row!.SLUID}-%r.out`, 1]);
  });

  it("does not take an earlier run's, and asks nothing for any other name", async () => {
    const { asked, find } = accounting(run);
    await find(job, '%j-%%r.out');
    assert.equal(await find({ ...job, startTime: job.startTime! + 1000 }, logPattern), undefined);
    assert.equal(asked.length, 1);
  });

  it('keeps the letters where Slurm is too old to fill them in', async () => {
    const found = await accounting(NO_SUCH_FIELD).find(job, logPattern);
    assert.equal(logPath({ ...job, logPattern }, 'me', found), '/work/2r-%S-%r.out');
    // This one's accounting knows the run already.
    const run2411 = await accounting(run).find(job, logPattern);
    assert.equal(logPath({ ...job, logPattern }, 'me', run2411, 24.11), '/work/2r-%S-%r.out');
  });
});
