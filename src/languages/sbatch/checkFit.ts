// Requests whose parts a partition has, though not together.
import { groupBy } from '../../base/lists';
import { counted, oneLine } from '../../base/text';
import { formatBytes } from '../../base/units';
import type { ClusterFacts, NodeGroup } from '../../slurm/facts';
import { parseGpus } from '../../slurm/gpus';
import { warning, type Finding } from '../findings';
import { fits } from './fit';
import { requestOf } from './request';
import { optionSpan, type Component } from './script';

/** All that take up room. Where several are at fault, the first here is marked. */
const SUSPECTS = [
  ...['nodelist', 'exclude', 'tmp', 'mincpus', 'cores-per-socket', 'threads-per-core'],
  ...['gpus-per-socket', 'sockets-per-node', 'cpus-per-gpu', 'mem-per-gpu', 'ntasks-per-gpu'],
  ...['constraint', 'gpus-per-task', 'ntasks', 'ntasks-per-node', 'cpus-per-task'],
  ...['mem', 'mem-per-cpu', 'gpus', 'gpus-per-node', 'gres', 'hint', 'nodes'],
];

const MAX_KINDS = 3;

export function checkFit(
  { final }: Component,
  place: string,
  groups: readonly NodeGroup[],
  facts: ClusterFacts,
): Finding[] {
  const partitions = [...groupBy(groups, ({ partition }) => partition).values()];
  const fitsWithout = (names: readonly string[]): boolean => {
    const request = requestOf({
      final: new Map([...final].filter(([name]) => !names.includes(name))),
    });
    return partitions.some((nodes) => fits(request, nodes, facts));
  };
  if (fitsWithout([])) return [];

  // What is left when all that makes no difference is dropped.
  const given = SUSPECTS.filter((name) => final.has(name));
  const dropped: string[] = [];
  for (const name of [...given].reverse()) if (!fitsWithout([...dropped, name])) dropped.push(name);
  const causes = given.filter((name) => !dropped.includes(name));
  const culprit = [...causes, ...given].find((name) => fitsWithout([name]));
  const option = final.get(culprit ?? causes[0] ?? '');
  if (!option) return [];
  const named = !culprit || causes.includes(culprit) ? causes : [culprit, ...causes];
  const asked = named.map((name) => `--${name}=${final.get(name)?.value?.text ?? ''}`);
  const message = `${place} can't give ${asked.join(' with ')}. ${describeNodes(groups, facts)}`;
  return [warning('over-limit', optionSpan(option), oneLine(message))];
}

function describeNodes(groups: readonly NodeGroup[], { partitions }: ClusterFacts): string {
  const kinds = groupBy(groups, ({ partition, cpus, megabytes, gres }) => {
    const rules = partitions?.find(({ name }) => name === partition);
    return [
      counted(Math.min(cpus, rules?.maxCpusPerNode ?? cpus), 'CPU'),
      formatBytes(Math.min(megabytes, rules?.maxMegabytesPerNode ?? megabytes) * 1024 ** 2),
      ...parseGpus(gres).map(({ type, count }) => counted(count, type ? `${type} GPU` : 'GPU')),
    ].join(', ');
  });
  if (kinds.size > MAX_KINDS) return 'Ask for less, or choose another partition.';
  return `A node there offers ${[...kinds.keys()].join(' or ')}.`;
}
