import { sum } from '../base/units';
import type { RemoteCommand } from '../ssh/command';
import { countGpus, parseGpus } from './gpus';
import { present, table, type Row } from './query';
import { parseDuration } from './time';

export interface Capacity {
  readonly free: number;
  readonly total: number;
}

export interface Partition {
  readonly name: string;
  readonly isDefault: boolean;
  /** `up`, `down`, `drain` or `inactive`. */
  readonly availability: string;
  readonly maxSeconds: number | null;
  readonly nodeCount: number;
  readonly cpus: Capacity;
  readonly gpus: Capacity;
  readonly gpuTypes: readonly string[];
}

const FIELDS = [
  'NodeList',
  'Partition',
  'Available',
  'Time',
  'StateLong',
  'CPUsState',
  'Gres',
  'GresUsed',
] as const;

export type NodeRow = Row<(typeof FIELDS)[number]>;

/** One row per node, since sinfo's own summary merges nodes that use different GPUs. */
export function sinfo(): RemoteCommand<Partition[]> {
  return table(['sinfo', '--Node'], FIELDS, toPartitions);
}

export function toPartitions(rows: readonly NodeRow[]): Partition[] {
  const groups = new Map<string, [NodeRow, ...NodeRow[]]>();
  for (const row of rows) {
    if (groups.get(row.Partition)?.push(row) === undefined) groups.set(row.Partition, [row]);
  }
  return [...groups.values()]
    .map(toPartition)
    .sort((a, b) => Number(b.isDefault) - Number(a.isDefault) || a.name.localeCompare(b.name));
}

function toPartition(nodes: readonly [NodeRow, ...NodeRow[]]): Partition {
  const [first] = nodes;
  const usable = nodes.filter(takesJobs);
  const cpus = (node: NodeRow): number[] => node.CPUsState.split('/').map(Number);
  const types = nodes.flatMap((node) => parseGpus(node.Gres)).flatMap(({ type }) => type ?? []);
  return {
    name: first.Partition.replace(/\*$/, ''),
    isDefault: first.Partition.endsWith('*'),
    availability: first.Available,
    maxSeconds: parseDuration(first.Time),
    nodeCount: nodes.length,
    cpus: {
      free: sum(usable.map((node) => cpus(node)[1] ?? 0)),
      total: sum(nodes.map((node) => cpus(node)[3] ?? 0)),
    },
    gpus: {
      free: sum(usable.map((node) => Math.max(0, countGpus(node.Gres) - countGpus(node.GresUsed)))),
      total: sum(nodes.map((node) => countGpus(node.Gres))),
    },
    gpuTypes: [...new Set(types)],
  };
}

/** `~` and `#` mean powered off and powering up. A full node's idle GPUs have no CPU to run on. */
function takesJobs(node: NodeRow): boolean {
  return /^(idle|mixed|completing|planned)[~#-]?$/.test(node.StateLong);
}

/** Where the login node reaches a node, which need not be its name. */
export function nodeAddress(node: string): RemoteCommand<string> {
  return table(
    ['sinfo', '--all', '--Node', `--nodes=${node}`],
    ['NodeAddr'],
    ([row]) => present(row?.NodeAddr ?? '') ?? node,
  );
}
