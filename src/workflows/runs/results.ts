// What a job wrote: the files that appeared or changed in its folder while it ran.
import { posix } from 'node:path';
import { hasKind } from '../../base/errors';
import { eachInSlices } from '../../base/slices';
import type { Cluster } from '../../cluster/cluster';
import { submittedId, type Job } from '../../slurm/job';
import { script, type RemoteCommand } from '../../ssh/command';
import { records } from '../../ssh/rawText';
import { fileOutput } from '../../storage/files/faults';
import { entriesAt, realPaths, type Entry } from '../../storage/files/look';
import type { Origin } from '../jobs/records';
import { Ledger } from '../project/ledger';
import { ownFolderAround, pathWithin } from '../project/paths';
import { readHashes, SLOW_TIMEOUT_MS } from '../project/remote';
import { contentOf, type Item } from '../project/version';
import type { Workbench } from '../workbench';
import { ActivityStore, isDuring, isNamedAfter } from './activity';
import { ownScript } from './ownScript';
import resultsScript from './results.sh';
import { findSpans, type Spans } from './spans';

export interface Result extends Entry {
  /** From the job's folder. */
  readonly name: string;
  /** Whether it is one of the project's own files, which the job changed. */
  readonly isCode: boolean;
}

export interface Results {
  readonly folder: string;
  readonly files: readonly Result[];
  /** What it wrote, and has been written again since, by that job if it is known. */
  readonly overwritten: readonly { readonly name: string; readonly jobId?: string }[];
  /** The jobs that wrote in the same folder at the same time, and later. */
  readonly concurrent: readonly string[];
  readonly later: readonly string[];
  readonly unreadable: readonly string[];
}

interface Changed extends Entry {
  readonly name: string;
  readonly changedMs: number;
}

interface Listed {
  /** In an own folder: when its job had been given all that it starts with. */
  readonly startedAt?: number;
  readonly files: readonly Changed[];
  readonly unreadable: readonly string[];
}

const NOTHING: Listed = { files: [], unreadable: [] };

/** Those of a rerun include what the runs before it left. An array's are those of all its tasks. */
export async function findResults(
  workbench: Workbench,
  cluster: Cluster,
  job: Pick<Job, 'id' | 'workDir'>,
  origin: Origin | undefined,
  signal?: AbortSignal,
): Promise<Results> {
  const { home } = await cluster.connect(signal);
  const run = origin?.run;
  const given = origin?.folder ?? job.workDir;
  const [workDir = '', real = ''] = await cluster.run(realPaths([job.workDir, given]), signal);
  const folder = pathWithin(real, workDir) === undefined ? job.workDir : given;
  const project = run?.projectFolder ?? ownFolderAround(folder)?.project ?? folder;
  const activity = await new ActivityStore(workbench.storageFolder, cluster, project).read();
  const ids = [...(run?.repeats ?? []), submittedId(job.id)];
  const spellings = [folder, folder === given ? real : workDir];
  const spans = await findSpans(workbench, cluster, { ids, spellings, noted: activity.spans });

  const since = Math.min(...spans.ours.map(({ from }) => from));
  const isOwn = run !== undefined && folder === given && folder !== run.projectFolder;
  const list = async (root: string | undefined, isCommon: boolean): Promise<Listed> => {
    if (root === undefined || since === Infinity) return NOTHING;
    const listed = await cluster
      .run(listChanged(root, since, isCommon), signal)
      .catch((error: unknown) => {
        // An own folder with no results in it goes when it is pruned.
        if (isCommon || !hasKind(error, 'file-missing')) throw error;
        return NOTHING;
      });
    // The hidden files of a home folder are those of the user's other programs.
    const files = listed.files.filter(({ name }) => root !== home || !name.startsWith('.'));
    return { ...listed, files };
  };
  const ownFolder = isOwn ? folder : run?.spareFolder;
  const [common, own, copies, items] = await Promise.all([
    list(isOwn ? undefined : folder, true),
    list(ownFolder, false),
    ownFolder === undefined ? undefined : cluster.run(unchangedCopies(ownFolder), signal),
    run ? workbench.projects.versions.load(run.version) : new Map<string, Item>(),
  ]);

  const { written, overwritten } = await sortOut(common, spans);
  // What is there before it starts is a copy, but for its log and an earlier run's results.
  const { startedAt = run?.placedAt ?? 0 } = own;
  await eachInSlices(isOwn || own.startedAt !== undefined ? own.files : [], (file) => {
    const { name, changedMs, modifiedMs } = file;
    const isCopy = Math.floor(changedMs) !== modifiedMs;
    const isSeed = changedMs <= (run?.placedAt ?? 0) && run?.repeats !== undefined;
    if (!copies?.has(name) && (changedMs > startedAt || !isCopy || isSeed)) written.set(name, file);
  });
  const ledger = new Ledger(
    workbench.projects.ledgerFile(cluster, origin?.folderUri ?? '', project),
  );
  await ledger.load();
  const sentHashes = (name: string): string[] => {
    const item = items.get(name);
    return [item && contentOf(item), isOwn ? undefined : ledger.get(name).base].flatMap(
      (one) => one ?? [],
    );
  };
  return {
    folder,
    files: await asResults(cluster, [...written.values()], sentHashes, signal),
    overwritten,
    concurrent: spans.concurrent.map(({ jobId }) => jobId),
    later: spans.later.map(({ jobId }) => jobId),
    unreadable: [...common.unreadable, ...own.unreadable],
  };
}

/** In a folder where others write too, only a file's times tell whose it is. */
async function sortOut(
  { files }: Listed,
  { ours, concurrent, others }: Spans,
): Promise<{ written: Map<string, Changed>; overwritten: Results['overwritten'] }> {
  const noted = new Set(ours.flatMap(({ wrote = [] }) => wrote));
  const isOurs = (time: number): boolean => ours.some((span) => isDuring(span, time));
  const isOthers = (name: string): boolean =>
    !ours.some(({ jobId }) => isNamedAfter(jobId, name)) &&
    concurrent.some(({ jobId }) => isLogOf(jobId, name));
  const written = new Map<string, Changed>();
  const overwritten: { name: string; jobId?: string }[] = [];
  await eachInSlices(files, (file) => {
    const { name, modifiedMs, changedMs } = file;
    if (isOurs(modifiedMs) || isOurs(changedMs)) {
      if (!isOthers(name)) written.set(name, file);
    } else if (noted.has(name)) {
      const by = others.findLast((span) => isDuring(span, changedMs));
      // A file that came with an old time of its own, and has since had its mode changed, is as it was.
      if (by ?? ours.some(({ from }) => from < modifiedMs))
        overwritten.push({ name, jobId: by?.jobId });
      else written.set(name, file);
    }
  });
  return { written, overwritten };
}

/** A short id may be any number in a name, so it counts only in a log's. */
function isLogOf(jobId: string, name: string): boolean {
  return isNamedAfter(jobId, name) && (jobId.length > 4 || /\.(out|err|log)$/.test(name));
}

/** Code that is as we sent it is no result, whatever its times say. */
async function asResults(
  cluster: Cluster,
  files: readonly Changed[],
  sentHashes: (name: string) => readonly string[],
  signal?: AbortSignal,
): Promise<Result[]> {
  const code = files.filter(({ name }) => sentHashes(name).length > 0).map(({ path }) => path);
  const links = files.filter(({ isLink }) => isLink).map(({ path }) => path);
  const [hashes, targets] = await Promise.all([
    code[0] ? cluster.run(readHashes('/', code), signal) : undefined,
    links[0] ? cluster.run(entriesAt(links), signal) : undefined,
  ]);
  return files.flatMap((file) => {
    const sent = sentHashes(file.name);
    const isAsSent = (one: string): boolean =>
      one === hashes?.get(file.path) || (file.isLink && one.startsWith('link:'));
    return sent.some(isAsSent)
      ? []
      : { ...file, ...targets?.get(file.path), isCode: sent.length > 0 };
  });
}

function unchangedCopies(folder: string): RemoteCommand<Set<string>> {
  return {
    ...script('own', ownScript, ['copies', folder]),
    parse: ({ stdout }) => new Set(records(stdout).map((path) => path.slice('./'.length))),
  };
}

function listChanged(
  folder: string,
  since: number,
  followsLinks: boolean,
): RemoteCommand<Promise<Listed>> {
  const args = [folder, String(Math.floor(since / 1000) - 1), followsLinks ? 'yes' : ''];
  return {
    ...script('results', resultsScript, args),
    timeoutMs: SLOW_TIMEOUT_MS,
    encoding: 'zip',
    async parse(output) {
      const [started, ...lines] = records(fileOutput(output, `list ${folder}`));
      const listed = { files: [] as Changed[], unreadable: [] as string[] };
      await eachInSlices(lines, (line) => {
        const [, type, size, modified, changed, mode = '', name = ''] =
          /^(\S) (\d+) (\S+) (\S+) (\d+) \.\/(.+)/s.exec(line) ?? [];
        if (type === '!') return void listed.unreadable.push(name);
        listed.files.push({
          name,
          path: posix.join(folder, name),
          type: 'file',
          isLink: type === 'l',
          isClosed: false,
          size: Number(size),
          mode: parseInt(mode, 8),
          modifiedMs: Math.floor(1000 * Number(modified)),
          changedMs: 1000 * Number(changed),
        });
      });
      return { ...listed, startedAt: started ? 1000 * Number(started) : undefined };
    },
  };
}
