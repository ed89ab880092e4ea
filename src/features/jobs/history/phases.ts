import { eachInSlices } from '../../../base/slices';
import { familiesOf, findFamilies, type Family } from '../../../slurm/arrays';
import { GONE, isLive, isPending, type Job } from '../../../slurm/job';

/** Between the laptop's clock and the cluster's. */
const CLOCK_SKEW_MS = 5000;

export type Phase = 'queued' | 'started' | 'ended';

/** An array starts with its first task and ends with its last. */
export function phaseOf(family: Family): Phase {
  if (!family.some(isLive)) return 'ended';
  const hasRun = (job: Job): boolean => !isPending(job) && ![GONE, 'CANCELLED'].includes(job.state);
  return family.some(hasRun) ? 'started' : 'queued';
}

/** Slurm resets it when it requeues a job, so it tells one run from the next. */
export function lastSubmitTime(family: readonly Job[]): number {
  return family.reduce((last, job) => Math.max(last, job.submitTime ?? 0), 0);
}

/**
 * The ids of the jobs and arrays that have started or ended. One that is new to us counts only if
 * it is in the queue, and was submitted after `since`.
 */
export async function movedOn(
  before: readonly Job[],
  after: readonly Job[],
  queue: readonly Job[],
  since: number,
): Promise<string[]> {
  const moved: string[] = [];
  await eachInSlices(await findFamilies(after), ([id, family]) => {
    const phase = phaseOf(family);
    if (phase === 'queued') return;
    const old = familiesOf(before).get(id);
    const isNews = old
      ? phaseOf(old) !== phase
      : familiesOf(queue).has(id) && lastSubmitTime(family) >= since - CLOCK_SKEW_MS;
    if (isNews) moved.push(id);
  });
  return moved;
}
