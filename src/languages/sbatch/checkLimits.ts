// Requests that a cluster's partitions or a QOS can't meet. `place` names the partitions.
import { largest } from '../../base/lists';
import { counted } from '../../base/text';
import { sum } from '../../base/units';
import { gpuTypesOf, type ClusterFacts, type NodeGroup } from '../../slurm/facts';
import { parseGpus } from '../../slurm/gpus';
import { cited, listed, replaceWith, warning, type Finding } from '../findings';
import { accountOf, openPartitions } from './checkAccess';
import { notAmong } from './checkNames';
import {
  describeMinutes,
  formatLimit,
  formatMegabytes,
  limitMinutes,
  megabytes,
} from './quantities';
import { gpuRequests, requestOf, totalsOf } from './request';
import { GPU_OPTIONS } from './rivals';
import { valueOf, type Component } from './script';
import { itemsOf, type Word } from './words';

function checkTime(
  component: Component,
  subject: string,
  limit: number,
  isEnforced = true,
): Finding[] {
  // Where sbatch itself holds a job to the limit, --time-min doesn't let it pass.
  const [least, most] = [valueOf(component, 'time-min'), valueOf(component, 'time')];
  const time = isEnforced ? (most ?? least) : (least ?? most);
  const minutes = limitMinutes(time?.text ?? '');
  if (!time || minutes === undefined || minutes <= limit) return [];
  if (minutes === Infinity && !isEnforced) return [];
  const message = `${subject} allows ${describeMinutes(limit)} at most, so this job would not start.`;
  const fix = replaceWith(time, formatLimit(limit), `Shorten to ${describeMinutes(limit)}`);
  return [warning('over-limit', time, message, fix)];
}

type Limits = Partial<Omit<ClusterFacts['qosLimits'][number], 'name'>>;

/** The limits of the job's QOS, or else of the one that its only partition has. */
export function checkQos(
  component: Component,
  { qosLimits, partitions }: ClusterFacts,
  [partition, ...others]: readonly string[],
): Finding[] {
  const own = others[0] ? undefined : partitions?.find(({ name }) => name === partition)?.ownQos;
  const named = valueOf(component, 'qos');
  const qos = qosLimits.find(({ name }) => name === (named?.text.toLowerCase() ?? own));
  return qos ? checkAmounts(component, `QOS ${qos.name}`, qos, named) : [];
}

/** The user's limits in the job's account. A QOS that sets the same one overrules it. */
export function checkAccountLimits(component: Component, facts: ClusterFacts): Finding[] {
  const account = facts.accounts.find((one) => one.account === accountOf(component, facts));
  if (!account || !facts.settings?.enforcesAccounts) return [];
  const named = valueOf(component, 'qos')?.text.toLowerCase().split(',');
  const partitions = valueOf(component, 'partition')?.text.split(',');
  const possible = [
    ...(named ?? account.qos),
    ...(facts.partitions ?? [])
      .filter(({ name }) => partitions?.includes(name) ?? true)
      .map(({ ownQos }) => ownQos),
  ];
  const rivals = facts.qosLimits.filter(({ name }) => possible.includes(name));
  const isFree = (amount: string): boolean =>
    rivals.every(({ most }) => mostOf(most, amount.split('=')[0] ?? '') === Infinity);
  return checkAmounts(component, `The account ${cited(account.account)}`, {
    maxMinutes: rivals.some(({ maxMinutes }) => maxMinutes) ? null : (account.maxMinutes ?? null),
    most: account.most?.split(',').filter(isFree).join(),
  });
}

function mostOf(amounts: string | undefined, resource: string): number {
  const pairs = (amounts ?? '').split(',').map((amount) => amount.split('='));
  const counts = pairs.filter(([name, count = '']) => name === resource && /^\d+$/.test(count));
  return Math.min(...counts.map(([, count]) => Number(count)));
}

/** `named` is marked in place of the option that asks for too much. */
function checkAmounts(
  component: Component,
  subject: string,
  limits: Limits,
  named?: Word,
): Finding[] {
  const totals = totalsOf(requestOf(component));
  const amounts = [
    ['node', 'node', totals.nodes, ['nodes']],
    ['cpu', 'CPU', totals.cpus, ['cpus-per-task', 'ntasks', 'ntasks-per-node']],
    ['gres/gpu', 'GPU', totals.gpus, GPU_OPTIONS],
  ] as const;
  return [
    ...checkTime(component, subject, limits.maxMinutes ?? Infinity, false),
    ...amounts.flatMap(([resource, noun, wanted, options]) => {
      const most = mostOf(limits.most, resource);
      const value = named ?? options.map((option) => valueOf(component, option)).find(Boolean);
      if (!value || wanted <= most) return [];
      const message = `${subject} allows ${counted(most, noun)} at most, and this job asks for ${wanted}.`;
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
  const over = (
    option: string,
    wanted: number,
    limit: number,
    has: string,
    asks = '',
  ): Finding[] => {
    const value = valueOf(component, option);
    if (!value || !(wanted > limit)) return [];
    return [
      warning(
        'over-limit',
        value,
        `${place} has ${has} at most${asks && `, and ${asks}`}. Ask for less.`,
      ),
    ];
  };

  const cpus = count('cpus-per-task') * count('ntasks-per-node');
  const cpuOption =
    count('ntasks-per-node') > count('cpus-per-task') ? 'ntasks-per-node' : 'cpus-per-task';
  const maxCpus = component.final.has('overcommit')
    ? Infinity
    : largest(groups, (group) => group.cpus);
  const maxMemory = largest(groups, (group) => group.megabytes);
  const inGigabytes = maxMemory % 1024 === 0 ? '' : ` (about ${Math.floor(maxMemory / 1024)}G)`;
  const hasMemory = `${formatMegabytes(maxMemory)}${inGigabytes} of memory on a node`;
  const tasksNeed =
    cpus > count(cpuOption)
      ? `${count('ntasks-per-node')} tasks with ${count('cpus-per-task')} each need ${cpus}`
      : '';
  const cpusMemory = memory('mem-per-cpu') * cpus;
  const cpusNeed =
    cpus > 1 ? `${cpus} CPUs with this much each need ${formatMegabytes(cpusMemory)}` : '';
  return [
    ...over(cpuOption, cpus, maxCpus, `${counted(maxCpus, 'CPU')} on a node`, tasksNeed),
    ...over('mem', memory('mem'), maxMemory, hasMemory),
    ...over('mem-per-cpu', cpusMemory, maxMemory, hasMemory, cpusNeed),
  ];
}

export function checkGpus(
  component: Component,
  place: string,
  groups: readonly NodeGroup[],
  facts: ClusterFacts,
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
      const noun = type ? 'such GPU' : 'GPU';
      if (limit > 0) {
        const has = `${counted(limit, noun)} at most${isOnOneNode ? ' on a node' : ''}`;
        return warning('over-limit', value, `${place} has ${has}. Ask for fewer.`);
      }
      const others = openPartitions(facts.nodeGroups.filter(onNode), facts);
      const advice = others[0] ? `Use --partition with ${listed(others)}.` : 'Remove the option.';
      return warning('over-limit', value, `${place} has no ${noun}s. ${advice}`);
    }),
  );
}
