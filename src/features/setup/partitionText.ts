import { counted } from '../../base/text';
import { formatDuration } from '../../base/units';
import type { Partition } from '../../slurm/sinfo';
import { joinDetails } from '../shared/row';

export function describeCapacity({ availability, cpus, gpus }: Partition): string {
  const gpuShare = gpus.total > 0 ? `, ${gpus.free}/${gpus.total} GPUs` : '';
  const free = `${cpus.free}/${cpus.total} CPUs${gpuShare} free`;
  return joinDetails(availability !== 'up' && availability, free);
}

export function describeLimits(partition: Partition): string {
  const { isDefault, nodeCount, gpuTypes, maxSeconds } = partition;
  return joinDetails(
    isDefault && 'default',
    counted(nodeCount, 'node'),
    gpuTypes.join(', '),
    maxSeconds === null ? 'no time limit' : `up to ${formatDuration(maxSeconds)}`,
  );
}
