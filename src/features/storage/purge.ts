import { script, type RemoteCommand } from '../../remote/command';
import { LONG_CHANGE_TIMEOUT_MS } from '../../remote/files/change';
import { fileOutput } from '../../remote/files/faults';
import { records, toRecords } from '../../remote/rawText';
import purgeScript from './purge.sh';
import type { Bounds } from './scan';

const DAY_S = 86_400;
const LIST_BOUNDS: Bounds = { seconds: 120, files: 100_000 };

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

/** Copies and verifies. A different file of the same name is kept as NAME.~1~. Gives what failed. */
export function copyDue(
  area: string,
  files: readonly DueFile[],
  folder: string,
): RemoteCommand<{ path: string; reason: string }[]> {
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
