import { hasKind } from '../base/errors';
import { awaitsLogin, isTransient } from '../cluster/connection';

export interface Progress {
  readonly signal?: AbortSignal;
  readonly report?: (message: string) => void;
}

/** What a wait for a job is held up by. A job outlasts an outage, so only other errors are thrown. */
export function describeOutage(error: unknown): string {
  if (awaitsLogin(error)) return 'waiting for you to reconnect';
  if (isTransient(error) || hasKind(error, 'command-failed'))
    return 'waiting for the cluster to answer';
  throw error;
}
