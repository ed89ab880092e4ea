// By hand, an evaluation reads the last training's model. If that one had its own folder, the
// project's still has the model before it.
import { posix } from 'node:path';
import { firstFew } from '../../base/text';
import { submittedId, type Job } from '../../slurm/job';
import { entriesAt } from '../../storage/files/look';
import type { JobRecord } from '../jobs/records';
import type { Progress } from '../progress';
import type { Script } from '../project/choose';
import type { Questions } from '../project/questions';
import type { Workbench } from '../workbench';
import type { ProjectFolder } from './projectFolder';
import { findResults } from './results';

export interface Followed {
  /** The finished jobs whose results the new one starts with. */
  readonly ids: readonly string[];
  readonly notes: readonly string[];
}

export const NONE_FOLLOWED: Followed = { ids: [], notes: [] };

export async function findFollowed(
  workbench: Workbench,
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
  const isApart = ({ origin }: JobRecord): boolean => origin?.folder !== project.path;
  // Its folder has the results of an earlier run of this script.
  const isAfterThis = ({ origin }: JobRecord): boolean =>
    (origin?.run?.after ?? []).some(
      (id) => project.jobsIn.recordOf(id)?.origin?.run?.path === script.path,
    );
  for (const record of last.filter(isApart)) {
    const { jobId, workDir, origin } = record;
    if (jobId in followed) {
      if (followed[jobId] && !isAfterThis(record)) ids.push(jobId);
      continue;
    }
    const { files } = await findResults(workbench, cluster, { id: jobId, workDir }, origin, signal);
    const isNamed = (name: string): boolean =>
      script.names.some((one) => `${name}/`.startsWith(`${one}/`));
    const results = files.filter(({ name, isCode }) => !isCode && !/\.(out|err|log)$/.test(name));
    const inProject = (name: string): string => posix.join(project.path, name);
    const there = await cluster.run(entriesAt(results.map(({ name }) => inProject(name))), signal);
    const newer = results
      .filter(({ name, modifiedMs }) => {
        const other = there.get(inProject(name));
        return other ? other.modifiedMs <= modifiedMs : isNamed(name);
      })
      .map(({ name }) => name);
    if (!newer[0]) continue;
    const label = `${jobId} (${posix.basename(origin?.run?.path ?? '')})`;
    if (isAfterThis(record)) {
      notes.push(
        `It doesn't see ${firstFew(newer).join(', ')} as job ${label} left it in its own folder.`,
      );
      continue;
    }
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
  const isStage = (one: JobRecord): boolean =>
    isApart(one) ? ids.includes(one.jobId) : !isAfterThis(one);
  const stages = ids[0] ? last.filter(isStage) : [];
  return { ids: stages.map(({ jobId }) => jobId), notes };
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
