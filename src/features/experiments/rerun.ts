// What Resubmit has to know about the job of a named run.
import { HpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { HPC_TOML } from '../../languages/hpcToml/schema';
import { parameterNames } from '../../languages/hpcToml/sweep';
import { optionValue } from '../../languages/sbatch/directives';
import { indexesIn } from '../../slurm/arrayOption';
import type { JobRecord, NamedRun, Run } from '../jobs/records';
import type { Difference } from '../jobs/resubmit/resubmit';
import type { RunContext } from '../runs/context';
import type { WorkspaceFile } from '../submit/workspaceFile';
import { defineRun } from './definition';
import { blockersOf, isOnItsWay, launchesAmong, launchWith, tasksOfLaunch } from './launches';
import { readRunsFile } from './runsFile';
import { aboutReaders, findReaders } from './sharedWrites';

/** With today's command and environment. It keeps its points, which its tasks' indexes stand for. */
export async function asToday(
  cluster: Cluster,
  file: WorkspaceFile,
  first: NamedRun,
): Promise<NamedRun> {
  const { name, sweep, after, continues } = first;
  const { run } = await defineRun(cluster, await readRunsFile(file), name);
  const added = parameterNames(run.sweep ?? []).find(
    (one) => !parameterNames(sweep ?? []).includes(one),
  );
  if (added === undefined) return { ...run, sweep, after, continues };
  throw new HpcError('bad-input', `In ${HPC_TOML}, ${name} now has the parameter ${added}.`, {
    nextStep:
      'That job has no value for it. Resubmit it with the same code, or start the run anew.',
  });
}

/** It refuses a point that is still at work, as two jobs would write in its folder. */
export async function checkRerun(
  context: RunContext,
  cluster: Cluster,
  { jobId }: JobRecord,
  some: Run['tasks'],
): Promise<Difference[]> {
  const { jobRecords, history } = context;
  await history.of(cluster).update();
  const { jobs } = history.of(cluster);
  const launches = launchesAmong(await jobRecords.of(cluster));
  const launch = launchWith(launches, jobId);
  if (!launch) return [];
  const indexes = some && new Set(indexesIn(optionValue(some.sbatchArgs, 'array') ?? ''));
  const live = tasksOfLaunch(launch, jobs).filter(isOnItsWay);
  // A twin of a whole job that is live gets a new folder.
  const isTwin = !some && live.some(({ part }) => part.jobId === jobId);
  const busy = isTwin ? undefined : live.find(({ index = -1 }) => indexes?.has(index) ?? true);
  if (busy) {
    throw new HpcError(
      'bad-input',
      `Job ${busy.jobId} is still queued or running in that folder.`,
      {
        nextStep: 'Wait for its end, or cancel it first.',
      },
    );
  }
  const texts = blockersOf(launch, launches, jobs).map(
    ({ namedRun, jobId: id }) =>
      `It needs ${namedRun.name}, whose job ${id} did not succeed. Continue from Failure, in the Runs view, runs both.`,
  );
  const readers = await findReaders(context, cluster, jobId);
  if (readers[0]) texts.push(aboutReaders(readers));
  return texts.map((text) => ({ text, isAboutCode: false }));
}
