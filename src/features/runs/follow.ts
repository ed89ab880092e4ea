// By hand, a job finds what the jobs before it wrote. What they wrote in own folders is not in the
// project's, which may have older files of the same names.
import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../../base/lists';
import { firstFew } from '../../base/text';
import { entriesAt } from '../../remote/files/look';
import { isLive, nameJobs, submittedId, type Job } from '../../slurm/job';
import type { JobRecord } from '../jobs/records';
import type { Progress } from '../shared/dialogs';
import { LOG } from './activity';
import type { RunContext } from './context';
import { withTheirDependencies } from './dependencies';
import { foldersAndFiles, isAmong, listNamed, writersOf } from './namedResults';
import type { Script } from './project/choose';
import type { Questions } from './project/questions';
import type { Snapshot } from './project/snapshot';
import type { ProjectFolder } from './projectFolder';
import { findResults } from './results';
import { findMove } from './spare';

export interface Followed {
  /** The finished jobs whose results the new one starts with. */
  readonly ids: readonly string[];
  readonly notes: readonly string[];
  /** Keeps the user's answers, once the submit is past its last question. */
  readonly remember?: () => Promise<unknown>;
}

export const NONE_FOLLOWED: Followed = { ids: [], notes: [] };

interface NewJob extends Progress {
  readonly script: Script;
  readonly args: readonly string[];
  readonly wantsOwnFolder: boolean;
  readonly questions: Questions;
  readonly snapshot: Snapshot;
  /** Resolves once what the ended jobs wrote is noted. */
  readonly survey: () => Promise<unknown>;
}

/** A job, and those of its results that the new one would miss. */
type Offer = readonly [JobRecord, readonly string[]];

export async function findFollowed(
  context: RunContext,
  project: ProjectFolder,
  jobs: readonly Job[],
  job: NewJob,
): Promise<Followed> {
  const { script, snapshot, signal } = job;
  const { cluster } = project.mirror;
  const followed = (await project.activity.read()).followed?.[script.path] ?? {};
  const runs = runsIn(project, jobs);
  const failed = idsOf(jobs.filter(({ state }) => state !== 'COMPLETED'));
  const others = runs.filter((one) => pathOf(one) !== script.path && !failed.has(one.jobId));
  const last = [...groupBy(others, pathOf).values()].map(([newest]) => newest);
  const moves = await Promise.all(
    last.map(async ({ origin }) => origin?.run && findMove(cluster, origin.run)),
  );
  const hasOwnFolder = ({ origin }: JobRecord): boolean => origin?.folder !== project.path;
  const isApart = (one: JobRecord): boolean =>
    hasOwnFolder(one) || moves[last.indexOf(one)] !== undefined;
  const continued = await findContinued(project, runs, jobs, job);

  // The last run of each script counts for what is newer, and an earlier one for what it alone has.
  const offers: Offer[] = [];
  for (const one of [...last.filter(isApart), ...(continued ? [continued] : [])]) {
    const names = one.jobId in followed ? [] : await findNewer(context, project, one, job);
    if (names[0] ?? followed[one.jobId]) offers.push([one, names]);
  }
  const paths = foldersAndFiles(script.names);
  const owners = others.filter(hasOwnFolder);
  const hasEarlier = paths[0] && others.length > last.length && owners[0];
  const named = hasEarlier ? await cluster.run(listNamed(project.path, owners, paths), signal) : [];
  const missing = named.filter(
    ({ name, job: one, isInProject }) =>
      !isInProject && !last.includes(one) && !LOG.test(name) && !snapshot.items.has(name),
  );
  for (const [id, files] of groupBy(missing, (file) => file.job.jobId))
    if (followed[id] !== false) offers.push([files[0].job, files.map(({ name }) => name)]);

  const { ids, notes, answers } = await askAbout(offers, followed, job.questions);
  const save = (): Promise<unknown> =>
    project.activity.update((known) => ({
      ...known,
      followed: { ...known.followed, [script.path]: { ...followed, ...answers } },
    }));
  const remember = Object.keys(answers).length > 0 ? save : undefined;
  if (ids.size === 0) return { ...NONE_FOLLOWED, remember };

  // That takes an own folder, in which it would lack what other jobs left in the project's.
  await job.survey();
  const given = new Set(named.filter((file) => ids.has(file.job.jobId)).map(({ name }) => name));
  const writers = await writersOf(project, (name) => isAmong(paths, name) && !given.has(name));
  const stages = others.filter(
    (one) =>
      ids.has(one.jobId) || (!isApart(one) && (last.includes(one) || writers.has(one.jobId))),
  );
  const withEarlier = (some: readonly JobRecord[]): string[] =>
    withTheirDependencies(some.map(({ jobId }) => jobId).reverse(), project.jobsIn);
  // A script's own earlier results reach it only from the run that it continues.
  const all = [
    ...withEarlier(stages).filter((id) => pathOf(project.jobsIn.recordOf(id)) !== script.path),
    ...withEarlier(continued && ids.has(continued.jobId) ? [continued] : []),
  ];
  return { ids: all, notes, remember };
}

/** The script's last run, if that had its own folder and this is the very same job again. */
async function findContinued(
  project: ProjectFolder,
  runs: readonly JobRecord[],
  jobs: readonly Job[],
  { script, args, wantsOwnFolder, snapshot }: NewJob,
): Promise<JobRecord | undefined> {
  const last = runs.find((one) => pathOf(one) === script.path);
  const run = last?.origin?.run;
  if (!run || wantsOwnFolder || last.origin?.folder === project.path) return undefined;
  if (idsOf(jobs.filter(isLive)).has(last.jobId)) return undefined;
  const isSame =
    isDeepStrictEqual(run.request.args, args) && run.version === (await snapshot.save());
  return isSame ? last : undefined;
}

/** A job's results that the project's folder has older ones of, or lacks though the script names them. */
async function findNewer(
  context: RunContext,
  project: ProjectFolder,
  { jobId, workDir, origin }: JobRecord,
  { script, signal }: NewJob,
): Promise<string[]> {
  const { cluster } = project.mirror;
  const { files } = await findResults(context, cluster, { id: jobId, workDir }, origin, signal);
  const inProject = (name: string): string => posix.join(project.path, name);
  const results = files.filter(
    ({ name, path, isCode }) => !isCode && path !== inProject(name) && !LOG.test(name),
  );
  const there = await cluster.run(entriesAt(results.map(({ name }) => inProject(name))), signal);
  const earlier = (origin?.run?.path === script.path ? [] : (origin?.run?.after ?? [])).filter(
    (id) => pathOf(project.jobsIn.recordOf(id)) === script.path,
  );
  const outputs = new Set(await namesWrittenBy(context, project, earlier, signal));
  const paths = foldersAndFiles(script.names);
  return results
    .filter(({ name }) => !outputs.has(name))
    .filter(({ name, modifiedMs }) => {
      const other = there.get(inProject(name));
      return other ? other.modifiedMs <= modifiedMs : isAmong(paths, name);
    })
    .map(({ name }) => name);
}

/** Asks once for each earlier script, about its runs that have not been asked about. */
async function askAbout(
  offers: readonly Offer[],
  followed: Readonly<Record<string, boolean>>,
  questions: Questions,
): Promise<{ ids: Set<string>; notes: string[]; answers: Record<string, boolean> }> {
  const ids = new Set(offers.map(([{ jobId }]) => jobId).filter((id) => followed[id]));
  const notes = ids.size > 0 ? [`It starts with the results of ${nameJobs([...ids])} again.`] : [];
  const answers: Record<string, boolean> = {};
  const open = offers.filter(([{ jobId }]) => !ids.has(jobId));
  for (const [path, some] of groupBy(open, ([one]) => pathOf(one))) {
    const asked = some.map(([{ jobId }]) => jobId).reverse();
    const names = some.flatMap(([, each]) => each);
    const label = `${nameJobs(asked)} (${posix.basename(path)})`;
    const answer = await questions.followJob(label, names);
    if (answer !== false) for (const id of asked) ids.add(id);
    if (answer !== undefined) for (const id of asked) answers[id] = answer;
    else notes.push(`It starts with a copy of ${firstFew(names).join(', ')} from ${label}.`);
  }
  return { ids, notes, answers };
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

/** The project's jobs, the newest first. */
function runsIn({ jobsIn, path }: ProjectFolder, jobs: readonly Job[]): JobRecord[] {
  return [...idsOf(jobs)]
    .flatMap((id) => jobsIn.recordOf(id) ?? [])
    .filter(({ origin }) => origin?.run?.projectFolder === path)
    .sort((a, b) => b.submittedAt - a.submittedAt);
}

function idsOf(jobs: readonly Job[]): Set<string> {
  return new Set(jobs.map(({ id }) => submittedId(id)));
}

function pathOf(record: JobRecord | undefined): string {
  return record?.origin?.run?.path ?? '';
}
