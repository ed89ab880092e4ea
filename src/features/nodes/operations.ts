import { HpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import {
  changeNode,
  isOutOfService,
  nodeStateInWords,
  type NodeChange,
  type Sudo,
} from '../../slurm/nodeState';
import type { Partition } from '../../slurm/sinfo';

export async function setNodeState(
  cluster: Cluster,
  change: NodeChange,
  sudo?: Sudo,
): Promise<void> {
  await cluster.connect();
  if (await cluster.run(changeNode(change, sudo))) return cluster.partitions.tryRefresh();
  checkInService(await cluster.partitions.refresh(), change.node);
}

export function checkInService(partitions: readonly Partition[], name: string): void {
  const node = partitions.flatMap(({ nodes }) => nodes).find((one) => one.name === name);
  if (!node || !isOutOfService(node.state)) return;
  throw new HpcError(
    'command-failed',
    `Slurm did not resume ${name}, which is ${nodeStateInWords(node.state)}.`,
    {
      stderr: node.reason ?? undefined,
      nextStep: 'Check that its slurmd runs, and that its hardware matches slurm.conf.',
    },
  );
}
