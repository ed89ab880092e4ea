// By hand, an evaluation reads the last training's model. If that one had its own folder, the
// project's still has the model before it.
import { posix } from 'node:path';
import { firstFew } from '../../base/text';
import { submittedId, type Job } from '../../slurm/job';
import type { JobRecord } from '../jobs/records';
import type { Progress } from '../progress';
import type { Script } from '../project/choose';
import type { Questions } from '../project/questions';
import { readStamps } from '../project/remote';
import type { Workbench } from '../workbench';
import type { ProjectFolder } from './projectFolder';
import { findResults } from './results';

const MAX_COMPARED = 1000;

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
  for (const { jobId, workDir, origin } of lastRunsApart(project, jobs, script.path)) {
    if (jobId in followed) {
      if (followed[jobId]) ids.push(jobId);
      continue;
    }
    const { files } = await findResults(workbench, cluster, { id: jobId, workDir }, origin, signal);
    const results = files
      .filter(({ name, isCode }) => !isCode && !/\.(out|err|log)$/.test(name))
      .slice(0, MAX_COMPARED);
    const there = await cluster.run(
      readStamps(
        project.path,
        results.map(({ name }) => name),
      ),
      signal,
    );
    const isNamed = (name: string): boolean =>
      script.names.some((one) => `${name}/`.startsWith(`${one}/`));
    const newer = results
      .map(({ name }) => name)
      .filter((name) => there.has(name) || isNamed(name));
    const label = `${jobId} (${posix.basename(origin?.run?.path ?? '')})`;
    const answer = newer[0] ? await questions.followJob(label, newer) : false;
    if (answer === undefined) {
      notes.push(
        `It doesn't see ${firstFew(newer).join(', ')} as job ${label} left it in its own folder.`,
      );
      continue;
    }
    await project.activity.update((known) => ({
      ...known,
      followed: { ...known.followed, [jobId]: answer },
    }));
    if (answer) ids.push(jobId);
  }
  return { ids, notes };
}

/** The last completed job of each other script, if it had its own folder and did not follow this script. */
function lastRunsApart(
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
  return [...last.values()].filter(
    ({ origin }) =>
      origin?.folder !== folder &&
      !origin?.run?.after?.some((id) => jobsIn.recordOf(id)?.origin?.run?.path === path),
  );
}
