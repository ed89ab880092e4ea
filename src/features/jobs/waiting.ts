import { hasKind } from '../../base/errors';
import { formatDuration } from '../../base/units';
import { awaitsLogin, isTransient } from '../../cluster/connection';
import type { Job } from '../../slurm/job';
import {
  explainDependency,
  explainReason,
  isHold,
  reasonsIn,
  stateInWords,
} from '../../slurm/reasons';

/** Why a pending job waits, and until when if Slurm has an estimate. */
export function whyWaiting({ reason, dependency, startTime }: Job): string[] {
  const after = dependency !== undefined && explainDependency(dependency);
  const seconds = startTime === null ? 0 : (startTime - Date.now()) / 1000;
  const hasEstimate = seconds >= 60 && !reasonsIn(reason).every(isHold);
  return [
    !(after && reason === 'Dependency') && explainReason(reason).words,
    after,
    hasEstimate && `expected to start in ${formatDuration(seconds)}`,
  ].filter((part): part is string => Boolean(part));
}

/** For a sentence about a job that is not running yet. */
export function describeWait(job: Job): string {
  return job.state === 'PENDING' ? whyWaiting(job).join('; ') : stateInWords(job.state);
}

/** A job outlasts an outage, so a wait for it goes on. */
export function isOutage(error: unknown): boolean {
  return awaitsLogin(error) || isTransient(error) || hasKind(error, 'command-failed');
}
