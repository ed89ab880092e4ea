import { nodeStateInWords } from '../../slurm/nodeState';
import type { Node } from '../../slurm/sinfo';
import { joinDetails } from '../shared/row';

export function describeNode({ state, reason, takesJobs, cpus, gpus }: Node): string {
  const words = nodeStateInWords(state);
  if (reason !== null) return `${words}: ${reason}`;
  const shares = [
    ...gpus.map(({ type, free, total }) => `${free}/${total} ${type ?? 'GPUs'}`),
    `${cpus.free}/${cpus.total} CPUs`,
  ];
  return joinDetails(words, (takesJobs || gpus.length > 0) && `${shares.join(', ')} free`);
}
