import { counted } from '../../../base/text';
import { countTasks, familyId, isInArray, type Family } from '../../../slurm/arrays';
import { hasFailed, isLive, isOver, isPending, isRunning, type Job } from '../../../slurm/job';
import { explainReason } from '../../../slurm/reasons';
import { joinDetails, joinLines, tagsFor, type Icon, type Row } from '../../shared/row';
import { ERROR, WARNING } from '../../shared/vscode/notices';
import { paged } from '../../shared/vscode/paging';
import type { WorkflowJobs } from '../arrangement';
import {
  briefWait,
  describeArray,
  describeCounts,
  describeJob,
  formatTime,
  mostWaiting,
} from '../describe';
import type { Subject } from '../targets';
import { tasksOf } from '../tasks';
import { nameOf } from '../workflows';
import { menuTags } from './menuOrder';

const ICONS: Readonly<Record<string, Icon>> = {
  RUNNING: { id: 'play-circle', color: 'charts.green' },
  PENDING: { id: 'clock', color: 'charts.yellow' },
  SUSPENDED: { id: 'debug-pause' },
  COMPLETED: { id: 'pass' },
  CANCELLED: { id: 'circle-slash' },
  GONE: { id: 'question' },
};

const HOPELESS: Icon = { ...WARNING, meaning: 'will never start as it is' };

const BY_AGENT =
  'An agent submitted it. Stop Agents, in the menu of this view, ends all such jobs.';

/** About this much fits after a row's icon while the sidebar has its default width. */
const ROW_CHARACTERS = 32;
const MIN_NAME_CHARACTERS = 7;

export interface RowContext {
  readonly cluster: string;
  readonly aliasOf: (job: Job) => string | undefined;
  readonly isByAgent?: (job: Job) => boolean;
  readonly matches: (job: Job) => boolean;
}

export function jobRow(job: Job, { cluster, aliasOf, isByAgent }: RowContext): Row {
  const byAgent = isByAgent?.(job);
  const alias = aliasOf(job);
  const start = isPending(job) ? 'Expected to start' : 'Started';
  return {
    id: `${cluster}/job/${job.id}`,
    ...textOf(job.id, [job], describeJob(job), byAgent),
    tooltip: joinLines(
      `Job ${job.id}: ${nameOf(job)}`,
      describeJob(job),
      job.reason !== null && `Slurm's reason: ${job.reason}`,
      `Partition ${job.partition}, ${counted(job.cpus, 'CPU')}`,
      job.nodes.length > 1 && `Nodes: ${job.nodes.join(', ')}`,
      job.startTime !== null && `${start}: ${formatTime(job.startTime)}`,
      job.comment !== undefined && `Comment: ${job.comment}`,
      `Folder: ${job.workDir}`,
      byAgent && BY_AGENT,
      alias !== undefined && `From a terminal: ssh ${alias}`,
    ),
    icon: iconFor(job),
    tags: tagsOf({ rows: [job], isArray: false, hasAlias: alias !== undefined }),
    cluster,
    job,
  };
}

export function arrayRow(family: Family, context: RowContext): Row {
  const [first] = family;
  const id = familyId(first.id);
  const rowId = `${context.cluster}/array/${id}`;
  const leading = leadingIn(family) ?? first;
  const description = describeArray(family);
  const byAgent = context.isByAgent?.(first);
  return {
    id: rowId,
    ...textOf(id, family, description, byAgent),
    tooltip: joinLines(
      `Array ${id}: ${nameOf(first)}, ${counted(countTasks(family), 'task')}`,
      description,
      `Partition ${first.partition}`,
      `Folder: ${first.workDir}`,
      byAgent && BY_AGENT,
    ),
    icon: iconFor(leading),
    tags: tagsOf({ rows: family, isArray: true }),
    cluster: context.cluster,
    job: { ...leading, id, rawId: id },
    expand: () =>
      paged(rowId, tasksOf(family.filter(context.matches)), (task) => jobRow(task, context)),
  };
}

export function familyRow(family: Family, context: RowContext): Row {
  return isInArray(family[0].id) ? arrayRow(family, context) : jobRow(family[0], context);
}

export function workflowRow({ workflow, families }: WorkflowJobs, context: RowContext): Row {
  const { key, name, folder, tool = 'Workflow' } = workflow;
  const id = `${context.cluster}/workflow/${JSON.stringify(key)}`;
  const jobs = families.flat();
  const counts = describeCounts(jobs);
  const leading = leadingIn(jobs) ?? jobs[0];
  const isActive = !jobs.every(isOver);
  return {
    id,
    label: name || tool,
    description: joinDetails(counts, tool),
    tooltip: joinLines(
      `${tool}: ${name}`,
      counts,
      key !== folder && `Run: ${key}`,
      `Folder: ${folder}`,
    ),
    icon: { id: 'type-hierarchy', color: leading && iconFor(leading).color },
    tags: tagsFor({ cancelFirst: isActive, clearJobFirst: !jobs.every(isLive) }),
    cluster: context.cluster,
    jobIds: families.map(([job]) => familyId(job.id)),
    expand: () => paged(id, families, (family) => familyRow(family, context)),
  };
}

function leadingIn(jobs: readonly Job[]): Job | undefined {
  return jobs.find(isRunning) ?? jobs.find(isLive) ?? jobs.find(hasFailed);
}

/** A row can't wrap, so where all of it waits, the reason is brief and a long name makes room. */
function textOf(
  id: string,
  rows: Family,
  description: string,
  isByAgent = false,
): Pick<Row, 'label' | 'description' | 'spoken'> {
  const name = nameOf(rows[0]);
  const agent = isByAgent && 'Agent';
  const whole = { label: `${id} ${name}`, description: joinDetails(agent, description) };
  const waiting = rows.every(isPending) && mostWaiting(rows);
  if (!waiting) return whole;
  const { why, when } = briefWait(waiting);
  const lead = joinDetails(agent, waiting.isStale && 'Stale', why);
  const room = Math.max(MIN_NAME_CHARACTERS, ROW_CHARACTERS - id.length - lead.length - 2);
  const short = shortened(name, room);
  const size =
    id === waiting.id ? waiting.gpus > 0 && counted(waiting.gpus, 'GPU') : describeCounts(rows);
  return {
    label: `${id} ${short}`,
    description: joinDetails(lead, when, size, short !== name && name),
    spoken: `${whole.label}, ${whole.description}`,
  };
}

/** In the middle, since the names of a series differ at their ends. */
function shortened(name: string, length: number): string {
  const letters = Array.from(name);
  if (letters.length <= length) return name;
  const tail = Math.floor((length - 1) / 2);
  return `${letters.slice(0, length - 1 - tail).join('')}…${letters.slice(-tail).join('')}`;
}

function tagsOf(subject: Subject): string[] {
  return ['job', ...menuTags(subject)];
}

export function iconFor(job: Job): Icon {
  if (isPending(job) && explainReason(job.reason).isHopeless) return HOPELESS;
  return ICONS[job.state] ?? (isLive(job) ? { id: 'sync' } : ERROR);
}
