import { sum, totalSize } from '../../base/units';
import type { Cluster } from '../../cluster/cluster';
import type { Need } from '../../storage/room';
import { inMemory } from '../../transfer/items';
import type { Progress } from '../progress';
import type { Workbench } from '../workbench';
import { planFrozenCopy, type FrozenCopy } from './frozenCopy';
import { Ledger } from './ledger';
import { listFiles, NO_FILES, type Listing } from './listing';
import { findStakes } from './liveJobs';
import { Mirror } from './mirror';
import { findUnlisted } from './named';
import { makePlan, note, pathsOf, type Plan, type Script } from './plan';
import type { LocalFolder } from './projects';
import type { Questions } from './questions';
import type { FolderReader, LocalFile } from './reader';

/** Asking a site about its quotas can take seconds, which a few edited files are not worth. */
const CHECKED_FOR_ROOM = { bytes: 10 * 1024 * 1024, files: 100 };

export interface Project extends LocalFolder {
  /** With none, there is only the script. */
  readonly reader?: FolderReader;
  /** Absent for a folder that is no project, from which only what the script names is sent. */
  readonly exclude?: readonly string[];
}

export interface SendOptions extends Progress {
  readonly questions: Questions;
  /** The file that is being submitted, which goes even if it is ignored. */
  readonly script?: Script;
  readonly isFrozen?: boolean;
  /** Whether to ask about files that changed on the cluster alone, which are otherwise left. */
  readonly isThorough?: boolean;
}

export interface Sent {
  /** The project's folder on the cluster, or the frozen copy. */
  readonly folder: string;
  readonly projectFolder: string;
  readonly isFrozen: boolean;
  /** Whether that folder has the local version of the script. */
  readonly hasScript: boolean;
  readonly sentCount: number;
  /** The project's files that the script names. */
  readonly namedFiles: readonly string[];
  readonly notes: readonly string[];
}

export async function listProject(project: Project, signal?: AbortSignal): Promise<Listing> {
  const { reader, uri, exclude } = project;
  return reader && exclude ? listFiles(reader, uri, exclude, signal) : NO_FILES;
}

/** Brings a project's folder on the cluster up to date. Call it within `projects.inTurn`. */
export async function sendChanges(
  workbench: Workbench,
  cluster: Cluster,
  project: Project,
  options: SendOptions,
): Promise<Sent> {
  const { questions, script, signal } = options;
  const { projects } = workbench;
  const folder = await projects.folderOf(cluster, await cluster.connect(signal), project);
  const [ledger, listing] = await Promise.all([
    Ledger.open(projects.ledgerFile(cluster, project, folder)),
    listProject(project, signal),
  ]);
  const mirror = new Mirror(cluster, folder, ledger, options);

  const own = script ? [{ ...inMemory(script.content), path: script.path }] : [];
  const listed = listing.files.filter(({ path }) => path !== script?.path);
  const names = new Set(script?.names);
  const [ignored, gone] = await Promise.all([
    findIgnored(project, [...names], { ...listing, files: [...own, ...listed] }),
    findDeleted(project, ledger, listing),
  ]);
  await mirror.look([...pathsOf([...own, ...listed, ...ignored]), ...gone]);

  try {
    const requested = [...own, ...(await chooseIgnored(ignored, mirror, ledger, questions))];
    const files = [...requested, ...listed];
    ledger.forget(gone.filter((path) => !mirror.has(path)));
    const plan = await makePlan({
      mirror,
      ledger,
      questions,
      script,
      files,
      requested,
      deleted: await mirror.untouched(gone),
      mustMatch: (path) => options.isThorough ?? (path === script?.path && !script.isBatchScript),
      findStakes: (changes) => findStakes(workbench, cluster, folder, changes),
    });
    const isFrozen = plan.needsFrozenCopy || options.isFrozen === true;
    const order = { mirror, plan, files, leftOut: gone, isShared: !options.isFrozen, signal };
    const copy = isFrozen ? await planFrozenCopy(cluster, order) : undefined;
    await carryOut(plan, mirror, questions, copy);

    const differing = [...plan.theirs, ...(isFrozen ? [] : pathsOf(plan.heldBack))];
    return {
      folder: copy?.folder ?? folder,
      projectFolder: folder,
      isFrozen,
      hasScript: script !== undefined && !differing.includes(script.path),
      sentCount: plan.toSend.length,
      namedFiles: pathsOf(files).filter((path) => names.has(path)),
      notes: [...plan.notes, ...note("Folders that can't be read", listing.unreadable)],
    };
  } finally {
    await workbench.quietly(ledger.save());
  }
}

async function findIgnored(
  { reader, exclude }: Project,
  names: readonly string[],
  listing: Listing,
): Promise<LocalFile[]> {
  if (!reader) return [];
  const unlisted = await findUnlisted(reader, names, listing, exclude);
  const files = await Promise.all(unlisted.map(({ path }) => reader.find(path)));
  return files.filter((file) => file !== undefined);
}

/** What we once sent and is no more. A file that is only ignored now, or out of sight, still is. */
async function findDeleted(
  { reader, exclude }: Project,
  ledger: Ledger,
  { files, unreadable }: Listing,
): Promise<string[]> {
  if (!reader || !exclude || unreadable.includes('.')) return [];
  const listed = new Set(files.map(({ path }) => path));
  const unlisted = ledger.sentPaths.filter(
    (path) => !listed.has(path) && !unreadable.some((folder) => path.startsWith(folder)),
  );
  const found = await Promise.all(unlisted.map((path) => reader.find(path)));
  return unlisted.filter((_, index) => !found[index]);
}

/** An ignored file that was sent once is kept up to date. One that got there otherwise is not ours. */
async function chooseIgnored(
  named: readonly LocalFile[],
  mirror: Mirror,
  ledger: Ledger,
  questions: Questions,
): Promise<LocalFile[]> {
  const accepted = named.filter(({ path }) => ledger.get(path).base !== undefined);
  const offered = named.filter(
    (file) =>
      !accepted.includes(file) && !mirror.has(file.path) && !ledger.get(file.path).isDeclined,
  );
  const answer = offered[0] && (await questions.ignoredButNamed(offered));
  if (answer === 'decline') for (const { path } of offered) ledger.note(path, { isDeclined: true });
  return answer === 'send' ? [...accepted, ...offered] : accepted;
}

async function carryOut(
  plan: Plan,
  mirror: Mirror,
  questions: Questions,
  copy?: FrozenCopy,
): Promise<void> {
  const { toSend, toDelete } = plan;
  const need = {
    bytes: totalSize(toSend),
    files: toSend.filter(({ path }) => !mirror.has(path)).length,
  };
  await checkRoomFor([need, ...(copy?.needs ?? [])], mirror.folder, questions);
  await mirror.checkStillAsSeen([...pathsOf(toSend), ...toDelete]);
  await mirror.send(toSend);
  await mirror.remove(toDelete);
  await copy?.make();
}

export async function checkRoomFor(
  needs: readonly Need[],
  folder: string,
  questions: Questions,
): Promise<void> {
  const bytes = sum(needs.map((need) => need.bytes));
  const files = sum(needs.map((need) => need.files));
  if (bytes >= CHECKED_FOR_ROOM.bytes || files >= CHECKED_FOR_ROOM.files) {
    await questions.checkRoom(folder, { bytes, files });
  }
}
