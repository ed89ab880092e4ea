import type { SiteProfile } from '../sites/profile';
import { isTransient, type ConnectionState } from './connection';

const FIRST_RETRY_MS = 1000;

export interface PollConditions {
  readonly site: SiteProfile;
  readonly isVisible: boolean;
  readonly state: ConnectionState;
  readonly failures: number;
}

/** The time until the next poll, which is also the next try to reconnect. Undefined for none. */
export function pollInterval({
  site,
  isVisible,
  state,
  failures,
}: PollConditions): number | undefined {
  if (state.status === 'disconnected' || (state.status === 'idle' && !isVisible)) return undefined;
  const { pollSeconds, hiddenPollSeconds } = site.slurm;
  const slowest = Math.max(pollSeconds, hiddenPollSeconds) * 1000;
  if (state.status === 'failed' && isTransient(state.error)) {
    return Math.min(FIRST_RETRY_MS * 2 ** (failures - 1), slowest);
  }
  return isVisible ? pollSeconds * 1000 : slowest;
}
