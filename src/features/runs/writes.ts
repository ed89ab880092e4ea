// The names that jobs have written in a project's folder, and when. Unlike a file's own times,
// these outlast a touch and a later job.
import { promisify } from 'node:util';
import * as zlib from 'node:zlib';
import { addToGroup } from '../../base/lists';
import { eachInSlices } from '../../base/slices';
import { during, lastUpTo, type Span } from './activity';
import { parentsOf } from './project/version';
import type { Entry, Survey } from './survey';

/** By path. Each time is the last start or end of a job before the write, so that paths share lists. */
export type Writes = Map<string, readonly number[]>;

/** One string, since the editor would stall on 100,000. UTF-16 keeps any name whole. */
export async function packWrites(writes: Writes): Promise<string> {
  const groups = new Map<readonly number[], [string, ...string[]]>();
  await eachInSlices(writes, ([path, times]) => addToGroup(groups, times, path));
  const parts: Buffer[] = [];
  await eachInSlices(groups, ([times, paths]) => {
    parts.push(Buffer.from(`/${times.join()}\0`, 'utf16le'));
    for (let at = 0; at < paths.length; at += 1000)
      parts.push(Buffer.from(`${paths.slice(at, at + 1000).join('\0')}\0`, 'utf16le'));
  });
  return (await promisify(zlib.deflate)(Buffer.concat(parts))).toString('base64');
}

export async function unpackWrites(packed: string | undefined): Promise<Writes> {
  const writes: Writes = new Map();
  if (packed === undefined) return writes;
  const text = (await promisify(zlib.inflate)(Buffer.from(packed, 'base64'))).toString('utf16le');
  let times: number[] = [];
  await eachInSlices(text.matchAll(/[^\0]+/g), ([record]) => {
    if (record.startsWith('/')) times = record.slice(1).split(',').map(Number);
    else writes.set(record, times);
  });
  return writes;
}

/** Adds the entries that were written during these spans. */
export async function noteWrites(
  writes: Writes,
  spans: readonly Span[],
  { entries, code }: Survey,
): Promise<void> {
  const isInside = during(spans);
  const edges = spans.flatMap(({ from, to = from }) => [from, to]).sort((a, b) => a - b);
  const longer = new Map<readonly number[] | undefined, Map<number, readonly number[]>>();
  function note(path: string, time: number): void {
    const [old, edge = time] = [writes.get(path), edges[lastUpTo(edges, time)]];
    const lists = longer.get(old) ?? new Map<number, readonly number[]>();
    const list = lists.get(edge) ?? (old?.includes(edge) ? old : [...(old ?? []), edge]);
    longer.set(old, lists.set(edge, list));
    writes.set(path, list);
  }
  await eachInSlices(entries.values(), ({ path, isFolder, isLink, isCut, born, times }) => {
    // What is in a folder speaks for it, if all of that was seen.
    if (isFolder && !isLink && !isCut) return;
    if (!isFolder && isInside(born)) note(path, born);
    const time = times.find(isInside);
    if (time !== undefined) note(path, time);
  });
  // A committed table that a job rewrote. What we send keeps an older time of its own.
  await eachInSlices(code, ([path, [modified, changed]]) => {
    if (modified === changed && isInside(modified)) note(path, modified);
  });
}

/** Forgets the names that are gone. Unless it `isThorough`, a survey lacks old files beside the code. */
export function forgetGone(
  writes: Writes,
  { entries, code, listed }: Survey,
  isThorough: boolean,
): Promise<void> {
  return eachInSlices(writes.keys(), (path) => {
    if (entries.has(path) || code.has(path)) return;
    const parents = [...parentsOf(path)];
    const nearest = parents.find((parent) => entries.has(parent)) ?? '.';
    const isPassed = !isThorough && nearest === parents[0] && listed.has(nearest);
    if (!isPassed && !entries.get(nearest)?.isCut) writes.delete(path);
  });
}

/** The times at which what has this name now may have been written. */
export function timesOf({ path, born, times, children }: Entry, writes: Writes): number[] {
  const noted = writes.get(path) ?? [];
  // A job may make the folder that the user then fills.
  const birth = noted.length > 0 || children.length === 0 ? [born] : [];
  return [...times, ...birth, ...noted.filter((time) => born <= time)];
}
