// Filtering, sorting and grouping the Jobs view.
import * as v from 'valibot';
import { Emitter } from '../../base/emitter';
import { addToGroup } from '../../base/lists';
import { eachInSlices, nextSlice } from '../../base/slices';
import { familyId, findFamilies, isRange, type Family } from '../../slurm/arrays';
import { hasFailed, type Job } from '../../slurm/job';
import { stateInWords } from '../../slurm/reasons';
import type { Dialogs } from '../shared/dialogs';
import { remembered, type Memory } from '../shared/remembered';
import { STANDINGS, standingOf } from './describe';
import { nameOf, workflowOf, type Workflow } from './workflows';

/** `since` is when the user last submitted a job. */
type Key = (family: Family, since: number) => number | string;

const rankOf = (family: Family): number =>
  family.reduce((rank, job) => Math.min(rank, STANDINGS.indexOf(standingOf(job))), Infinity);
const numberOf = ([job]: Family): number => parseInt(job.id, 10);

/** Running, failed, pending, and all others. Earlier failures must not bury the job just submitted. */
function urgencyOf(family: Family, since: number): number {
  const isOld = (job: Job): boolean => (job.endTime ?? 0) < since;
  return family.reduce(
    (rank, job) =>
      hasFailed(job) && isOld(job) ? rank : Math.min(rank, STANDINGS.indexOf(standingOf(job))),
    STANDINGS.indexOf('completed'),
  );
}

/** Jobs with the same key come newest first. */
const SORTS = {
  newest: { label: 'Running and failed first, then newest', key: urgencyOf },
  oldest: { label: 'Oldest first', key: numberOf },
  name: { label: 'Name', key: ([job]) => nameOf(job).toLowerCase() },
  state: { label: 'State', key: rankOf },
  used: { label: 'Most time used', key: ([job]) => -(job.secondsUsed ?? 0) },
} satisfies Record<string, { label: string; key: Key }>;

const GROUPS = {
  none: { label: 'Nothing', key: () => '' },
  state: { label: 'State', key: rankOf },
  partition: { label: 'Partition', key: ([job]) => job.partition },
  name: { label: 'Name', key: ([job]) => nameOf(job) },
  folder: { label: 'Folder', key: ([job]) => workflowOf(job)?.folder ?? job.workDir },
} satisfies Record<string, { label: string; key: Key }>;

export interface Arrangement {
  /** Words that must all be found. One that starts with a hyphen must not be. */
  readonly filter: string;
  readonly sort: keyof typeof SORTS;
  readonly group: keyof typeof GROUPS;
}

export const AS_LISTED: Arrangement = { filter: '', sort: 'newest', group: 'none' };

const knownChoices = v.object({
  sort: v.picklist(Object.keys(SORTS) as Arrangement['sort'][]),
  group: v.picklist(Object.keys(GROUPS) as Arrangement['group'][]),
});

/** The arrangement that the user has chosen. The filter lasts only as long as the window. */
export class ViewOptions {
  arrangement: Arrangement;
  private readonly changes = new Emitter();
  readonly onDidChange = this.changes.event;

  constructor(private readonly memory: Memory) {
    const last = v.safeParse(knownChoices, remembered(memory, 'jobs.arrangement').get());
    this.arrangement = { ...AS_LISTED, ...(last.success && last.output) };
  }

  async askForFilter({ askText }: Dialogs): Promise<void> {
    const question = {
      title: 'Filter Jobs',
      prompt: 'Words to find in the id, name, state, partition, node or comment. Empty shows all.',
      placeHolder: 'train failed -debug',
      value: this.arrangement.filter,
    };
    await this.change({ filter: await askText(question, () => undefined) });
  }

  async askFor(option: 'sort' | 'group', { choose }: Dialogs): Promise<void> {
    const choices = Object.entries(option === 'sort' ? SORTS : GROUPS).map(([key, { label }]) => ({
      label,
      description: key === this.arrangement[option] ? 'current' : undefined,
      value: key,
    }));
    const title = option === 'sort' ? 'Sort Jobs' : 'Group Jobs';
    await this.change({ [option]: await choose(title, 'By what?', choices) });
  }

  private async change(change: Partial<Arrangement>): Promise<void> {
    this.arrangement = { ...this.arrangement, ...change };
    this.changes.fire();
    const { sort, group } = this.arrangement;
    await remembered(this.memory, 'jobs.arrangement').set({ sort, group });
  }
}

export interface WorkflowJobs {
  workflow: Workflow;
  readonly families: Family[];
}

export interface Group {
  readonly label: string;
  readonly families: readonly Family[];
  /** Its rows. Unless the user groups by something else, a workflow's jobs share one. */
  readonly entries: readonly (Family | WorkflowJobs)[];
}

export function matcher(filter: string): (job: Job) => boolean {
  const words = filter.toLowerCase().match(/\S+/g);
  if (!words) return () => true;
  return (job) => {
    const { id, name, state, partition, nodes, comment = '' } = job;
    // The indexes in a range would match any number.
    const number = isRange(id) ? familyId(id) : id;
    const facts = [number, name, standingOf(job), stateInWords(state), partition, comment, nodes];
    const text = [...facts, workflowOf(job)?.name].join(' ').toLowerCase();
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
  const keyOf: Key = SORTS[sort].key;
  let since = 0;
  await eachInSlices(jobs, (job) => {
    if (!workflowOf(job)) since = Math.max(since, job.submitTime ?? 0);
  });
  const shown: { family: Family; key: ReturnType<Key>; number: number }[] = [];
  await eachInSlices((await findFamilies(jobs)).values(), (family) => {
    if (!family.some(matches)) return;
    shown.push({ family, key: keyOf(family, since), number: numberOf(family) });
  });
  await nextSlice();
  shown.sort((a, b) => compare(a.key, b.key) || b.number - a.number);
  const groups = new Map<ReturnType<Key>, [Family, ...Family[]]>();
  await eachInSlices(shown, ({ family }) => addToGroup(groups, GROUPS[group].key(family), family));
  const entries = group === 'none' ? await withWorkflows(groups.get('') ?? [], sort) : undefined;
  return [...groups]
    .sort(([a], [b]) => compare(a, b))
    .map(([key, members]) => ({
      label: typeof key === 'number' ? stateInWords(STANDINGS[key]?.toUpperCase() ?? '') : key,
      families: members,
      entries: entries ?? members,
    }));
}

/** A workflow takes the place of its first job. Within it, every failure comes early. */
async function withWorkflows(
  families: readonly Family[],
  sort: Arrangement['sort'],
): Promise<Group['entries']> {
  const entries: (Family | WorkflowJobs)[] = [];
  const workflows = new Map<string, WorkflowJobs>();
  await eachInSlices(families, (family) => {
    const workflow = workflowOf(family[0]);
    if (!workflow) return void entries.push(family);
    const entry = workflows.get(workflow.key) ?? { workflow, families: [] };
    if (entry.families.push(family) === 1) entries.push(entry);
    if (!entry.workflow.tool) entry.workflow = workflow;
    workflows.set(workflow.key, entry);
  });
  if (sort === 'newest')
    for (const entry of workflows.values()) entry.families.sort((a, b) => rankOf(a) - rankOf(b));
  return entries;
}

function compare(a: ReturnType<Key>, b: ReturnType<Key>): number {
  return a < b ? -1 : Number(a > b);
}
