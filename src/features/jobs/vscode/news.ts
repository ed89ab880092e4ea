import { groupBy } from '../../../base/lists';
import { counted } from '../../../base/text';
import { formatDuration } from '../../../base/units';
import { familyId, isInArray, type Family } from '../../../slurm/arrays';
import { leaderId } from '../../../slurm/components';
import { hasFailed, type Job } from '../../../slurm/job';
import { isAttachJob } from '../../attach/ourJobs';
import { describeCounts, describeState } from '../describe';
import { phaseOf } from '../history/phases';
import { isComplete, type WorkflowEnd } from '../history/workflowEnds';
import { isFetchJob } from '../logs/fetch';
import { nameOf, workflowOf } from '../workflows';

const MAX_NAMED_JOBS = 3;
const MAX_NAME_LENGTH = 40;
/** Whoever submits a job has just been told so, and its start is news only after a wait. */
const AT_ONCE_MS = 60_000;

export type Kind = 'started' | 'ended' | 'failed';

const KINDS_WANTED: Readonly<Record<string, readonly Kind[]>> = {
  ends: ['ended', 'failed'],
  failures: ['failed'],
  none: [],
};

export function kindOf(family: Family): Kind {
  if (phaseOf(family) !== 'ended') return 'started';
  return family.some(hasFailed) ? 'failed' : 'ended';
}

/** `setting` is hpc.jobs.notify. Attaching and fetching a log report on their own jobs. */
export function isNews(family: Family, setting: string): boolean {
  if (isAttachJob(family[0]) || isFetchJob(family[0])) return false;
  const kind = kindOf(family);
  // A workflow's jobs come and go by the hundred. Its end is news of its own.
  if (kind !== 'failed' && workflowOf(family[0])) return false;
  if (kind === 'started' && family.some(startedAtOnce)) return false;
  return isWanted(kind, setting);
}

export function isEndNews(end: WorkflowEnd, setting: string): boolean {
  return isWanted(isComplete(end) ? 'ended' : 'failed', setting);
}

function isWanted(kind: Kind, setting: string): boolean {
  return KINDS_WANTED[setting]?.includes(kind) ?? true;
}

export function newsOfEnd(cluster: string, end: WorkflowEnd): string {
  const subject = `Workflow ${end.workflow.name.slice(0, MAX_NAME_LENGTH)} on ${cluster}`;
  if (!end.steps) return `${subject} stopped with no step done.`;
  const count = `${end.steps.done} of ${counted(end.steps.all, 'step')} done`;
  return `${subject} ${isComplete(end) ? 'completed' : 'stopped'} with ${count}.`;
}

function startedAtOnce(job: Job): boolean {
  const { submitTime, startTime } = job;
  if (submitTime === null || startTime === null || job.nodes.length === 0) return false;
  return startTime - submitTime < AT_ONCE_MS;
}

/** One component speaks for a heterogeneous job: one that failed, or else its first. */
export function oneForEachJob(families: readonly Family[]): Family[] {
  const jobs = groupBy(families, ([{ id }]) => leaderId(familyId(id)));
  return [...jobs.values()].map(
    (components) => components.find((family) => kindOf(family) === 'failed') ?? components[0],
  );
}

/** Jobs that move together share one message. */
export function newsOf(cluster: string, families: readonly Family[]): string {
  const [only] = families;
  const note = families.some(([job]) => workflowOf(job))
    ? " If more of the workflow's jobs fail, the Jobs view shows them."
    : '';
  if (only && families.length === 1) return aboutOne(cluster, only) + note;
  const parts = (['failed', 'ended', 'started'] as const).flatMap((kind) => {
    const these = families.filter((family) => kindOf(family) === kind);
    const names = these.slice(0, MAX_NAMED_JOBS).map(titleOf).join(', ');
    const more = these.length > MAX_NAMED_JOBS ? ', …' : '';
    return these.length > 0 ? `${counted(these.length, 'job')} ${kind} (${names}${more})` : [];
  });
  return `On ${cluster}, ${parts.join('; ')}.${note}`;
}

function aboutOne(cluster: string, family: Family): string {
  const [job] = family;
  const isArray = isInArray(job.id);
  const subject = `${isArray ? 'Array' : 'Job'} ${titleOf(family)} on ${cluster}`;
  if (kindOf(family) === 'started') return `${subject} started.`;
  if (isArray) return `${subject} ended: ${describeCounts(family, ', ')}.`;
  const after = job.secondsUsed ? ` after ${formatDuration(job.secondsUsed)}` : '';
  return `${subject}: ${describeState(job).toLowerCase()}${after}.`;
}

function titleOf([job]: Family): string {
  return `${familyId(job.id)} ${nameOf(job).slice(0, MAX_NAME_LENGTH)}`;
}
