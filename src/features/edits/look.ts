// Finding the edits in a workplace. It reads no file there whose stamp is as it was.
import { eachInSlices } from '../../base/slices';
import type { Cluster } from '../../cluster/cluster';
import { Mirror } from '../runs/project/mirror';
import { OURS } from '../runs/project/paths';
import { parentOf, parentsOf } from '../runs/project/version';
import type { EditContext } from './context';
import { findJobTimes } from './jobTimes';
import { isSource, MAX_EDIT_BYTES } from './kinds';
import { findNewFiles } from './newFiles';
import type { Edit, Pair } from './pair';
import { readAdapted } from './remote';

/** It is written last when an own folder is filled, and goes when that is pruned. */
export const SEAL = `${OURS}/files`;

/** Nobody deletes most of a project by hand, unless it is as small as this. */
const FEW_FILES = 3;

export interface Look {
  readonly edits: Edit[];
  /** How many files it had to ask about. */
  readonly cost: number;
  /** Whether it is an own folder whose code has been cleared away. */
  readonly isPruned: boolean;
}

export interface LookOptions {
  /** Looks at these alone, which are known to be no results. */
  readonly only?: readonly string[];
  readonly signal?: AbortSignal;
}

export async function look(
  context: EditContext,
  cluster: Cluster,
  pair: Pair,
  { only, signal }: LookOptions,
): Promise<Look> {
  const { ledger, place } = pair;
  const isOwn = place.folder !== place.project;
  const isSent = (path: string): boolean => /^[\da-f]+$/.test(ledger.get(path).base ?? '');
  const sent = new Set((only ?? ledger.sentPaths).filter(isSent));
  if (!only && sent.size === 0) return { edits: [], cost: 0, isPruned: isOwn };
  const folders = new Set<string>();
  await eachInSlices(only ?? sent, (path) => {
    if (!folders.has(parentOf(path))) for (const parent of parentsOf(path)) folders.add(parent);
  });
  const mirror = new Mirror(cluster, place.folder, ledger, signal);
  const { found } = mirror;
  const [isJobsTime, adapted] = await Promise.all([
    only ? undefined : findJobTimes(context, cluster, place, signal),
    isOwn ? cluster.run(readAdapted(place.folder), signal) : undefined,
    mirror.look([...folders, ...(only ?? sent), SEAL]),
  ]);
  const isPruned = isOwn && !found.has(SEAL);

  const changedAt = (path: string): number => 1000 * Number(found.get(path)?.stamp.split(':')[2]);
  const isByJob = (path: string): boolean => isJobsTime?.(changedAt(path)) ?? false;
  // What a link leads to is no file of the project.
  const real = new Set(
    [...folders].filter((folder) =>
      [folder, ...parentsOf(folder)].every((at) => at === '.' || !found.get(at)?.target),
    ),
  );
  const isBehindLink = (path: string): boolean =>
    folders.has(parentOf(path)) && !real.has(parentOf(path));
  const isPlain = (path: string): boolean => {
    const { type, target, size = 0 } = found.get(path) ?? {};
    return type === 'file' && !target && size <= MAX_EDIT_BYTES && !isBehindLink(path);
  };
  // Renaming a folder leaves the times of its files alone.
  const isAsFilled = (path: string): boolean =>
    isOwn &&
    [path, ...parentsOf(path)].every((at) => at === '.' || changedAt(at) < changedAt(SEAL));

  const present: string[] = [];
  let missing: string[] = [];
  await eachInSlices(sent, (path) => {
    if (!found.has(path) && !isBehindLink(path)) missing.push(path);
    else if (isPlain(path) && !isAsFilled(path) && (isSource(path) || !isByJob(path)))
      present.push(path);
  });
  if (isPruned || !found.has('.')) missing = [];

  const search = { sent, folders: real, missing, isByJob, signal };
  const { made, others } = only
    ? { made: only.filter((path) => !sent.has(path)), others: [] }
    : await findNewFiles(pair, mirror, search);
  const added = [...made, ...others].filter(isPlain);
  await mirror.hash([...present, ...added]);

  const renames = await findRenames(pair, mirror, missing, added);
  const renamed = new Set(renames.flatMap(({ path, from }) => [path, from]));
  const deleted = missing.filter((path) => !renamed.has(path));
  const isPurged = !only && deleted.length > Math.max(FEW_FILES, sent.size / 2);
  const differing: string[] = [];
  await eachInSlices([...present, ...made.filter(isPlain)], (path) => {
    const [hash, { base, left }] = [mirror.hashOf(path), ledger.get(path)];
    if (hash === base && left !== undefined) ledger.note(path, { left: undefined });
    if (hash && hash !== base && hash !== adapted?.get(path) && !renamed.has(path))
      differing.push(path);
  });

  const edits = [...renames];
  for (const path of [...differing, ...(isPurged ? [] : deleted)]) {
    signal?.throwIfAborted();
    const edit = await pair.judge(path, mirror.hashOf(path));
    // Our own changes would come along with the user's.
    const isAdapted = edit?.kind === 'changed' && !edit.obstacle && adapted?.has(path) === true;
    if (edit)
      edits.push({
        ...edit,
        mode: found.get(path)?.mode,
        isConflict: edit.isConflict || isAdapted,
      });
  }
  return {
    edits: edits
      .filter(({ path, hash = 'deleted' }) => ledger.get(path).left !== hash)
      .sort((a, b) => (a.path < b.path ? -1 : 1)),
    cost: found.size,
    isPruned,
  };
}

/** Where the laptop can't follow a rename, it is a new file and a deleted one. */
async function findRenames(
  { ledger, laptop }: Pair,
  mirror: Mirror,
  missing: readonly string[],
  added: readonly string[],
): Promise<Edit[]> {
  const lost = new Map(missing.map((path) => [ledger.get(path).base, path]));
  const renames: Edit[] = [];
  for (const path of added) {
    const hash = mirror.hashOf(path);
    const from = lost.get(hash);
    // All empty files are alike.
    if (from === undefined || mirror.found.get(path)?.size === 0) continue;
    const [old, next] = [await laptop.read(from), await laptop.read(path, from)];
    if (!old.bytes || (old.obstacle ?? next.obstacle ?? next.bytes)) continue;
    lost.delete(hash);
    renames.push({ path, kind: 'renamed', from, hash, isConflict: false });
  }
  return renames;
}
