// Where a job runs again, so that it finds its first run's results and no other job's.
import { posix } from 'node:path';
import { eachInSlices } from '../../base/slices';
import { firstFew } from '../../base/text';
import { entriesAt } from '../../remote/files/look';
import { isLive, submittedId } from '../../slurm/job';
import type { JobRecord, NamedRun } from '../jobs/records';
import type { Progress } from '../shared/dialogs';
import { during, isDuring, isNamedAfter, spansAfter, type Span } from './activity';
import type { RunContext } from './context';
import type { Seeds } from './fill';
import { isShared } from './largeFiles';
import { note, type Script } from './project/choose';
import { OWN_FOLDERS, pathWithin, pointsFolder } from './project/paths';
import { readHashes } from './project/remote';
import type { Snapshot } from './project/snapshot';
import { differences, type Items } from './project/version';
import type { ProjectFolder, Surveyed } from './projectFolder';
import { findResults, type Result } from './results';
import { harmlessAmong, NO_UPDATE, type Update } from './update';

export interface RerunRequest extends Progress {
  readonly record: JobRecord;
  readonly script: Script;
  readonly someTasks: readonly number[] | undefined;
}

export interface Rerun {
  readonly needsOwnFolder: boolean;
  /** The first run's own folder, if it can go back there, and the code that is still in it. */
  readonly folder?: string;
  readonly present?: ReadonlySet<string>;
  /** Otherwise, what a new own folder starts with. */
  readonly seeds?: Seeds;
  /** When the first run began, if that was in the project's folder. */
  readonly sawProjectAt?: number;
  readonly warnings: readonly string[];
  readonly notes?: readonly string[];
}

export async function planRerun(
  context: RunContext,
  project: ProjectFolder,
  snapshot: Snapshot,
  { record, script, someTasks, signal }: RerunRequest,
): Promise<Rerun> {
  const { jobId, workDir, origin } = record;
  const { cluster } = project.mirror;
  const { items } = snapshot;
  const run = origin?.run;
  const ids = [...(run?.repeats ?? []), jobId];
  const surveyed = await project.survey({ items, alsoAround: snapshot.stale }, true);
  const sawProjectAt = surveyed.activity.spans.find((span) => span.jobId === ids[0])?.from;
  // Two at once would write over each other.
  const isTwin =
    !someTasks &&
    (await project.jobs()).some((job) => isLive(job) && submittedId(job.id) === jobId);
  if (isTwin) return { needsOwnFolder: true, sawProjectAt, warnings: [] };
  const own = origin?.folder.startsWith(`${project.path}/${OWN_FOLDERS}/`)
    ? origin.folder
    : undefined;
  const later = await writtenByOthers(project, surveyed, ids, run?.after ?? [], script);
  const changedInputs = note(
    `Written again since job ${jobId} read it, and so left out`,
    later.inputs,
  );
  const gone = `The folder of job ${jobId} was gone, with any results in it.`;
  if (own !== undefined && run?.version === (await snapshot.save())) {
    // Even if it is gone, as its place on scratch has the same name and may be left.
    const again = { needsOwnFolder: true, folder: own, sawProjectAt, warnings: changedInputs };
    if (!(await cluster.run(entriesAt([own]), signal)).has(own)) return { ...again, notes: [gone] };
    const present = await findIntact(project, own, items, signal);
    if (present) return { ...again, present };
  }

  const results = await findResults(context, cluster, { id: jobId, workDir }, origin, signal);
  const spare = run?.spareFolder;
  const hasMoved = results.files.some(
    ({ path }) => spare !== undefined && path.startsWith(`${spare}/`),
  );
  const source = (hasMoved && spare) || results.folder;
  const sources = [source, source.replace(project.path, () => project.realPath)];
  const isWanted = amongPoints(run?.request.namedRun, someTasks);
  const files = results.files
    .filter(({ name, path }) => !items.has(name) && isWanted(name) && path === `${source}/${name}`)
    .map((file) => ({ ...file, target: file.target && withinCopy(file, file.target, sources) }));
  const before = run ? await context.projects.versions.load(run.version) : items;
  const otherCode = new Set(differences(before, items).map(({ path }) => path));
  const lost = results.overwritten.map(({ name }) => name);
  const ours = new Set([...files.map(({ name }) => name), ...lost].map(kindOf));
  const isDisturbed =
    later.inputs.length > 0 || later.byTwins || later.others.some((path) => ours.has(kindOf(path)));
  return {
    needsOwnFolder: origin?.folder !== project.path || hasMoved || isDisturbed,
    seeds: project.jobsIn.holds(source) ? { source, files, otherCode } : undefined,
    sawProjectAt,
    warnings: [
      ...(lost[0]
        ? [
            `A later job has written over ${firstFew(lost).join(', ')}, so this one starts without what job ${jobId} left there.`,
          ]
        : []),
      ...note(`Touched or edited since job ${jobId} wrote it`, results.touched),
      ...changedInputs,
    ],
    notes: results.isGone ? [gone] : [],
  };
}

/** The points of a sweep that don't run again keep their results where they are. */
function amongPoints(run?: NamedRun, indexes?: readonly number[]): (name: string) => boolean {
  if (!run?.sweep || !indexes) return () => true;
  const wanted = new Set(indexes);
  return (name) => {
    const within = pathWithin(pointsFolder(run.name), name);
    return within === undefined || wanted.has(parseInt(within));
  };
}

/** A link that leads into the first run's folder by its full path must lead into the copy. */
function withinCopy({ name }: Result, target: string, sources: readonly string[]): string {
  const within = sources.map((one) => pathWithin(one, target)).find((one) => one !== undefined);
  if (!target.startsWith('/') || within === undefined) return target;
  return posix.relative(posix.dirname(`/${name}`), `/${within}`) || '.';
}

/** The top folder of a path, or its name less any numbers. A job looks for its state among its like. */
function kindOf(path: string): string {
  return path.replace(/\/.*/s, '').replace(/\d+/g, '');
}

/** The files that are in a folder as the version has them. Undefined if a job has changed one. */
export async function findIntact(
  { mirror }: ProjectFolder,
  folder: string,
  items: Items,
  signal?: AbortSignal,
): Promise<Set<string> | undefined> {
  const files = [...items].flatMap(([path, item]) =>
    item.kind === 'file' && !isShared(item) ? { path, hash: item.hash } : [],
  );
  const paths = files.map(({ path }) => path);
  const hashes = await mirror.cluster.run(readHashes(folder, paths), signal);
  const isIntact = files.every(({ path, hash }) => (hashes.get(path) ?? hash) === hash);
  return isIntact ? new Set(hashes.keys()) : undefined;
}

/** What other jobs have left in the project's folder, beyond their logs, since these first ran. */
async function writtenByOthers(
  project: ProjectFolder,
  { survey, writes, activity: { spans } }: Surveyed,
  ids: readonly string[],
  dependencies: readonly string[],
  script: Script,
): Promise<{ others: string[]; inputs: string[]; byTwins: boolean }> {
  const { jobsIn, mirror } = project;
  const isKin = ({ jobId }: Span): boolean => ids.includes(jobId) || dependencies.includes(jobId);
  const first = spans.find(({ jobId }) => jobId === ids[0]);
  const begunAt = first?.from ?? jobsIn.recordOf(ids[0] ?? '')?.origin?.run?.placedAt ?? 0;
  const strangers = spansAfter(spans, begunAt).filter((span) => !isKin(span));
  const among = (counts: (span: Span) => boolean): ((time: number) => boolean) =>
    during(spans.filter(counts));
  const [byAny, byKin, byStranger] = [during(spans), among(isKin), during(strangers)];
  const byUs = among(({ jobId }) => ids.includes(jobId));
  // It may have read what its dependencies wrote, and in the project's folder what any earlier job did.
  const byDependency = among(({ jobId }) => dependencies.includes(jobId));
  const byEarlier = among(({ to = Infinity }) => first !== undefined && to <= begunAt);

  const found = { others: [] as string[], inputs: [] as string[], byTwins: false };
  await eachInSlices(
    survey.entries.values(),
    ({ path, isFolder, isCut, born, times: [modified] }) => {
      if ((isFolder && !isCut) || mirror.ledger.get(path).base !== undefined) return;
      const times = [...(writes.get(path) ?? []), ...(isFolder ? [] : [born])];
      const last = Math.max(...[modified, ...times].filter(byAny));
      const writer =
        byStranger(last) && !byKin(last) && strangers.find((span) => isDuring(span, last));
      if (!writer || isNamedAfter(writer.jobId, path)) return;
      found.others.push(path);
      const wasRead =
        times.some(byDependency) || (script.names.includes(path) && times.some(byEarlier));
      if (wasRead && !isFolder && !times.some(byUs)) found.inputs.push(path);
      // A job of the same script may have left a checkpoint where these never got to write one.
      found.byTwins ||=
        (jobsIn.recordOf(writer.jobId)?.origin?.run?.path ?? script.path) === script.path;
    },
  );
  return found;
}

/** Takes the project's folder back to an earlier version, if that loses nothing and disturbs nobody. */
export async function planRestoring(
  project: ProjectFolder,
  { items, stale }: Snapshot,
  { mayChange }: { mayChange: boolean },
): Promise<Update> {
  const { mirror } = project;
  const unsent = [...items.keys()].filter((path) => !mirror.ledger.get(path).base);
  const found = await mirror.compare(items, stale);
  // What the user has deleted here and kept there stays theirs, though the old version has it.
  for (const path of unsent)
    if (mirror.ledger.get(path).base) mirror.ledger.note(path, { base: undefined });
  const send = [...found.missing, ...found.edited];
  const harmless = harmlessAmong(found, mirror, items);
  const remove = found.deleted;
  const changed = [...send.filter((path) => !harmless.has(path)), ...remove, ...found.modes.keys()];
  const disputed = [...found.conflict, ...found.theirs];
  const refusal = {
    ...NO_UPDATE,
    differing: [...send, ...changed, ...disputed],
    modes: found.modes,
  };
  if (!mayChange || disputed[0]) return refusal;
  const users = changed[0] ? await project.users({ withShells: true }) : undefined;
  if (users) return { ...refusal, users };
  for (const path of found.missing) {
    if (!harmless.has(path)) mirror.ledger.note(path, { isRestored: true });
  }
  const notes = changed[0]
    ? ["The project's folder has that job's code until your next submit or send."]
    : [];
  return { ...NO_UPDATE, changes: { send, remove, modes: found.modes }, notes };
}
