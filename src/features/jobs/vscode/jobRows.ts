import { counted } from '../../../base/text';
import { countTasks, familyId, type Family } from '../../../slurm/arrays';
import { hasFailed, isLive, isOver, isPending, isRunning, type Job } from '../../../slurm/job';
import { explainReason, isHold, reasonsIn } from '../../../slurm/reasons';
import { isAttachJob } from '../../attach/ourJobs';
import { joinLines, tagsFor, type Icon, type Row } from '../../shared/row';
import { ERROR, WARNING } from '../../shared/vscode/notices';
import { paged } from '../../shared/vscode/paging';
import { describeArray, describeJob, formatTime } from '../describe';
import { tasksOf } from '../tasks';

const ICONS: Readonly<Record<string, Icon>> = {
  RUNNING: { id: 'play-circle', color: 'charts.green' },
  PENDING: { id: 'clock', color: 'charts.yellow' },
  SUSPENDED: { id: 'debug-pause' },
  COMPLETED: { id: 'pass' },
  CANCELLED: { id: 'circle-slash' },
  GONE: { id: 'question' },
};

const HOPELESS: Icon = { ...WARNING, meaning: 'will never start as it is' };

export interface RowContext {
  readonly cluster: string;
  readonly aliasOf: (job: Job) => string | undefined;
  readonly matches: (job: Job) => boolean;
}

export function jobRow(job: Job, { cluster, aliasOf }: RowContext): Row {
  const alias = aliasOf(job);
  const start = isPending(job) ? 'Expected to start' : 'Started';
  return {
    id: `${cluster}/job/${job.id}`,
    label: `${job.id} ${job.name}`,
    description: describeJob(job),
    tooltip: joinLines(
      `Job ${job.id}: ${job.name}`,
      describeJob(job),
      job.reason !== null && `Slurm's reason: ${job.reason}`,
      `Partition ${job.partition}, ${counted(job.cpus, 'CPU')}`,
      job.nodes.length > 1 && `Nodes: ${job.nodes.join(', ')}`,
      job.startTime !== null && `${start}: ${formatTime(job.startTime)}`,
      job.comment !== undefined && `Comment: ${job.comment}`,
      `Folder: ${job.workDir}`,
      alias !== undefined && `From a terminal: ssh ${alias}`,
    ),
    icon: iconFor(job),
    tags: tagsFor({
      ...tagsOf([job]),
      running: isRunning(job),
      attached: alias !== undefined,
      placed: job.nodes.length > 0,
      attach: isRunning(job) || (!isOver(job) && isAttachJob(job)),
    }),
    cluster,
    job,
  };
}

export function arrayRow(family: Family, context: RowContext): Row {
  const [first] = family;
  const id = familyId(first.id);
  const rowId = `${context.cluster}/array/${id}`;
  const leading = family.find(isRunning) ?? family.find(isLive) ?? family.find(hasFailed) ?? first;
  const description = describeArray(family);
  return {
    id: rowId,
    label: `${id} ${first.name}`,
    description,
    tooltip: joinLines(
      `Array ${id}: ${first.name}, ${counted(countTasks(family), 'task')}`,
      description,
      `Partition ${first.partition}`,
      `Folder: ${first.workDir}`,
    ),
    icon: iconFor(leading),
    tags: tagsFor({ ...tagsOf(family), array: true, rerun: family.some(hasFailed) }),
    cluster: context.cluster,
    job: { ...leading, id, rawId: id },
    expand: () =>
      paged(rowId, tasksOf(family.filter(context.matches)), (task) => jobRow(task, context)),
  };
}

function tagsOf(rows: Family): Record<string, boolean> {
  const [job] = rows;
  const waits = rows.filter(isLive).filter((row) => !isRunning(row));
  const reasons = waits.flatMap(({ reason }) => reasonsIn(reason));
  return {
    job: true,
    live: rows.some((row) => !isOver(row)),
    active: rows.some(isRunning),
    queued: reasons.some((reason) => !isHold(reason)) && waits.some(isPending),
    held: reasons.some(isHold),
    requeueable: job.logPattern !== null && !rows.every(isPending),
    batch: job.logPattern !== null && !isAttachJob(job),
    log: job.logPattern !== null && job.logPattern !== '/dev/null',
    stderr: job.errorPattern !== undefined || job.isLogAssumed === true,
  };
}

function iconFor(job: Job): Icon {
  if (isPending(job) && explainReason(job.reason).isHopeless) return HOPELESS;
  return ICONS[job.state] ?? (isLive(job) ? { id: 'sync' } : ERROR);
}
