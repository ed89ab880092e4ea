import { sum } from '../../base/units';
import { countTasks, taskIndexes, taskOf } from '../../slurm/arrays';
import type { Job } from '../../slurm/job';
import { STANDINGS, standingOf } from './describe';

/** An array's tasks in order. There may be 100,000, so only those that are asked for are made. */
export function tasksOf(rows: readonly Job[]): {
  length: number;
  slice(from: number, to: number): Job[];
} {
  const groups = STANDINGS.map((standing) => {
    const members = rows.filter((row) => standingOf(row) === standing);
    return { members, count: countTasks(members) };
  });
  return {
    length: sum(groups.map(({ count }) => count)),
    slice(from, to) {
      let before = 0;
      return groups.flatMap(({ members, count }) => {
        const [start, end] = [Math.max(0, from - before), Math.min(count, to - before)];
        before += count;
        return start < end ? byIndex(members, start, end) : [];
      });
    },
  };
}

function byIndex(rows: readonly Job[], start: number, end: number): Job[] {
  // A task's index and its row make one number, which sorts far faster than an object.
  const keys: number[] = [];
  rows.forEach((row, position) => {
    for (const index of taskIndexes(row.id, end)) keys.push(index * rows.length + position);
  });
  return [...new Float64Array(keys).sort().subarray(start, end)].flatMap((key) => {
    const row = rows[key % rows.length];
    return row ? taskOf(row, Math.floor(key / rows.length)) : [];
  });
}
