// What a user can do with the edits that were made on a cluster. None of this logs in or asks Slurm.
import * as fs from 'node:fs/promises';
import { posix } from 'node:path';
import { hasKind, HpcError, messageOf } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { hashOf } from '../runs/project/content';
import type { EditContext } from './context';
import { inFormOf } from './forms';
import { ignoredIn } from './ignored';
import { MAX_EDIT_BYTES, mayRunHere } from './kinds';
import { look, type Look, type LookOptions } from './look';
import { Pair, UNSAVED, type Edit, type Stored } from './pair';
import { folderAt } from './projectFolders';
import { workplaceAround } from './places';
import { readContent } from './remote';
import type { Copy } from './replaced';
import { isUnsaved } from './unsaved';
import type { Workplace } from './workplaces';

export { workplacesOf } from './places';

export interface Where {
  readonly cluster: Cluster;
  readonly place: Workplace;
}

export function pathsOf(edits: readonly Edit[]): string[] {
  return edits.flatMap(({ path, from }) => (from === undefined ? path : [path, from]));
}

export async function findEdits(
  context: EditContext,
  { cluster, place }: Where,
  options: LookOptions = {},
): Promise<Look> {
  async function find(pair: Pair): Promise<Look> {
    const found = await look(context, cluster, pair, options);
    if (!found.isPruned || found.edits[0] || options.only) return found;
    await context.workplaces.remove(place);
    await pair.ledger.save();
    await fs.rm(context.projects.ledgerFile(cluster, place.uri, place.folder), { force: true });
    return found;
  }
  return Pair.use(context, cluster, place, find, options.signal);
}

export interface Outcome {
  readonly brought: Edit[];
  /** Each is a conflict, or has an obstacle. */
  readonly left: Edit[];
}

const CHANGED_AGAIN = 'It has changed on the cluster again.';

/**
 * Makes these edits on the laptop, as the cluster has them by now. With `overwrites`, also those of
 * files that changed on both sides.
 */
export function bringHome(
  context: EditContext,
  { cluster, place }: Where,
  chosen: readonly Edit[],
  { overwrites = false, signal }: { overwrites?: boolean; signal?: AbortSignal } = {},
): Promise<Outcome> {
  const byPath = new Map(chosen.map((edit) => [edit.path, edit]));

  async function bring(pair: Pair, edit: Edit): Promise<Edit | undefined> {
    if (edit.obstacle !== undefined || (edit.isConflict && !overwrites)) return edit;
    const seen = byPath.get(edit.path);
    // The user's word holds for what they could see.
    const mustBeSeen = overwrites || mayRunHere(edit.path);
    if (seen?.kind !== edit.kind || (mustBeSeen && seen.hash !== edit.hash))
      return { ...edit, obstacle: CHANGED_AGAIN };
    const hasContent = edit.kind === 'new' || edit.kind === 'changed';
    const theirs = hasContent ? await fetchEdit({ cluster, place }, edit, signal) : undefined;
    return pair.take(edit, theirs, { overwrites });
  }

  async function bringAll(pair: Pair): Promise<Outcome> {
    const { edits } = await look(context, cluster, pair, { only: pathsOf(chosen), signal });
    const outcome: Outcome = { brought: [], left: [] };
    for (const edit of edits) {
      signal?.throwIfAborted();
      const left = await bring(pair, edit).catch((error: unknown): Edit => {
        if (!hasKind(error, 'local-file', 'file-changed', 'command-failed')) throw error;
        return { ...edit, obstacle: messageOf(error) };
      });
      if (left) outcome.left.push(left);
      else outcome.brought.push(edit);
    }
    return outcome;
  }
  return Pair.use(context, cluster, place, bringAll, signal);
}

/** The content that an edit was listed with. */
export async function fetchEdit(
  { cluster, place }: Where,
  { path, hash }: Edit,
  signal?: AbortSignal,
): Promise<Buffer> {
  const bytes = await cluster.run(readContent(place.folder, path), signal);
  if (bytes && hashOf(bytes) === hash) return bytes;
  throw new HpcError('file-changed', `${path} has just changed on the cluster.`, {
    nextStep: 'Try again.',
  });
}

/** Keeps the cluster's file for a diff, in the form that it would have on the laptop. */
export function storeForDiff(
  context: EditContext,
  { cluster, place }: Where,
  { path, from = path }: Edit,
  theirs: Buffer,
): Promise<Stored> {
  return Pair.use(context, cluster, place, async (pair) =>
    pair.store(inFormOf((await pair.laptop.read(from)).bytes, theirs)),
  );
}

/** Takes edits off the list, until their files change again. */
export function leaveThere(
  context: EditContext,
  { cluster, place }: Where,
  edits: readonly Edit[],
): Promise<void> {
  return Pair.use(context, cluster, place, ({ ledger }) => {
    for (const { path, hash = 'deleted' } of edits) ledger.note(path, { left: hash });
    return Promise.resolve();
  });
}

export interface Saved extends Where {
  readonly edit: Edit;
  readonly bytes: Buffer;
  readonly isHome: boolean;
}

/**
 * Brings home a file that a window on the cluster has just saved, if that loses and starts nothing.
 * Undefined if it is no edit of a project. `read` goes through that window, which needs no login of
 * ours and has what the login node may not see yet.
 */
export async function bringSaved(
  context: EditContext,
  cluster: Cluster,
  file: string,
  read: () => Promise<Buffer>,
): Promise<Saved | undefined> {
  const place = await workplaceAround(context, cluster, posix.normalize(file));
  if (!place) return undefined;
  const path = posix.relative(place.folder, file);
  return Pair.use(context, cluster, place, async (pair) => {
    const isNew = pair.ledger.get(path).base === undefined;
    if (isNew && (await ignoredIn(pair)(path))) return undefined;
    // Within the turn, so that an older save can't overtake a newer one.
    const bytes = await read();
    const found = bytes.length <= MAX_EDIT_BYTES && (await pair.judge(path, hashOf(bytes)));
    if (!found) return undefined;
    // A job's start adapts the files that name the project's folder, and that must not come home.
    const isAdapted = place.version !== undefined && !found.obstacle && mayBeAdapted(place, bytes);
    const edit = { ...found, isConflict: found.isConflict || isAdapted };
    const left = edit.isConflict || mayRunHere(path) ? edit : await pair.take(edit, bytes);
    return { cluster, place, edit: left ?? edit, bytes, isHome: !left };
  });
}

/** By what job/point.sh puts in. */
function mayBeAdapted({ folder }: Workplace, bytes: Buffer): boolean {
  const marks = [posix.basename(folder), 'HPC_OWN_FOLDER', 'hpc-runtime', '--no-install-project'];
  return marks.some((mark) => bytes.includes(mark));
}

/** Puts a copy back. What that replaces is kept in turn. */
export async function restoreCopy(
  { replaced, storageFolder }: EditContext,
  copy: Copy,
): Promise<void> {
  const { uri, path, mode } = copy;
  const laptop = folderAt(uri);
  const [bytes, here] = await Promise.all([replaced.read(copy), laptop.read(path)]);
  const obstacle = (await isUnsaved(storageFolder, laptop.fileAt(path))) ? UNSAVED : here.obstacle;
  if (obstacle !== undefined) {
    throw new HpcError('local-file', `Can't restore ${path}. ${obstacle}`, {
      nextStep: 'Correct that, then try again.',
    });
  }
  if (here.bytes) await replaced.keep({ uri, path, mode: here.mode, wasSent: false }, here.bytes);
  await laptop.write(path, bytes, here, mode);
}
