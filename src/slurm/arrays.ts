// An id such as `12_[4-9:2,15%3]` stands for many tasks, which are counted without being listed.
import { sum } from '../base/units';
import { submittedId, type Job } from './job';

interface Range {
  readonly first: number;
  readonly step: number;
  readonly length: number;
}

export function isInArray(id: string): boolean {
  return id.includes('_');
}

export function isRange(id: string): boolean {
  return id.includes('[');
}

function rangesIn(id: string): Range[] {
  const list = /_\[?([\d,:-]*)/.exec(id)?.[1] ?? '';
  return list.split(',').flatMap((range) => {
    const [first = 0, last = first, step = 1] = range.split(/[-:]/).map(Number);
    return range && step > 0 ? { first, step, length: Math.floor((last - first) / step) + 1 } : [];
  });
}

/** One for an ordinary job. */
export function taskCount(id: string): number {
  return isRange(id) ? sum(rangesIn(id).map(({ length }) => length)) : 1;
}

export function taskIndexes(id: string): number[] {
  const indexes: number[] = [];
  for (const { first, step, length } of rangesIn(id)) {
    for (let count = 0; count < length; count++) indexes.push(first + count * step);
  }
  return indexes;
}

/** As --array takes it: `1-3,7`. */
export function formatIndexes(indexes: Iterable<number>): string {
  const sorted = Uint32Array.from(indexes).sort();
  const ranges: string[] = [];
  let first: number | undefined;
  sorted.forEach((index, position) => {
    first ??= index;
    if ((sorted[position + 1] ?? Infinity) <= index + 1) return;
    ranges.push(first === index ? `${index}` : `${first}-${index}`);
    first = undefined;
  });
  return ranges.join(',');
}

/** One row for these tasks of the array that `like` belongs to. */
export function asRange(like: Job, indexes: Iterable<number>): Job {
  const array = submittedId(like.id);
  return { ...like, id: `${array}_[${formatIndexes(indexes)}]`, rawId: array };
}

/** One task of a range. Its raw id is not known, so its own id stands in. */
export function taskOf(row: Job, index: number): Job {
  const id = `${submittedId(row.id)}_${index}`;
  return isRange(row.id) ? { ...row, id, rawId: id } : row;
}

/** What the user submitted: an array's id for its tasks, and otherwise the job's own. */
export function familyId(id: string): string {
  const cut = id.indexOf('_');
  return cut < 0 ? id : id.slice(0, cut);
}

/** The rows of one array, or an ordinary job alone. */
export type Family = readonly [Job, ...Job[]];

const familiesByList = new WeakMap<readonly Job[], ReadonlyMap<string, Family>>();

export function familiesOf(jobs: readonly Job[]): ReadonlyMap<string, Family> {
  const known = familiesByList.get(jobs);
  if (known) return known;
  const families = new Map<string, [Job, ...Job[]]>();
  for (const job of jobs) {
    const id = familyId(job.id);
    if (!families.get(id)?.push(job)) families.set(id, [job]);
  }
  familiesByList.set(jobs, families);
  return families;
}

/** The rows that an id names: a job, a whole array, or one task, even from within a range. */
export function rowsNamed(jobs: readonly Job[], id: string): readonly Job[] {
  const family = familiesOf(jobs).get(familyId(id)) ?? [];
  if (!isInArray(id)) return family;
  const exact = family.find((job) => job.id === id);
  if (exact) return [exact];
  const [index = -1] = taskIndexes(id);
  const range = family.find((job) => isRange(job.id) && taskIndexes(job.id).includes(index));
  return range ? [taskOf(range, index)] : [];
}

export function countTasks(jobs: readonly Job[]): number {
  return sum(jobs.map(({ id }) => taskCount(id)));
}
