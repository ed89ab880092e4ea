import type { Job } from '../slurm/job';
import { script, type RemoteCommand } from '../ssh/command';
import { records } from '../ssh/rawText';
import instancesScript from './instances.sh';

/**
 * The containers that the user has started on a node since a job began. Their files are in the
 * home folder, so asking costs the scheduler nothing.
 */
export function findInstances({ startTime }: Job, node: string): RemoteCommand<string[]> {
  const since = Math.floor((startTime ?? 0) / 1000);
  return {
    ...script('instances', instancesScript, [node, String(since)]),
    parse: ({ stdout }) => records(stdout),
  };
}
