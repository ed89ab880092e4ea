import { HpcError } from '../../base/errors';
import { totalSize } from '../../base/units';
import type { Cluster } from '../../cluster/cluster';
import { areaHolding, type Area } from '../../cluster/storage/areas';
import { script, type RemoteCommand } from '../../remote/command';
import { LONG_CHANGE_TIMEOUT_MS } from '../../remote/files/change';
import { fileOutput } from '../../remote/files/faults';
import { realPaths } from '../../remote/files/look';
import { records, toRecords } from '../../remote/rawText';
import type { Skipped, TransferOptions } from '../../remote/transfer/items';
import purgeScript from './purge.sh';
import type { Bounds } from './scan';

const DAY_S = 86_400;
const LIST_BOUNDS: Bounds = { seconds: 120, files: 100_000 };
/** Small enough for progress to move. */
const COPY_STEP = { files: 100, bytes: 1024 ** 3 };

export type PurgedArea = Area & { readonly purgeDays: number };

export interface DueFile {
  /** From the top of its area. */
  readonly path: string;
  readonly size: number;
  /** Zero if it may go at any time. */
  readonly daysLeft: number;
}

export interface DueFiles {
  /** The most urgent first. */
  readonly files: readonly DueFile[];
  readonly withinDays: number;
  /** If not, the search reached a bound, or a folder that it couldn't read. */
  readonly isWhole: boolean;
}

/** A quarter of the period or a week, whichever is more, but no more than half of it. */
export function warningDays(purgeDays: number): number {
  return Math.ceil(Math.min(purgeDays / 2, Math.max(7, purgeDays / 4)));
}

/**
 * Goes by when a file was last read. Some sites also spare a file that has changed since, so this
 * may name a file too many, and never one too few.
 */
export function listDue(
  area: string,
  purgeDays: number,
  bounds = LIST_BOUNDS,
): RemoteCommand<DueFiles> {
  const withinDays = warningDays(purgeDays);
  const args = [purgeDays - withinDays, bounds.seconds, bounds.files].map(String);
  return {
    ...script('purge', purgeScript, ['list', area, ...args]),
    timeoutMs: (bounds.seconds + 30) * 1000,
    parse(output) {
      const [now, ...rest] = records(fileOutput(output, `search ${area}`));
      const isWhole = rest.at(-1) === 'end';
      // Otherwise the last record may have been cut short.
      const files = rest.slice(0, -1).map((record) => {
        const [readAt, size, ...path] = record.split(' ');
        const daysLeft = Math.floor(purgeDays - (Number(now) - Number(readAt)) / DAY_S);
        return { path: path.join(' '), size: Number(size), daysLeft: Math.max(0, daysLeft) };
      });
      return { files: files.sort((a, b) => a.daysLeft - b.daysLeft), withinDays, isWhole };
    },
  };
}

export function findDueFiles(
  cluster: Cluster,
  { path, purgeDays }: PurgedArea,
  signal?: AbortSignal,
): Promise<DueFiles> {
  return cluster.run(listDue(path, purgeDays), signal);
}

/** A folder in the home folder may well be a link to scratch. */
export async function checkNotPurged(
  cluster: Cluster,
  areas: readonly Area[],
  folder: string,
): Promise<void> {
  const [real = folder, ...paths] = await cluster.run(
    realPaths([folder, ...areas.map(({ path }) => path)]),
  );
  const realAreas = areas.map((area, index) => ({ ...area, path: paths[index] ?? area.path }));
  const area = areaHolding(realAreas, real);
  if (area?.purgeDays === undefined) return;
  throw new HpcError('bad-input', `${folder} is in ${area.name}, which is purged.`, {
    nextStep: 'Choose a folder in your home or project space.',
  });
}

/** Copies files of an area to the same paths under a folder. Returns those that it had to leave. */
export async function copyDueFiles(
  cluster: Cluster,
  area: string,
  files: readonly DueFile[],
  folder: string,
  { signal, onProgress }: TransferOptions = {},
): Promise<Skipped[]> {
  const totals = { totalFiles: files.length, totalBytes: totalSize(files) };
  const skipped: Skipped[] = [];
  let [bytes, start, stepBytes] = [0, 0, 0];
  for (const [index, { size }] of files.entries()) {
    const end = index + 1;
    stepBytes += size;
    if (end < files.length && end - start < COPY_STEP.files && stepBytes < COPY_STEP.bytes)
      continue;
    skipped.push(...(await cluster.run(copyDue(area, files.slice(start, end), folder), signal)));
    [bytes, start, stepBytes] = [bytes + stepBytes, end, 0];
    onProgress?.({ ...totals, bytes, files: end });
  }
  return skipped;
}

/** Copies and verifies. A different file of the same name is kept as NAME.~1~. Gives what failed. */
function copyDue(
  area: string,
  files: readonly DueFile[],
  folder: string,
): RemoteCommand<Skipped[]> {
  return {
    ...script('purge', purgeScript, ['copy', area, folder]),
    stdin: toRecords(files.map(({ path }) => path)),
    timeoutMs: LONG_CHANGE_TIMEOUT_MS,
    parse: (output) =>
      records(fileOutput(output, `copy to ${folder}`)).flatMap((path, index, all) =>
        index % 2 ? [] : { path, reason: all[index + 1] ?? '' },
      ),
  };
}
