// By hand, an evaluation reads the last training's model. If that one had its own folder, the
// project's still has the model before it.
import { posix } from 'node:path';
import { firstFew } from '../../base/text';
import { entriesAt } from '../../remote/files/look';
import { submittedId, type Job } from '../../slurm/job';
import type { JobRecord } from '../jobs/records';
import type { Progress } from '../shared/dialogs';
import type { RunContext } from './context';
import { withTheirDependencies } from './dependencies';
import type { Script } from './project/choose';
import type { Questions } from './project/questions';
import type { ProjectFolder } from './projectFolder';
import { findResults } from './results';
import { findMove } from './spare';

export interface Followed {
  /** The finished jobs whose results the new one starts with. */
  readonly ids: readonly string[];
  readonly notes: readonly string[];
}

export const NONE_FOLLOWED: Followed = { ids: [], notes: [] };

export async function findFollowed(
  context: RunContext,
  project: ProjectFolder,
  jobs: readonly Job[],
  {
    script,
    questions,
    signal,
  }: Progress & { readonly script: Script; readonly questions: Questions },
): Promise<Followed> {
  const { cluster } = project.mirror;
  const { followed = {} } = await project.activity.read();
  const [ids, notes]: [string[], string[]] = [[], []];
  const last = lastRuns(project, jobs, script.path);
  // A script never starts with what its own earlier runs wrote, even by way of another stage.
  const isEarlierRun = (id: string): boolean =>
    project.jobsIn.recordOf(id)?.origin?.run?.path === script.path;
  const moves = await Promise.all(
    last.map(async ({ origin }) => origin?.run && findMove(cluster, origin.run)),
  );
  const isApart = (one: JobRecord): boolean =>
    one.origin?.folder !== project.path || moves[last.indexOf(one)] !== undefined;
  for (const { jobId, workDir, origin } of last.filter(isApart)) {
    if (jobId in followed) {
      if (followed[jobId]) ids.push(jobId);
      continue;
    }
    const { files } = await findResults(context, cluster, { id: jobId, workDir }, origin, signal);
    const isNamed = (name: string): boolean =>
      script.names.some((one) => `${name}/`.startsWith(`${one}/`));
    const inProject = (name: string): string => posix.join(project.path, name);
    const results = files.filter(
      ({ name, path, isCode }) =>
        !isCode && path !== inProject(name) && !/\.(out|err|log)$/.test(name),
    );
    const there = await cluster.run(entriesAt(results.map(({ name }) => inProject(name))), signal);
    const earlier = origin?.run?.after?.filter(isEarlierRun) ?? [];
    const outputs = new Set(await namesWrittenBy(context, project, earlier, signal));
    const newer = results
      .filter(({ name }) => !outputs.has(name))
      .filter(({ name, modifiedMs }) => {
        const other = there.get(inProject(name));
        return other ? other.modifiedMs <= modifiedMs : isNamed(name);
      })
      .map(({ name }) => name);
    if (!newer[0]) continue;
    const label = `${jobId} (${posix.basename(origin?.run?.path ?? '')})`;
    const answer = await questions.followJob(label, newer);
    if (answer !== false) ids.push(jobId);
    if (answer === undefined) {
      notes.push(`It starts with a copy of ${firstFew(newer).join(', ')} from job ${label}.`);
      continue;
    }
    await project.activity.update((known) => ({
      ...known,
      followed: { ...known.followed, [jobId]: answer },
    }));
  }
  // That takes an own folder, in which it would lack what the other stages left in the project's.
  const stages = ids[0] ? last.filter((one) => !isApart(one) || ids.includes(one.jobId)) : [];
  const all = withTheirDependencies(
    stages.map(({ jobId }) => jobId),
    project.jobsIn,
  );
  return { ids: all.filter((id) => !isEarlierRun(id)), notes };
}

export async function namesWrittenBy(
  context: RunContext,
  { jobsIn, mirror }: ProjectFolder,
  ids: readonly string[],
  signal?: AbortSignal,
): Promise<string[]> {
  const all = ids
    .flatMap((id) => jobsIn.recordOf(id) ?? [])
    .map(({ jobId: id, workDir, origin }) =>
      findResults(context, mirror.cluster, { id, workDir }, origin, signal),
    );
  return (await Promise.all(all)).flatMap(({ files }) => files.map(({ name }) => name));
}

/** The last completed job of each other script, the oldest first. */
function lastRuns(
  { jobsIn, path: folder }: ProjectFolder,
  jobs: readonly Job[],
  path: string,
): JobRecord[] {
  const last = new Map<string, JobRecord>();
  const failed = new Set(
    jobs.filter(({ state }) => state !== 'COMPLETED').map(({ id }) => submittedId(id)),
  );
  for (const { id } of jobs) {
    const record = failed.has(submittedId(id)) ? undefined : jobsIn.recordOf(id);
    const run = record?.origin?.run;
    if (
      record &&
      run?.projectFolder === folder &&
      record.submittedAt > (last.get(run.path)?.submittedAt ?? 0)
    )
      last.set(run.path, record);
  }
  last.delete(path);
  return [...last.values()].sort((a, b) => a.submittedAt - b.submittedAt);
}
