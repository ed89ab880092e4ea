import { counted } from '../../base/text';
import { formatDuration } from '../../base/units';
import { familyId, isInArray, type Family } from '../../slurm/arrays';
import { hasFailed, isPending } from '../../slurm/job';
import { isAttachJob } from '../../attach/ourJobs';
import { phaseOf } from '../../workflows/jobs/phases';
import { describeCounts, describeState } from './describe';

const MAX_NAMED_JOBS = 3;
const MAX_NAME_LENGTH = 40;
const AT_ONCE_MS = 30_000;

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

/** `setting` is hpc.jobs.notify. Attaching reports on its own job. */
export function isNews(family: Family, setting: string): boolean {
  const kind = kindOf(family);
  if (isAttachJob(family[0]) || (kind === 'started' && startedAtOnce(family))) return false;
  return KINDS_WANTED[setting]?.includes(kind) ?? true;
}

/** The user has only just been told that it was submitted. A pending job's start is a forecast. */
function startedAtOnce(family: Family): boolean {
  return family.some((job) => {
    const { submitTime, startTime } = job;
    return !isPending(job) && submitTime && startTime && startTime - submitTime < AT_ONCE_MS;
  });
}

/** Jobs that move together share one message. */
export function newsOf(cluster: string, families: readonly Family[]): string {
  const [only] = families;
  if (only && families.length === 1) return aboutOne(cluster, only);
  const parts = (['failed', 'ended', 'started'] as const).flatMap((kind) => {
    const these = families.filter((family) => kindOf(family) === kind);
    const names = these.slice(0, MAX_NAMED_JOBS).map(nameOf).join(', ');
    const more = these.length > MAX_NAMED_JOBS ? ', …' : '';
    return these.length > 0 ? `${counted(these.length, 'job')} ${kind} (${names}${more})` : [];
  });
  return `On ${cluster}, ${parts.join('; ')}.`;
}

function aboutOne(cluster: string, family: Family): string {
  const [job] = family;
  const isArray = isInArray(job.id);
  const subject = `${isArray ? 'Array' : 'Job'} ${nameOf(family)} on ${cluster}`;
  if (kindOf(family) === 'started') return `${subject} started.`;
  if (isArray) return `${subject} ended: ${describeCounts(family, ', ')}.`;
  const after = job.secondsUsed ? ` after ${formatDuration(job.secondsUsed)}` : '';
  return `${subject}: ${describeState(job).toLowerCase()}${after}.`;
}

function nameOf([job]: Family): string {
  return `${familyId(job.id)} ${job.name.slice(0, MAX_NAME_LENGTH)}`;
}
