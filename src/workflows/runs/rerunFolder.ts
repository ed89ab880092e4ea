// Where a job runs again, so that it finds its first run's results and no other job's.
import { firstFew } from '../../base/text';
import type { JobRecord } from '../jobs/records';
import { OWN_FOLDERS } from '../project/paths';
import { readHashes } from '../project/remote';
import type { Snapshot } from '../project/snapshot';
import { isKept, MAX_KEPT_BYTES, type Items } from '../project/version';
import type { Workbench } from '../workbench';
import { isDuring, isNamedAfter } from './activity';
import type { ProjectFolder } from './projectFolder';
import { findResults } from './results';
import { harmlessAmong, NO_UPDATE, type Update } from './update';

export interface Rerun {
  readonly needsOwnFolder: boolean;
  /** The first run's own folder, if it can go back there, and the code that is still in it. */
  readonly folder?: string;
  readonly present?: ReadonlySet<string>;
  /** Otherwise, what a new own folder starts with. */
  readonly seeds?: {
    readonly source: string;
    readonly files: readonly { readonly name: string; readonly size: number }[];
  };
  /** When the first run began, if that was in the project's folder. */
  readonly sawProjectAt?: number;
  readonly warnings: readonly string[];
}

export async function planRerun(
  workbench: Workbench,
  project: ProjectFolder,
  snapshot: Snapshot,
  record: JobRecord,
  signal?: AbortSignal,
): Promise<Rerun> {
  const { jobId, workDir, origin } = record;
  const { cluster } = project.mirror;
  const own = origin?.folder.startsWith(`${project.path}/${OWN_FOLDERS}/`)
    ? origin.folder
    : undefined;
  if (own !== undefined && origin?.run?.version === (await snapshot.save())) {
    const present = await findIntact(project, own, snapshot.items, signal);
    if (present) return { needsOwnFolder: true, folder: own, present, warnings: [] };
  }

  const results = await findResults(workbench, cluster, { id: jobId, workDir }, origin, signal);
  const isInProject = origin?.folder === project.path;
  // Those that it wrote in its spare folder, or beside its code, can't be told from here.
  const source =
    results.files.find(({ path }) => path.includes(`/${OWN_FOLDERS}/`)) && origin?.run?.spareFolder;
  const files = results.files.filter(
    ({ name, path }) => !snapshot.items.has(name) && path === `${source ?? results.folder}/${name}`,
  );
  const lost = results.overwritten.map(({ name }) => name);
  const ids = [...(origin?.run?.repeats ?? []), jobId];
  const others =
    isInProject && !source ? await lookForOthers(project, snapshot.items, ids) : undefined;
  return {
    needsOwnFolder: others?.haveWritten ?? true,
    seeds: project.jobsIn.holds(results.folder)
      ? { source: source ?? results.folder, files }
      : undefined,
    sawProjectAt: others?.begunAt,
    warnings: lost[0]
      ? [
          `A later job has written over ${firstFew(lost).join(', ')}, so this one starts without what job ${jobId} left there.`,
        ]
      : [],
  };
}

/** The files that are in a folder as the version has them. Undefined if a job has changed one. */
async function findIntact(
  { mirror }: ProjectFolder,
  folder: string,
  items: Items,
  signal?: AbortSignal,
): Promise<Set<string> | undefined> {
  const files = [...items].flatMap(([path, item]) =>
    item.kind === 'file' && isKept(item) ? { path, hash: item.hash } : [],
  );
  const paths = files.map(({ path }) => path);
  const hashes = await mirror.cluster.run(readHashes(folder, paths), signal);
  const isIntact = files.every(({ path, hash }) => (hashes.get(path) ?? hash) === hash);
  return isIntact ? new Set(hashes.keys()) : undefined;
}

/** Whether other jobs have left more than their logs in the project's folder since these ran there. */
async function lookForOthers(
  project: ProjectFolder,
  items: Items,
  ids: readonly string[],
): Promise<{ haveWritten: boolean; begunAt?: number }> {
  const alsoAround = project.mirror.ledger.sentPaths;
  const { survey, activity } = await project.survey({ items, alsoAround }, true);
  const ours = activity.spans.filter(({ jobId }) => ids.includes(jobId));
  const begunAt = ours[0]?.from ?? project.jobsIn.recordOf(ids[0] ?? '')?.origin?.run?.placedAt;
  const others = activity.spans.filter(
    (span) => !ours.includes(span) && (span.to ?? Infinity) > (begunAt ?? 0),
  );
  const sent = new Set(alsoAround);
  const haveWritten = [...survey.entries.values()].some(
    ({ path, isFolder, isCut, times: [modified] }) =>
      (!isFolder || isCut) &&
      !sent.has(path) &&
      !ours.some((span) => isDuring(span, modified)) &&
      others.some((span) => isDuring(span, modified) && !isNamedAfter(span.jobId, path)),
  );
  return { haveWritten, begunAt };
}

/** Takes the project's folder back to an earlier version, if that loses nothing and disturbs nobody. */
export async function planRestoring(
  project: ProjectFolder,
  { items, stale }: Snapshot,
  { mayChange }: { mayChange: boolean },
): Promise<Update> {
  const { mirror } = project;
  const found = await mirror.compare(items, stale);
  const send = [...found.missing, ...found.edited];
  const harmless = harmlessAmong(found, mirror, items);
  const isLarge = (path: string): boolean => (mirror.found.get(path)?.size ?? 0) > MAX_KEPT_BYTES;
  const remove = found.deleted.filter((path) => !isLarge(path));
  const changed = [...send.filter((path) => !harmless.has(path)), ...remove, ...found.modes.keys()];
  const disputed = [...found.conflict, ...found.theirs, ...found.edited.filter(isLarge)];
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
  return { ...NO_UPDATE, changes: { send, remove, modes: found.modes } };
}
