import { HpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { directiveWords, optionValue } from '../../languages/sbatch/directives';
import { setOption, type Edit } from '../../languages/sbatch/edit';
import { expandTypedHostlist } from '../../slurm/hostlist';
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

/** What keeps a script's jobs off a node. Nothing, if they are kept off it already. */
export function excludeNode(script: string, node: string): Edit[] {
  const words = directiveWords(script);
  const [excluded = '', required = ''] = ['exclude', 'nodelist'].map((name) =>
    optionValue(words, name),
  );
  if (expandTypedHostlist(required).includes(node)) {
    throw new HpcError('bad-input', `The script asks for ${node} with --nodelist.`, {
      nextStep: 'Take it off that list first.',
    });
  }
  if (excluded.includes('/')) {
    throw new HpcError('bad-input', `The script's excluded nodes are listed in ${excluded}.`, {
      nextStep: `Add ${node} to that file.`,
    });
  }
  if (expandTypedHostlist(excluded).includes(node)) return [];
  return setOption(script, 'exclude', excluded ? `${excluded},${node}` : node);
}
