// An outage says nothing about a job or a route, so it must not cost the user either.
import { HpcError, toHpcError } from '../../base/errors';
import type { Session } from '../../cluster/connection';

export function outOfReach(cause: unknown): HpcError {
  return new HpcError('connection-lost', 'The cluster went out of reach while attaching.', {
    stderr: toHpcError(cause).summary,
    nextStep: 'Attach again once it answers.',
    cause,
  });
}

/** Throws unless the login that a step began with still works. */
export async function checkUnbroken({ shell }: Session, signal?: AbortSignal): Promise<void> {
  await shell.request({ argv: ['true'] }, signal).catch((cause: unknown) => {
    throw signal?.aborted ? cause : outOfReach(cause);
  });
}
