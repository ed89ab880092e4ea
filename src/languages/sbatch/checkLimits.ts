// Requests that a cluster's partitions or a QOS can't meet. `place` names the partitions.
import { largest } from '../../base/lists';
import { counted } from '../../base/text';
import { sum } from '../../base/units';
import { gpuTypesOf, type ClusterFacts, type NodeGroup } from '../../slurm/facts';
import { parseGpus } from '../../slurm/gpus';
import { replaceWith, warning, type Finding } from '../findings';
import { notAmong } from './checkNames';
import {
  describeMinutes,
  formatLimit,
  formatMegabytes,
  gpuRequests,
  limitMinutes,
  megabytes,
} from './quantities';
import { requestOf, totalsOf } from './request';
import { GPU_OPTIONS } from './rivals';
import { valueOf, type Component } from './script';
import { itemsOf } from './words';

function checkTime(
  component: Component,
  subject: string,
  limit: number,
  isEnforced = true,
): Finding[] {
  const time = valueOf(component, 'time-min') ?? valueOf(component, 'time');
  const minutes = limitMinutes(time?.text ?? '');
  if (!time || minutes === undefined || minutes <= limit) return [];
  if (minutes === Infinity && !isEnforced) return [];
  const message = `${subject} allows ${describeMinutes(limit)} at most, so this job would not start.`;
  const fix = replaceWith(time, formatLimit(limit), `Shorten to ${describeMinutes(limit)}`);
  return [warning('over-limit', time, message, fix)];
}

/** The limits of the job's QOS, or else of the one that its only partition has. */
export function checkQos(
  component: Component,
  { qosLimits, partitions }: ClusterFacts,
  [partition, ...others]: readonly string[],
): Finding[] {
  const own = others[0] ? undefined : partitions?.find(({ name }) => name === partition)?.ownQos;
  const named = valueOf(component, 'qos');
  const qos = qosLimits.find(({ name }) => name === (named?.text.toLowerCase() ?? own));
  if (!qos) return [];
  const totals = totalsOf(requestOf(component));
  const amounts = [
    ['node', 'node', totals.nodes, ['nodes']],
    ['cpu', 'CPU', totals.cpus, ['cpus-per-task', 'ntasks', 'ntasks-per-node']],
    ['gres/gpu', 'GPU', totals.gpus, GPU_OPTIONS],
  ] as const;
  return [
    ...checkTime(component, `QOS ${qos.name}`, qos.maxMinutes ?? Infinity, false),
    ...amounts.flatMap(([resource, noun, wanted, options]) => {
      const limits = (qos.most ?? '').matchAll(
        new RegExp(`(?<=^|,)${resource}=(\\d+)(?=,|$)`, 'g'),
      );
      const most = Math.min(...Array.from(limits, ([, count]) => Number(count)));
      const value = named ?? options.map((option) => valueOf(component, option)).find(Boolean);
      if (!value || wanted <= most) return [];
      const message = `QOS ${qos.name} allows ${counted(most, noun)} at most, and this job asks for ${wanted}.`;
      return warning('over-limit', value, message);
    }),
  ];
}

/** The limits on a whole job. */
export function checkSize(
  component: Component,
  place: string,
  groups: readonly NodeGroup[],
  isEnforced: boolean,
): Finding[] {
  const maxMinutes = largest(groups, (group) => group.maxMinutes ?? Infinity);
  const maxNodes = Math.min(
    sum(groups.map((group) => group.nodeCount)),
    largest(groups, (group) => group.maxNodes ?? Infinity),
  );
  const { minNodes = 1, tasks = Infinity } = requestOf(component);
  const nodes = valueOf(component, 'nodes');
  const message = `${place} has ${counted(maxNodes, 'node')} for a job at most. Ask for less.`;
  return [
    ...checkTime(component, place, maxMinutes, isEnforced),
    ...(nodes && Math.min(minNodes, tasks) > maxNodes
      ? [warning('over-limit', nodes, message)]
      : []),
  ];
}

/** The limits of one node. */
export function checkLimits(
  component: Component,
  place: string,
  groups: readonly NodeGroup[],
): Finding[] {
  const count = (option: string): number => parseInt(valueOf(component, option)?.text ?? '1', 10);
  const memory = (option: string): number => megabytes(valueOf(component, option)?.text ?? '') ?? 0;
  const over = (option: string, wanted: number, limit: number, has: string): Finding[] => {
    const value = valueOf(component, option);
    if (!value || !(wanted > limit)) return [];
    return [warning('over-limit', value, `${place} has ${has} at most. Ask for less.`)];
  };

  const cpus = count('cpus-per-task') * count('ntasks-per-node');
  const cpuOption =
    count('ntasks-per-node') > count('cpus-per-task') ? 'ntasks-per-node' : 'cpus-per-task';
  const maxCpus = component.final.has('overcommit')
    ? Infinity
    : largest(groups, (group) => group.cpus);
  const maxMemory = largest(groups, (group) => group.megabytes);
  const hasMemory = `${formatMegabytes(maxMemory)} of memory on a node`;
  return [
    ...over(cpuOption, cpus, maxCpus, `${counted(maxCpus, 'CPU')} on a node`),
    ...over('mem', memory('mem'), maxMemory, hasMemory),
    ...over('mem-per-cpu', memory('mem-per-cpu') * cpus, maxMemory, hasMemory),
  ];
}

export function checkGpus(
  component: Component,
  place: string,
  groups: readonly NodeGroup[],
): Finding[] {
  const types = gpuTypesOf(groups);
  return gpuRequests(component).flatMap(({ value, gres, isOnOneNode }) =>
    parseGpus(gres).flatMap(({ type, count }) => {
      const onNode = (group: NodeGroup): number =>
        sum(parseGpus(group.gres).map((gpus) => (!type || gpus.type === type ? gpus.count : 0)));
      const limit = isOnOneNode
        ? largest(groups, onNode)
        : sum(groups.map((group) => onNode(group) * group.nodeCount));
      if (count <= limit) return [];
      if (type && types.length > 0 && !types.includes(type)) {
        const written = itemsOf(value, /[^,:="']+/g).filter(({ text }) => text === type);
        return notAmong(written, types, `${place} has no GPU of type`);
      }
      const has =
        limit === 0 ? `no ${type ? 'such ' : ''}GPUs` : `${counted(limit, 'such GPU')} at most`;
      return warning(
        'over-limit',
        value,
        `${place} has ${has}${isOnOneNode && limit > 0 ? ' on a node' : ''}.`,
      );
    }),
  );
}
