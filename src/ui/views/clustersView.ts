import { counted } from '../../base/text';
import { formatDuration } from '../../base/units';
import type { Snapshot } from '../../cluster/cluster';
import type { ConnectionState } from '../../cluster/connection';
import type { ClusterProblem } from '../../cluster/settings';
import type { Partition } from '../../slurm/sinfo';
import { ERROR, noticeFor, noticeRows, WARNING, type Notice } from './notices';
import { joinDetails, joinLines, type Icon, type Row, type ViewContent } from './row';

const STATUS: Record<ConnectionState['status'], { words: string; icon: Icon }> = {
  idle: { words: 'not connected', icon: { id: 'vm-outline' } },
  connecting: { words: 'connecting…', icon: { id: 'loading~spin' } },
  connected: { words: 'connected', icon: { id: 'vm-active', color: 'charts.green' } },
  disconnected: { words: 'disconnected', icon: { id: 'vm-outline' } },
  failed: { words: 'not connected', icon: ERROR },
};

const NO_PARTITIONS: Notice = {
  summary: 'Slurm shows you no partitions.',
  nextStep: "Ask the site's support whether your account may run jobs.",
  icon: WARNING,
};

export function clustersView(
  snapshots: readonly Snapshot[],
  problems: readonly ClusterProblem[],
): ViewContent {
  return {
    message: problems.map(({ error }) => error.summary).join(' ') || undefined,
    rows: [...(problems.length > 0 ? [FIX_SETTINGS] : []), ...snapshots.map(clusterRow)],
  };
}

const FIX_SETTINGS: Row = {
  id: '/settings',
  label: 'Correct hpc.clusters in your settings',
  icon: ERROR,
  command: 'hpc.openSettings',
};

function clusterRow(snapshot: Snapshot): Row {
  const { config, connection, partitions } = snapshot;
  const { words, icon } = STATUS[connection.status];
  const cluster = config.name;
  const isOnline = connection.status === 'connected' || connection.status === 'connecting';
  return {
    id: cluster,
    label: cluster,
    description:
      connection.status === 'connected' ? `${words} as ${connection.account.user}` : words,
    tooltip: joinLines(`Host: ${config.host}`, 'error' in connection && connection.error.message),
    icon,
    tags: ['cluster', isOnline ? 'online' : 'offline'],
    cluster,
    children: [
      ...noticeRows(cluster, noticeFor(snapshot, partitions, NO_PARTITIONS)),
      ...(partitions.last?.value ?? []).map((partition) => partitionRow(cluster, partition)),
    ],
  };
}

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

function partitionRow(cluster: string, partition: Partition): Row {
  return {
    id: `${cluster}/partition/${partition.name}`,
    label: partition.name,
    description: describeCapacity(partition),
    tooltip: joinLines(partition.name, describeCapacity(partition), describeLimits(partition)),
    icon: partition.availability === 'up' ? { id: 'layers' } : WARNING,
    cluster,
  };
}
