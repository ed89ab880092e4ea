import { formatMemory } from '../../../base/units';
import type { Snapshot } from '../../../cluster/cluster';
import { isOutOfService, nodeStateInWords } from '../../../slurm/nodeState';
import type { Node } from '../../../slurm/sinfo';
import { joinLines, tagsFor, type Icon, type Row } from '../../shared/row';
import { WARNING } from '../../shared/vscode/notices';
import { describeNode } from '../describe';

export interface NodeRow extends Row {
  readonly node?: string;
}

function iconFor({ state, takesJobs }: Node): Icon {
  if (isOutOfService(state) || state.endsWith('*')) return WARNING;
  return takesJobs ? { id: 'server', color: 'charts.green' } : { id: 'server' };
}

export function nodeRow({ config, standing }: Snapshot, parentId: string, node: Node): NodeRow {
  const { name, state, reason, cpus, megabytes, gpus } = node;
  const { isOperator = false, maySudo = false } = standing.last?.value[0] ?? {};
  const mayOperate = isOperator || maySudo;
  return {
    id: `${parentId}/${name}`,
    label: name,
    description: describeNode(node),
    tooltip: joinLines(
      `${name}: ${nodeStateInWords(state)}`,
      reason !== null && `Reason: ${reason}`,
      ...gpus.map(({ type, free, total }) => `${type ?? 'All'} GPUs: ${free} of ${total} free`),
      `CPUs: ${cpus.free} of ${cpus.total} free`,
      `Memory: ${formatMemory(megabytes.free)} of ${formatMemory(megabytes.total)} free`,
    ),
    icon: iconFor(node),
    tags: tagsFor({
      node: true,
      drainable: mayOperate && !state.startsWith('drain'),
      resumable: mayOperate && isOutOfService(state),
    }),
    cluster: config.name,
    node: name,
  };
}
