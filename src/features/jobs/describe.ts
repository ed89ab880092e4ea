// Jobs in words.
import { largest } from '../../base/lists';
import { counted } from '../../base/text';
import { formatDuration, timeFormat } from '../../base/units';
import { tasksIn } from '../../slurm/arrays';
import { GONE, hasFailed, isLive, isOver, isPending, type Job } from '../../slurm/job';
import {
  explainDependency,
  explainReason,
  isHold,
  reasonsIn,
  stateInWords,
} from '../../slurm/reasons';
import { joinDetails } from '../shared/row';

/** States as a user sorts them. Those that need a look come first, however many others there are. */
export const STANDINGS = [
  'running',
  'failed',
  'pending',
  'completed',
  'cancelled',
  'ended',
] as const;
export type Standing = (typeof STANDINGS)[number];

export function standingOf(job: Pick<Job, 'state'>): Standing {
  if (isLive(job)) return isPending(job) ? 'pending' : 'running';
  if (hasFailed(job)) return 'failed';
  if (job.state === GONE) return 'ended';
  return job.state === 'COMPLETED' ? 'completed' : 'cancelled';
}

/** The most wanted facts come first, since a narrow sidebar cuts off the last. */
export function describeJob(job: Job): string {
  if (job.isStale) return joinDetails('Stale', describeJob({ ...job, isStale: false }));
  const gpus = job.gpus > 0 && counted(job.gpus, 'GPU');
  if (isPending(job)) return joinDetails(`Pending: ${joinDetails(...whyWaiting(job))}`, gpus);
  const [node, ...otherNodes] = job.nodes;
  const used = job.secondsUsed !== null && `${formatDuration(job.secondsUsed)} used`;
  const left = job.secondsLeft !== null && `${formatDuration(job.secondsLeft)} left`;
  const where = otherNodes.length > 0 ? `${node ?? ''} +${otherNodes.length}` : node;
  return isOver(job)
    ? joinDetails(describeState(job), used, gpus, where)
    : joinDetails(describeState(job), left, where, gpus, used);
}

/** Why a pending job waits, and until when if Slurm has an estimate. */
function whyWaiting(job: Job): string[] {
  const { reason, dependency } = job;
  const after = dependency !== undefined && explainDependency(dependency);
  const wait = expectedWait(job);
  return [
    !(after && reason === 'Dependency') && explainReason(reason).words,
    after,
    wait && `expected to start in ${wait}`,
  ].filter((part): part is string => Boolean(part));
}

function expectedWait({ reason, startTime }: Job): string | false {
  const seconds = startTime === null ? 0 : (startTime - Date.now()) / 1000;
  return seconds >= 60 && !reasonsIn(reason).every(isHold) && formatDuration(seconds);
}

/** The same in a few words, for a row whose icon says that the job is pending. */
export function briefWait(job: Job): { why: string; when: string | false } {
  const { reason, dependency = '' } = job;
  const [id, another] = reason === 'Dependency' ? (dependency.match(/(?<=:)\d+/g) ?? []) : [];
  const wait = expectedWait(job);
  return {
    why: id ? `After ${id}${another ? ', …' : ''}` : explainReason(reason).brief,
    when: wait && `starts in ${wait}`,
  };
}

/** For a sentence about a job that is not running yet. */
export function describeWait(job: Job): string {
  return job.state === 'PENDING' ? whyWaiting(job).join('; ') : stateInWords(job.state);
}

export function describeState({ state, exitCode }: Job): string {
  return exitCode ? `${stateInWords(state)} with exit code ${exitCode}` : stateInWords(state);
}

/** As in "2 running · 1 failed · 90 pending". An array counts by its tasks. */
export function describeCounts(jobs: readonly Job[], separator = ' · '): string {
  const counts = new Map<Standing, number>();
  for (const job of jobs) {
    const standing = standingOf(job);
    counts.set(standing, (counts.get(standing) ?? 0) + tasksIn(job));
  }
  return STANDINGS.flatMap((standing) => {
    const count = counts.get(standing);
    return count ? `${count.toLocaleString()} ${standing}` : [];
  }).join(separator);
}

/** The row that stands for an array's pending tasks. One that is held doesn't speak for the others. */
export function mostWaiting(rows: readonly Job[]): Job | undefined {
  const pending = rows.filter(isPending);
  const most = largest(pending, tasksIn);
  return pending.find((row) => tasksIn(row) === most);
}

export function describeArray(rows: readonly Job[]): string {
  const waiting = mostWaiting(rows);
  return joinDetails(describeCounts(rows), ...(waiting ? whyWaiting(waiting) : []));
}

export const formatTime = timeFormat({ dateStyle: 'medium', timeStyle: 'medium' });
