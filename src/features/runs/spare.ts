// Nothing keeps the user from editing the project's folder on the cluster while a job waits there.
// So each such job has a spare folder, with its code in archives, that it moves to if they have.
import { posix } from 'node:path';
import { eachInSlices } from '../../base/slices';
import { totalSize } from '../../base/units';
import type { Cluster } from '../../cluster/cluster';
import { forEffect, script, type RemoteCommand } from '../../remote/command';
import { toRecords } from '../../remote/rawText';
import type { Step } from '../../remote/sequence';
import { archiveOf } from '../../remote/transfer/archive';
import { plainId } from '../../slurm/clusterIds';
import type { Run } from '../jobs/records';
import type { Progress } from '../shared/dialogs';
import type { RunContext } from './context';
import type { Dependency } from './dependencies';
import { asList } from './fill';
import { isShared } from './largeFiles';
import { MAX_SCRIPT_BYTES } from './project/content';
import type { Mirror } from './project/mirror';
import { OURS, OWN_FOLDERS } from './project/paths';
import { checkRoomFor, type Questions } from './project/questions';
import { isBrief, SLOW_TIMEOUT_MS } from './project/remote';
import { contentOf, fileAt, type Item, type Items } from './project/version';
import type { ProjectFolder } from './projectFolder';
import spareScript from './spare.sh';
import { startFiles } from './startFiles';
import type { Written } from './writtenPaths';

/** Past this, a new base costs less than packing the same changes for each job. */
const MAX_CHANGES = { files: 500, bytes: 32 * 1024 * 1024 };

const MAX_RUNS = 500;

export interface SpareCode extends Progress {
  readonly version: string;
  readonly items: Items;
  /** From `readBase`. */
  readonly stored: string | undefined;
  readonly questions: Questions;
}

export interface SpareOrder {
  readonly folder: string;
  readonly spellings: readonly string[];
  /** The folders that the job works in, which must be no links. */
  readonly realFolders: readonly string[];
  readonly dependencies: readonly Dependency[];
  readonly isTaskByTask: boolean;
  readonly shared: readonly string[];
  /** Where its scripts write. It gets no link there. */
  readonly written: readonly Written[];
  /** Why the job would run other code in the spare folder. */
  readonly escape?: string;
}

/**
 * Call it before the project's folder is brought up to date, and what it returns afterwards. That
 * gives the steps that are still to be run, which are brief.
 */
export async function planSpare(
  { projects: { versions }, ownFolders }: Pick<RunContext, 'ownFolders' | 'projects'>,
  project: ProjectFolder,
  { version, items, stored, questions, signal }: SpareCode,
): Promise<(order: SpareOrder) => Promise<Step[]>> {
  const { cluster } = project.mirror;
  const checkedAt = await lastChangeIn(project.mirror);
  // Another laptop may have packed it.
  const before =
    stored === version ? items : stored && (await versions.load(stored).catch(() => undefined));
  const since = before ? await changesBetween(before, items) : undefined;
  const [base, changes] = since && isSmall(since) ? [stored, since] : [];
  const packed = [...(changes ?? items).values()].flatMap((item) =>
    item?.kind === 'file' && !isShared(item) ? item : [],
  );
  await checkRoomFor({ bytes: totalSize(packed), files: 1 }, project.path, questions);

  return async (order) => {
    const { folder, dependencies } = order;
    await ownFolders.add(cluster, { project: project.path, folder });
    const files = await startFiles(project, {
      ...order,
      // It gets all that is in the project's folder anyway.
      dependencies: dependencies.filter((one) => one.folder !== project.path),
    });
    files.set('checked', String(checkedAt));
    files.set('awaited-jobs', dependencies.map(({ jobId }) => `${plainId(jobId)}\n`).join(''));
    const { spans } = await project.activity.read();
    const runs = spans.map(
      ({ from, to, jobId }) => `${from / 1000} ${(to ?? 1e13) / 1000} ${jobId}\n`,
    );
    files.set('earlier-runs', runs.slice(-MAX_RUNS).join(''));
    if (order.escape) files.set('escape', order.escape);
    const written = order.written.map(({ path, isBuild }) => (isBuild ? `${path}/` : path));
    if (written[0]) files.set('written', asList(written));
    files.set('folders', asList(order.realFolders));
    files.set('changes.list', await listOf(changes ?? new Map(), items));
    if (!base) files.set('base.list', await listOf(items, items));
    const request = {
      ...script('spare', spareScript, [project.path, folder, base ?? version]),
      stdin: await archiveOf(
        Array.from(files, ([name, content]) => ({ name, content: Buffer.from(content) })),
      ),
      timeoutMs: SLOW_TIMEOUT_MS,
    };
    const failure = {
      summary: `Can't keep a copy of the job's code in ${posix.dirname(folder)}.`,
      nextStep: 'Check that you may write there, and that your quota has room.',
    };
    if (isBrief(packed)) return [forEffect(request, failure)];
    await cluster.run(forEffect(request, failure), signal);
    return [];
  };
}

export interface Move {
  readonly folder: string;
  readonly reason: string;
}

/** Where a job ran in the end and why, if it has moved to its spare folder. */
export async function findMove(cluster: Cluster, { spareFolder }: Run): Promise<Move | undefined> {
  if (spareFolder === undefined) return undefined;
  const reason = await cluster.run({
    ...script('moved', '[[ ! -e $1/inherited ]] || cat -- "$1/reason"', [
      posix.join(spareFolder, OURS),
    ]),
    parse: ({ stdout }) => stdout.toString().trim(),
  });
  return reason ? { folder: spareFolder, reason } : undefined;
}

/** The version that the project's folder has an archive of. */
export function readBase(projectFolder: string): RemoteCommand<string | undefined> {
  return {
    ...script('spare-base', 'ls -- "$1/.code-$UID"', [posix.join(projectFolder, OWN_FOLDERS)]),
    parse: ({ stdout }) => /^(\w+)\.list\n\1\.tar$/m.exec(stdout.toString())?.[1],
  };
}

/** In seconds by the file system's clock. A file that is older is one whose content we know. */
async function lastChangeIn({ found }: Mirror): Promise<number> {
  let last = 1;
  await eachInSlices(found.values(), ({ changeSeconds }) => {
    last = Math.max(last, changeSeconds);
  });
  return last - 1;
}

/** By path. What is gone has no item. */
type Changes = ReadonlyMap<string, Item | undefined>;

async function changesBetween(before: Items, after: Items): Promise<Changes> {
  const changes = new Map<string, Item | undefined>();
  if (before === after) return changes;
  const key = (item?: Item): string | undefined =>
    item && `${contentOf(item)} ${item.kind === 'link' ? '' : item.mode}`;
  await eachInSlices(before.keys(), (path) => {
    if (!after.has(path)) changes.set(path, undefined);
  });
  await eachInSlices(after, ([path, item]) => {
    // A link is listed with the hash of its file.
    if (item.kind === 'link' || key(item) !== key(before.get(path))) changes.set(path, item);
  });
  return changes;
}

function isSmall(changes: Changes): boolean {
  const files = [...changes.values()].filter((item) => item?.kind === 'file');
  return (
    files.length <= MAX_CHANGES.files &&
    totalSize(files.filter((file) => !isShared(file))) <= MAX_CHANGES.bytes
  );
}

/** As job/guard.sh reads it. The last slash keeps a name's own last space. */
async function listOf(changes: Changes, items: Items): Promise<Buffer> {
  const describe = (path: string, item: Item | undefined): string => {
    if (item?.kind === 'file') return `${isShared(item) ? 'F' : 'f'} ${item.size} ${item.hash}`;
    if (item?.kind !== 'link') return `${item ? 'd' : '-'} - -`;
    const { size = Infinity, hash } = fileAt(items, path) ?? {};
    return size <= MAX_SCRIPT_BYTES ? `l ${size} ${hash}` : 'l - -';
  };
  const lines: string[] = [];
  await eachInSlices(changes, ([path, item]) => {
    lines.push(`${describe(path, item)} ${path === '.' ? '' : './'}${path}/`);
  });
  return toRecords(lines);
}
