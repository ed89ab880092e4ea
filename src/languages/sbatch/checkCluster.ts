import { counted } from '../../base/text';
import { sum } from '../../base/units';
import type { SiteProfile } from '../../sites/profile';
import {
  accountNames,
  featuresOf,
  gpuTypesOf,
  nodeNames,
  partitionNames,
  qosNames,
  type ClusterFacts,
  type NodeGroup,
} from '../../slurm/facts';
import { parseGpus } from '../../slurm/gpus';
import { expandHostlist } from '../../slurm/hostlist';
import { cited, info, replaceWith, warning, type Finding } from '../findings';
import { at, lineAt, wholeLine, type Fragment } from '../spans';
import { suggest } from '../spelling';
import { itemsOf } from './checkOptions';
import { gpuRequests } from './gpuRequests';
import {
  describeMinutes,
  formatLimit,
  formatMegabytes,
  limitMinutes,
  megabytes,
} from './quantities';
import { optionSpan, valueOf, type Component, type Script } from './script';

// All of these are warnings: the facts may be old, a site's plugin may rewrite the request, and
// the command line may add to it.

export function checkSite({ text, components, directives }: Script, site: SiteProfile): Finding[] {
  const [{ final }] = components;
  const anchor = directives[0] ?? lineAt(text, 0);
  const findings = site.slurm.requiredOptions
    .map((names) => [names].flat())
    .filter((names) => !names.some((name) => final.has(name)))
    .map((names) => {
      const options = names.map((name) => `--${name}`);
      const message = `${site.name} needs ${options.join(' or ')} for every job.`;
      const line = `#SBATCH ${options[0] ?? ''}=`;
      const end = wholeLine(text, anchor).end;
      const fix = replaceWith(
        at(end),
        end === anchor.end ? `\n${line}` : `${line}\n`,
        `Add ${line}`,
      );
      return warning('site-rule', anchor, message, fix);
    });
  const partition = final.get('partition');
  if (!partition || !site.slurm.choosesPartition) return findings;
  const message = `At ${site.name} the scheduler picks the partition. Leave this out.`;
  return [...findings, info('site-rule', optionSpan(partition), message)];
}

export function checkCluster(
  component: Component,
  name: string,
  facts: ClusterFacts,
  site: SiteProfile | undefined,
): Finding[] {
  if (component.final.has('clusters')) return [];
  const partitions = valueOf(component, 'partition')?.text.split(',');
  const isChosenForUs = site?.slurm.choosesPartition ?? false;
  const groups = facts.nodeGroups.filter(
    (group) => partitions?.includes(group.partition) ?? (group.isDefault || isChosenForUs),
  );
  const [only, ...others] = partitionNames(groups);
  const place = only === undefined || others.length > 0 ? name : `Partition ${only} of ${name}`;
  return [
    ...checkNames(component, name, facts, isChosenForUs),
    ...checkPlugins(component, name, facts),
    ...checkQosTime(component, facts),
    ...(groups.length > 0 ? checkLimits(component, place, groups) : []),
    ...(groups.length > 0 ? checkGpus(component, place, groups) : []),
  ];
}

/** An empty list of names means that the cluster would not say. */
function notAmong(words: readonly Fragment[], known: readonly string[], lead: string): Finding[] {
  if (known.length === 0) return [];
  return words
    .filter(({ text }) => !known.includes(text))
    .map((word) => {
      const { advice, fix } = suggest(word.text, word, known);
      return warning('not-on-cluster', word, `${lead} ${cited(word)}. ${advice}`, fix);
    });
}

function checkNames(
  component: Component,
  name: string,
  facts: ClusterFacts,
  isChosenForUs: boolean,
): Finding[] {
  const items = (option: string, item?: RegExp): Fragment[] => {
    const value = valueOf(component, option);
    return value ? itemsOf(value, item) : [];
  };
  // Accounting ignores case.
  const lowered = (option: string): Fragment[] =>
    items(option).map((item) => ({ ...item, text: item.text.toLowerCase() }));
  const accounts = [...accountNames(facts), ...facts.accounts.map(({ account }) => account)];
  const edfNames = items('environment').filter(({ text }) => !/^[./]|\.toml$/.test(text));
  const features = items('constraint', /(?<![*\w])[\w.:=-]+/g);
  const partitions = isChosenForUs ? [] : partitionNames(facts.nodeGroups);
  return [
    ...notAmong(items('partition'), partitions, `${name} has no partition`),
    ...notAmong(lowered('account'), [...new Set(accounts)], `On ${name} you have no account`),
    ...notAmong(lowered('qos'), qosNames(facts), `On ${name} you have no QOS`),
    ...notAmong(features, featuresOf(facts.nodeGroups), `No node of ${name} has the feature`),
    ...notAmong(edfNames, facts.edfNames, `On ${name} you have no EDF`),
    ...['nodelist', 'exclude'].flatMap((option) => {
      const value = valueOf(component, option);
      if (!value || !isModestHostlist(value.text) || facts.nodeGroups.length === 0) return [];
      const known = nodeNames(facts);
      const node = expandHostlist(value.text).find((host) => !known.has(host));
      if (node === undefined) return [];
      return warning('not-on-cluster', value, `${name} has no node ${cited(node)}.`);
    }),
  ];
}

/** sbatch's help leaves out a few of its own options, but none that a plugin adds. */
function checkPlugins({ options }: Component, name: string, facts: ClusterFacts): Finding[] {
  if (facts.options.length === 0) return [];
  return options
    .filter(({ spec }) => spec.isPlugin && !facts.options.includes(`--${spec.name}`))
    .map((option) => {
      const message = `sbatch on ${name} doesn't list this option, which is for ${option.spec.only ?? ''}.`;
      return warning('not-on-cluster', option, message);
    });
}

const MAX_HOSTS = 20_000;
const MAX_HOSTLIST_LENGTH = 2000;

/** A list in a file may name billions of hosts, or be the path of a file of them. */
function isModestHostlist(list: string): boolean {
  if (list.length > MAX_HOSTLIST_LENGTH) return false;
  const ranges = [...list.matchAll(/(\d+)-(\d+)(?=[,\]])/g)];
  const hosts = sum(ranges.map(([, first, last]) => Math.abs(Number(last) - Number(first))));
  return hosts <= MAX_HOSTS && !/\/|\][^,]*\[/.test(list);
}

function most(groups: readonly NodeGroup[], measure: (group: NodeGroup) => number): number {
  return groups.reduce((largest, group) => Math.max(largest, measure(group)), 0);
}

function checkTime(component: Component, subject: string, limit: number): Finding[] {
  const time = valueOf(component, 'time');
  const minutes = limitMinutes(time?.text ?? '');
  if (!time || minutes === undefined || minutes <= limit || minutes === Infinity) return [];
  if (component.final.has('time-min')) return [];
  const message = `${subject} allows ${describeMinutes(limit)} at most, so this job would not start.`;
  return [warning('over-limit', time, message, replaceWith(time, formatLimit(limit)))];
}

function checkQosTime(component: Component, { qosLimits }: ClusterFacts): Finding[] {
  const qos = qosLimits.find(({ name }) => name === valueOf(component, 'qos')?.text);
  return qos ? checkTime(component, `QOS ${qos.name}`, qos.maxMinutes) : [];
}

function checkLimits(component: Component, place: string, groups: readonly NodeGroup[]): Finding[] {
  const count = (option: string): number => parseInt(valueOf(component, option)?.text ?? '1', 10);
  const memory = (option: string): number => megabytes(valueOf(component, option)?.text ?? '') ?? 0;
  const over = (option: string, wanted: number, limit: number, has: string): Finding[] => {
    const value = valueOf(component, option);
    if (!value || !(wanted > limit)) return [];
    return [warning('over-limit', value, `${place} has ${has} at most. Ask for less.`)];
  };

  const cpus = count('cpus-per-task') * count('ntasks-per-node');
  const cpuOption = component.final.has('cpus-per-task') ? 'cpus-per-task' : 'ntasks-per-node';
  const maxCpus = component.final.has('overcommit')
    ? Infinity
    : most(groups, (group) => group.cpus);
  const maxMemory = most(groups, (group) => group.megabytes);
  const hasMemory = `${formatMegabytes(maxMemory)} of memory on a node`;
  const maxNodes = Math.min(
    sum(groups.map((group) => group.nodeCount)),
    most(groups, (group) => group.maxNodes ?? Infinity),
  );
  return [
    ...checkTime(
      component,
      place,
      most(groups, (group) => group.maxMinutes ?? Infinity),
    ),
    ...over('nodes', count('nodes'), maxNodes, `${counted(maxNodes, 'node')} for a job`),
    ...over(cpuOption, cpus, maxCpus, `${counted(maxCpus, 'CPU')} on a node`),
    ...over('mem', memory('mem'), maxMemory, hasMemory),
    ...over('mem-per-cpu', memory('mem-per-cpu') * cpus, maxMemory, hasMemory),
  ];
}

function checkGpus(component: Component, place: string, groups: readonly NodeGroup[]): Finding[] {
  const types = gpuTypesOf(groups);
  return gpuRequests(component).flatMap(({ value, gres, isOnOneNode }) =>
    parseGpus(gres).flatMap(({ type, count }) => {
      const onNode = (group: NodeGroup): number =>
        sum(parseGpus(group.gres).map((gpus) => (!type || gpus.type === type ? gpus.count : 0)));
      const limit = isOnOneNode
        ? most(groups, onNode)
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
