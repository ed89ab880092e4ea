// What a user can do with nodes.
import { HpcError } from '../../base/errors';
import { distinctBy } from '../../base/lists';
import type { Cluster } from '../../cluster/cluster';
import { gpuUsers, type GpuUser } from '../../slurm/gpuUsers';
import {
  changeNode,
  isOutOfService,
  nodeStateInWords,
  type NodeChange,
  type Sudo,
} from '../../slurm/nodeState';
import type { Node, Partition } from '../../slurm/sinfo';

export { shellInJob, shellOnNode, sudoOnLoginNode } from './shell';

/** Each once, though it may be in several partitions. */
export async function listNodes(cluster: Cluster): Promise<Node[]> {
  await cluster.connect();
  const nodes = (await cluster.partitions.refresh()).flatMap((partition) => partition.nodes);
  return distinctBy(nodes, ({ name }) => name);
}

export async function listGpuUsers(cluster: Cluster): Promise<GpuUser[]> {
  await cluster.connect();
  return cluster.run(gpuUsers());
}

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
