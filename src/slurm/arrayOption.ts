// The value of --array: what it stands for, and how to get past the limit on its length.
import { formatIndexes, taskIndexes } from './arrays';

/** The controller refuses a longer value. */
const MAX_LENGTH = 4096;
const TASKS_PER_CANCEL = 500;

/** In rising order, and each once. */
export function indexesIn(array: string): number[] {
  const indexes = taskIndexes(`_${array.replace(/%.*|\+/g, '')}`);
  return [...new Set(new Uint32Array(indexes).sort())];
}

/** As in `%4`, or empty. */
export function throttleIn(array: string): string {
  return /%\d+/.exec(array)?.[0] ?? '';
}

/** What Slurm tells each task about its array. The step is the first one that is written. */
export function arrayVariables(array: string): Record<string, number> {
  const indexes = indexesIn(array);
  return {
    SLURM_ARRAY_TASK_COUNT: indexes.length,
    SLURM_ARRAY_TASK_MIN: indexes[0] ?? 0,
    SLURM_ARRAY_TASK_MAX: indexes.at(-1) ?? 0,
    SLURM_ARRAY_TASK_STEP: Number(/:(\d+)/.exec(array)?.[1] ?? 1),
  };
}

/** A list that is too long for Slurm gets brackets, which ask for `widened`. */
export function listTasks(indexes: readonly number[], throttle: string): string {
  const list = formatIndexes(indexes);
  return (list.length + throttle.length > MAX_LENGTH ? `[${list}]` : list) + throttle;
}

/** A user's own long list is left for Slurm to refuse, as its tasks would be told a wrong count. */
export function needsWidening(array: string): boolean {
  return array.length > MAX_LENGTH && array.startsWith('[');
}

export interface Widened {
  /** Short enough for Slurm, as the smallest gaps between the tasks are filled. */
  readonly array: string;
  /** Lists of the tasks that fill them, to be cancelled before the job may start. */
  readonly surplus: readonly string[];
}

export function widened(array: string): Widened {
  if (!needsWidening(array)) return { array, surplus: [] };
  const wanted = indexesIn(array);
  const step = wanted.reduce((all, index) => greatestDivisor(all, index - (wanted[0] ?? 0)), 0);
  let wider = array;
  for (let gap = step; wider.length > MAX_LENGTH; gap += Math.ceil(gap / 4)) {
    wider = rangesOver(wanted, gap, step) + throttleIn(array);
  }
  const isWanted = new Set(wanted);
  const others = indexesIn(wider).filter((index) => !isWanted.has(index));
  const surplus = Array.from({ length: Math.ceil(others.length / TASKS_PER_CANCEL) }, (_, part) =>
    formatIndexes(others.slice(part * TASKS_PER_CANCEL, (part + 1) * TASKS_PER_CANCEL)),
  );
  return { array: wider, surplus };
}

function rangesOver(indexes: readonly number[], gap: number, step: number): string {
  const firsts = indexes.filter((index, at) => index - (indexes[at - 1] ?? -Infinity) > gap);
  const lasts = indexes.filter((index, at) => (indexes[at + 1] ?? Infinity) - index > gap);
  const by = step > 1 ? `:${step}` : '';
  return firsts
    .map((first, at) => (first === lasts[at] ? first : `${first}-${lasts[at] ?? first}${by}`))
    .join();
}

function greatestDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestDivisor(b, a % b);
}
