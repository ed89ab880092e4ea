// Bringing a project's folder up to a snapshot, as far as its jobs and the user allow.
import { totalSize } from '../../base/units';
import type { Job } from '../../slurm/job';
import type { Progress } from '../shared/dialogs';
import { checkOut, type Changes, type Code } from './project/checkout';
import { note } from './project/choose';
import { isProgram } from './project/content';
import { takeFromCluster } from './project/fromCluster';
import type { Comparison, Mirror } from './project/mirror';
import { checkRoomFor, type Questions } from './project/questions';
import type { Snapshot } from './project/snapshot';
import { contentOf, parentsOf, type Items } from './project/version';
import type { VersionStore } from './project/versionStore';
import type { ProjectFolder } from './projectFolder';

export interface UpdateOptions extends Progress {
  readonly questions: Questions;
  /** Whether a file that changed on the cluster alone is left with no question. */
  readonly leavesTheirs?: boolean;
}

/** Nothing on the cluster has changed yet. */
export interface Update {
  readonly changes: Changes;
  /** Where the folder will still differ from the snapshot afterwards. */
  readonly differing: readonly string[];
  /** Set if that is because jobs need it. */
  readonly users?: readonly Job[];
  /** The modes that are not among `changes`. */
  readonly modes: ReadonlyMap<string, number>;
  readonly notes: readonly string[];
}

const NO_MODES: ReadonlyMap<string, number> = new Map();

export const NO_UPDATE: Update = {
  changes: { send: [], remove: [], modes: NO_MODES },
  differing: [],
  modes: NO_MODES,
  notes: [],
};

export async function planUpdate(
  versions: VersionStore,
  project: ProjectFolder,
  snapshot: Snapshot,
  { questions, leavesTheirs, ...progress }: UpdateOptions,
): Promise<Update> {
  const { mirror } = project;
  const { ledger } = mirror;
  const found = await mirror.compare(snapshot.items, snapshot.stale);
  const isSettled = (path: string): boolean => ledger.get(path).isTheirs === true;
  await adopt(versions, mirror, snapshot, found.theirs.filter(isSettled), progress);
  const theirs = found.theirs.filter((path) => !isSettled(path));
  const disputed = [...found.conflict, ...(leavesTheirs ? [] : theirs)];
  const harmless = harmlessAmong(found, mirror, snapshot.items);

  async function ifBusy(): Promise<Update | undefined> {
    const isWanted = (path: string): boolean => snapshot.items.has(path) && !harmless.has(path);
    const changed = [...found.missing, ...found.edited, ...found.modes.keys()].filter(isWanted);
    const differing = [...changed, ...disputed, ...found.deleted];
    const users = differing.length > 0 ? await project.users() : undefined;
    const send = [...harmless].filter((path) => snapshot.items.has(path));
    const changes = { send, remove: [], modes: NO_MODES };
    return users && { changes, differing, users, modes: found.modes, notes: [] };
  }
  const busy = await ifBusy();
  if (busy) return busy;

  const conflicts = disputed.map((path) => ({
    path,
    wasSent: ledger.get(path).base !== undefined,
  }));
  const verdict = disputed[0] && (await questions.changedOnCluster(conflicts, mirror.folder));
  if (verdict === 'keep') await adopt(versions, mirror, snapshot, disputed, progress);
  const unsettled = verdict === 'leave' ? disputed : [];
  const isBelow = (paths: readonly string[]) => (path: string) =>
    paths.some((folder) => path.startsWith(`${folder}/`));
  const send = [
    ...found.missing,
    ...found.edited,
    ...(verdict === 'overwrite' ? disputed : []),
  ].filter((path) => snapshot.items.has(path) && !isBelow(unsettled)(path));

  // What only a rerun brought back, or what stands in the way, is nothing that the user would keep.
  const replaced = send.filter((path) => mirror.found.get(path)?.type === 'folder');
  const goes = (path: string): boolean => ledger.get(path).isRestored ?? isBelow(replaced)(path);
  const deleted = found.deleted.filter((path) => !goes(path));
  const fate = deleted[0] && (await questions.deletedHere(deleted));
  const isDoomed = (path: string): boolean =>
    fate === 'delete' || (fate === 'delete-code' && isProgram(path));
  if (fate !== 'leave') ledger.forget(deleted.filter((path) => !isDoomed(path)));
  const remove = found.deleted.filter((path) => goes(path) || isDoomed(path));

  return (
    (await ifBusy()) ?? {
      changes: { send, remove, modes: found.modes },
      differing: [...unsettled, ...(fate === 'leave' ? deleted : [])],
      modes: NO_MODES,
      notes: [
        ...note('Changed on the cluster, and left so', [
          ...(leavesTheirs ? theirs : []),
          ...unsettled,
        ]),
        ...note('Deleted here, and left on the cluster', fate === 'leave' ? deleted : []),
      ],
    }
  );
}

/** A new folder changes no job's code, and neither does a file that a purge took and that comes back. */
export function harmlessAmong({ missing }: Comparison, mirror: Mirror, items: Items): Set<string> {
  const isBlocked = (path: string): boolean =>
    [...parentsOf(path)].some(
      (parent) => mirror.found.has(parent) && mirror.contentAt(parent) !== 'folder',
    );
  return new Set(
    missing.filter((path) => {
      const item = items.get(path);
      const isSame =
        item?.kind === 'folder' || (item && mirror.ledger.get(path).base === contentOf(item));
      return isSame && !isBlocked(path);
    }),
  );
}

export async function carryOut(
  mirror: Mirror,
  code: Code,
  { changes }: Update,
  options: UpdateOptions,
): Promise<void> {
  const files = changes.send.flatMap((path) => {
    const item = code.items.get(path);
    return item?.kind === 'file' ? item : [];
  });
  const added = changes.send.filter((path) => !mirror.found.has(path));
  await checkRoomFor(
    { bytes: totalSize(files), files: added.length },
    mirror.folder,
    options.questions,
  );
  await checkOut(mirror, code, changes, options);
}

/** Makes what the cluster has at these paths count, so that the version says what a job will see. */
async function adopt(
  versions: VersionStore,
  mirror: Mirror,
  { items }: Snapshot,
  paths: readonly string[],
  progress: Progress,
): Promise<void> {
  const files = paths.filter((path) => items.get(path)?.kind === 'file');
  const theirs = await takeFromCluster(versions, mirror, files, progress);
  for (const path of paths) {
    const [ours, file] = [items.get(path), theirs.get(path)];
    if (!ours) continue;
    if (!mirror.ledger.get(path).isTheirs || mirror.ledger.get(path).base !== contentOf(ours))
      mirror.ledger.note(path, { base: contentOf(ours), isTheirs: true });
    items.delete(path);
    if (file) items.set(path, file);
    if (ours.kind !== 'folder') continue;
    for (const below of items.keys()) if (below.startsWith(`${path}/`)) items.delete(below);
  }
}
