// What the queue of cluster/slurm/versions.test.ts means, whichever version of Slurm tells of it.
import assert from 'node:assert/strict';
import { OPTION_BY_NAME } from '../../src/languages/sbatch/options';
import { tasksIn } from '../../src/slurm/arrays';
import type { Job } from '../../src/slurm/job';
import { logPath } from '../../src/slurm/logPath';
import { HOME } from './lab';
import { questionsAbout, replay, type Answers, type Recording } from './slurmAnswers';

/** By name: the state, the GPUs, the megabytes, and the exit code or else the signal. */
const ENDED = [
  ['cancelled', 'CANCELLED', 0, 500],
  ['failed', 'FAILED', 0, 500, 3],
  ['killed', 'FAILED', 0, 500, -9],
  ['task', 'COMPLETED', 0, 500, 0],
];
const LIVE = [
  ['parts', 'PENDING', 0, 500],
  ['parts', 'PENDING', 0, 500],
  ['per-job', 'PENDING', 3, 500],
  ['per-node', 'PENDING', 4, 1000],
  ['per-task', 'PENDING', 2, 1000],
  ['range', 'PENDING', 0, 500],
  ['running', 'RUNNING', 2, 1536],
  ['waiting', 'PENDING', 0, 500],
];

function summaries(jobs: Iterable<Job>): unknown[][] {
  return [...jobs]
    .map(({ name, state, gpus, megabytes, exitCode, signal }) => {
      const end = /FAILED|COMPLETED/.test(state) ? [exitCode ?? -signal!] : [];
      return [name, state, gpus, megabytes, ...end];
    })
    .sort();
}

export async function checkRecording(version: string, { ids, answers }: Recording): Promise<void> {
  const since = <T>(first: string, value: T) => (version >= first ? value : undefined);
  const queue = await replay(questionsAbout(ids).queue, answers.queue);
  const named = (name: string): Job => queue.find((job) => job.name === name)!;
  const questions = questionsAbout(ids, named('failed').startTime);
  const ask = <Name extends keyof Answers>(name: Name) =>
    replay<unknown>(questions[name], answers[name]) as ReturnType<
      (typeof questions)[Name]['parse']
    >;

  assert.deepEqual(summaries(queue), [...ENDED, ...LIVE].sort());
  assert.deepEqual(summaries(ask('finished')!), ENDED);
  assert.equal(tasksIn(named('range')), 5);
  assert.equal(named('waiting').dependency, `afterok:${ids.running}(unfulfilled)`);
  assert.deepEqual([named('running').nodes, named('running').secondsLimit], [['ggpu101'], 600]);
  assert.deepEqual(
    ['failed', 'running', 'task'].map((name) => logPath(named(name), 'researcher')),
    [
      `${HOME}/failed-${ids.failed.padStart(4, '0')}.log`,
      `${HOME}/slurm-${ids.running}.out`,
      `${HOME}/slurm-${named('task').id}.out`,
    ],
  );

  assert.equal(ask('submitLine')?.split(' ').at(-1), since('21.08', 'failed'));
  assert.deepEqual(
    ask('logPatterns'),
    since('24.05', { output: `${HOME}/%x-%4j.log`, error: `${HOME}/%j.err` }),
  );
  assert.deepEqual(
    ask('run') && [ask('run')?.restarts, ask('run')?.sluid.length],
    since('24.11', [0, 14]),
  );
  assert.equal(ask('version'), version >= '22.05');

  assert.deepEqual(
    ask('partitions')[0]?.nodes.map(({ state, reason, cpus, gpus }) => [state, reason, cpus, gpus]),
    [
      ['mixed', null, { free: 15, total: 16 }, [{ type: 'a100', free: 0, total: 2 }]],
      ['drained', 'bad fan', { free: 0, total: 8 }, [{ type: 'rtx', free: 0, total: 2 }]],
    ],
  );
  assert.deepEqual(
    ask('nodeGroups')
      .filter(({ isDefault }) => !isDefault)
      .map((group) => [group.partition, group.maxMinutes, group.maxNodes, group.megabytes]),
    [
      ['grete:shared', 720, null, 64_000],
      ['debug', 30, null, 32_000],
    ],
  );

  const options = ask('options').map((option) => option.slice(2));
  assert.ok(options.includes('gpus-per-node') && options.length > 80);
  assert.deepEqual(
    options.filter((name) => !OPTION_BY_NAME.has(name)),
    [],
  );
  assert.ok(ask('estimate').startsAt! >= named('running').startTime!);
  assert.equal(ask('estimate').details, 'using 1 processors on nodes ggpu101 in partition cpu');
  assert.deepEqual(ask('moreTime'), [{ jobId: ids.running, words: 'Access/permission denied' }]);
  assert.throws(() => ask('cancelUnknown'), /did not cancel every job/);
}
