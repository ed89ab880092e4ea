// Filtering, sorting and grouping the Jobs view.
import { addToGroup } from '../../../base/lists';
import { eachInSlices, nextSlice } from '../../../base/slices';
import { findFamilies, isInArray, type Family } from '../../../slurm/arrays';
import { isLive, type Job } from '../../../slurm/job';
import { stateInWords } from '../../../slurm/reasons';
import { STANDINGS, standingOf } from '../describe';

type Key = (family: Family) => number | string;

const rankOf = (family: Family): number =>
  family.reduce((rank, job) => Math.min(rank, STANDINGS.indexOf(standingOf(job))), Infinity);
const numberOf = ([job]: Family): number => parseInt(job.id, 10);

/** Jobs with the same key come newest first. */
export const SORTS = {
  newest: { label: 'Newest first', key: (family) => (family.some(isLive) ? 0 : 1) },
  oldest: { label: 'Oldest first', key: numberOf },
  name: { label: 'Name', key: ([job]) => job.name.toLowerCase() },
  state: { label: 'State', key: rankOf },
  used: { label: 'Most time used', key: ([job]) => -(job.secondsUsed ?? 0) },
} satisfies Record<string, { label: string; key: Key }>;

export const GROUPS = {
  none: { label: 'Nothing', key: () => '' },
  state: { label: 'State', key: rankOf },
  partition: { label: 'Partition', key: ([job]) => job.partition },
  name: { label: 'Name', key: ([job]) => job.name },
  folder: { label: 'Folder', key: ([job]) => job.workDir },
} satisfies Record<string, { label: string; key: Key }>;

export interface Arrangement {
  /** Words that must all be found. One that starts with a hyphen must not be. */
  readonly filter: string;
  readonly sort: keyof typeof SORTS;
  readonly group: keyof typeof GROUPS;
}

export const AS_LISTED: Arrangement = { filter: '', sort: 'newest', group: 'none' };

export interface Group {
  readonly label: string;
  readonly families: readonly Family[];
}

export function matcher(filter: string): (job: Job) => boolean {
  const words = filter.toLowerCase().match(/\S+/g);
  if (!words) return () => true;
  return (job) => {
    const { id, name, state, partition, nodes, comment = '' } = job;
    // The indexes in a range would match any number.
    const number = isInArray(id) ? id.replace(/_\[.*/, '') : id;
    const facts = [number, name, standingOf(job), stateInWords(state), partition, comment, nodes];
    const text = facts.join(' ').toLowerCase();
    return words.every((word) =>
      /^-./.test(word) ? !text.includes(word.slice(1)) : text.includes(word),
    );
  };
}

export async function arrange(
  jobs: readonly Job[],
  { filter, sort, group }: Arrangement,
): Promise<Group[]> {
  const matches = matcher(filter);
  const shown: { family: Family; key: ReturnType<Key>; number: number }[] = [];
  await eachInSlices((await findFamilies(jobs)).values(), (family) => {
    if (!family.some(matches)) return;
    shown.push({ family, key: SORTS[sort].key(family), number: numberOf(family) });
  });
  await nextSlice();
  shown.sort((a, b) => compare(a.key, b.key) || b.number - a.number);
  const groups = new Map<ReturnType<Key>, [Family, ...Family[]]>();
  await eachInSlices(shown, ({ family }) => addToGroup(groups, GROUPS[group].key(family), family));
  return [...groups]
    .sort(([a], [b]) => compare(a, b))
    .map(([key, members]) => ({
      label: typeof key === 'number' ? stateInWords(STANDINGS[key]?.toUpperCase() ?? '') : key,
      families: members,
    }));
}

function compare(a: ReturnType<Key>, b: ReturnType<Key>): number {
  return a < b ? -1 : Number(a > b);
}
