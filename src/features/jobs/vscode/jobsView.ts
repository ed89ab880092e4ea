import type { Snapshot } from '../../../cluster/cluster';
import { describeGap } from '../../../cluster/loginGap';
import { silenceIn } from '../../../cluster/queue';
import type { JobEntry } from '../../../remote/config/entry';
import type { Job } from '../../../slurm/job';
import { isJobOf, type Charge } from '../../agents/ledger';
import type { Row, ViewContent } from '../../shared/row';
import {
  bySection,
  noticeFor,
  WARNING,
  type Notice,
  type Section,
} from '../../shared/vscode/notices';
import { paged } from '../../shared/vscode/paging';
import { arrange, AS_LISTED, matcher, type Arrangement, type Group } from '../arrangement';
import { describeCounts } from '../describe';
import { familyRow, workflowRow, type RowContext } from './jobRows';

const NO_JOBS: Notice = {
  summary: 'No jobs in the queue.',
  nextStep: 'Right-click a script and choose Submit to Cluster.',
  icon: { id: 'info' },
};

const NO_MATCH: Notice = {
  summary: 'No job matches the filter.',
  nextStep: 'Change or clear it with Filter Jobs.',
  icon: { id: 'filter' },
};

/** With more rows than this in all, groups start closed. */
const MAX_OPEN_ROWS = 100;

export async function jobsView(
  snapshots: readonly Snapshot[],
  aliases: readonly JobEntry[],
  arrangement: Arrangement = AS_LISTED,
  charges: readonly Charge[] = [],
): Promise<ViewContent> {
  const sections = snapshots.map((snapshot) => sectionOf(snapshot, aliases, arrangement, charges));
  return bySection(await Promise.all(sections));
}

async function sectionOf(
  snapshot: Snapshot,
  aliases: readonly JobEntry[],
  arrangement: Arrangement,
  charges: readonly Charge[],
): Promise<Section> {
  const { name, host } = snapshot.config;
  const { last } = snapshot.jobs;
  const jobs = last?.value ?? [];
  const groups = jobs.length > 0 ? await groupsOf(jobs, arrangement) : [];
  const context: RowContext = {
    cluster: name,
    aliasOf: (job) => aliases.find((one) => one.host === host && one.jobId === job.id)?.alias,
    isByAgent: (job) => charges.some((one) => one.host === host && isJobOf(one, job)),
    matches: matcher(arrangement.filter),
  };
  const isAllHidden = jobs.length > 0 && groups.length === 0;
  // Finished jobs get no notice above them, as it would move them under a click.
  const queue = { ...snapshot.jobs, last: last && isAllHidden ? { ...last, value: [] } : last };
  const warning = warningFor(snapshot);
  return {
    cluster: name,
    notice: noticeFor(snapshot, queue, isAllHidden ? NO_MATCH : (warning ?? NO_JOBS)) ?? warning,
    rows:
      arrangement.group === 'none'
        ? familyRows(name, groups[0]?.entries ?? [], context)
        : groupRows(groups, context),
  };
}

function warningFor({ jobs, connection }: Snapshot): Notice | undefined {
  const gap = connection.status === 'connected' ? connection.account.loginGap : undefined;
  const problem = silenceIn(jobs.last) ?? (gap && describeGap(gap));
  return problem && { summary: problem.summary, nextStep: problem.nextStep, icon: WARNING };
}

const arranged = new WeakMap<readonly Job[], { by: Arrangement; groups: Promise<Group[]> }>();

/** The view is drawn several times for each reading of the queue, and sorted only once. */
function groupsOf(jobs: readonly Job[], by: Arrangement): Promise<Group[]> {
  const known = arranged.get(jobs);
  const groups = known?.by === by ? known.groups : arrange(jobs, by);
  arranged.set(jobs, { by, groups });
  return groups;
}

function familyRows(id: string, entries: Group['entries'], context: RowContext): Row[] {
  return paged(id, entries, (entry) =>
    'workflow' in entry ? workflowRow(entry, context) : familyRow(entry, context),
  );
}

function groupRows(groups: readonly Group[], context: RowContext): Row[] {
  const { cluster } = context;
  const total = groups.reduce((count, { families }) => count + families.length, 0);
  return paged(`${cluster}/groups`, groups, ({ label, families }) => {
    const id = `${cluster}/group/${JSON.stringify(label)}`;
    const expand = (): Row[] => familyRows(id, families, context);
    const description = describeCounts(families.flat());
    const content = total > MAX_OPEN_ROWS ? { expand } : { children: expand() };
    return { id, label, description, cluster, ...content };
  });
}
