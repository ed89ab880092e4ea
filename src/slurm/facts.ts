import * as v from 'valibot';
import { script, type RemoteCommand } from '../remote/command';
import { records } from '../remote/rawText';
import edfNamesScript from './edfNames.sh';
import { parseGpus } from './gpus';
import { expandHostlist } from './hostlist';
import { accountingTable, present, table } from './query';
import { licenseSchema, partitionRulesSchema, settingsSchema } from './rules';
import { parseDuration } from './time';

const names = v.array(v.string());

/** Nodes of one partition that are built alike. A limit is null where there is none. */
const nodeGroup = v.object({
  partition: v.string(),
  isDefault: v.boolean(),
  maxMinutes: v.nullable(v.number()),
  maxNodes: v.nullable(v.number()),
  hostlist: v.string(),
  nodeCount: v.number(),
  cpus: v.number(),
  megabytes: v.number(),
  gres: v.string(),
  features: names,
  sockets: v.optional(v.number()),
  threadsPerCore: v.optional(v.number()),
  diskMegabytes: v.optional(v.number()),
});

const qosLimit = v.object({
  name: v.string(),
  maxMinutes: v.nullable(v.number()),
  /** The most that one job can have, as in `cpu=8,gres/gpu=2`. A resource may come twice. */
  most: v.optional(v.string()),
});

/** What is optional is absent where the cluster would not say. */
export const factsSchema = v.object({
  nodeGroups: v.array(nodeGroup),
  accounts: v.array(v.object({ account: v.string(), qos: v.pipe(names, v.readonly()) })),
  qosLimits: v.array(qosLimit),
  edfNames: names,
  /** The long options of its sbatch, with those that plugins add. */
  options: names,
  settings: v.optional(settingsSchema),
  partitions: v.optional(v.array(partitionRulesSchema)),
  reservations: v.optional(names),
  licenses: v.optional(v.array(licenseSchema)),
  defaultAccount: v.optional(v.string()),
});

/** What a script may ask of a cluster. It changes so seldom that it is read once per login. */
export type ClusterFacts = v.InferOutput<typeof factsSchema>;
export type NodeGroup = v.InferOutput<typeof nodeGroup>;

export function nodeGroups(): RemoteCommand<NodeGroup[]> {
  return table(
    ['sinfo', '--all', '--exact'],
    [
      'Partition',
      'Time',
      'Size',
      'NodeList',
      'Nodes',
      'CPUs',
      'Memory',
      'Gres',
      'Features',
      'SocketCoreThread',
      'Disk',
    ],
    (rows) =>
      rows.map((row) => ({
        partition: row.Partition.replace(/\*$/, ''),
        isDefault: row.Partition.endsWith('*'),
        maxMinutes: minutesIn(row.Time),
        maxNodes: Number(row.Size.split('-').at(-1)) || null,
        hostlist: row.NodeList,
        nodeCount: parseInt(row.Nodes, 10) || 0,
        cpus: parseInt(row.CPUs, 10) || 0,
        megabytes: parseInt(row.Memory, 10) || 0,
        gres: present(row.Gres) ?? '',
        features: present(row.Features)?.split(',') ?? [],
        sockets: parseInt(row.SocketCoreThread, 10) || undefined,
        threadsPerCore: parseInt(row.SocketCoreThread.split(':')[2] ?? '', 10) || undefined,
        diskMegabytes: parseInt(row.Disk, 10) || 0,
      })),
  );
}

function minutesIn(duration: string): number | null {
  const seconds = parseDuration(duration);
  return seconds === null ? null : Math.ceil(seconds / 60);
}

/** Empty where a site keeps no accounting, or hides it. */
export function qosLimits(): RemoteCommand<ClusterFacts['qosLimits']> {
  const format = 'format=Name,MaxWall,MaxTRES,MaxTRESPU';
  return accountingTable(['sacctmgr', 'show', 'qos', format], (rows) =>
    rows.flatMap(([name = '', wall = '', ...amounts]) => {
      const maxMinutes = minutesIn(wall);
      const most = amounts.filter(Boolean).join();
      if (most) return { name, maxMinutes, most };
      return maxMinutes ? { name, maxMinutes } : [];
    }),
  );
}

export function sbatchOptions(): RemoteCommand<string[]> {
  return {
    argv: ['sbatch', '--help'],
    parse: ({ stdout }) => unique(stdout.toString().match(/(?<=^ +(-\w, )?)--[\w-]+/gm) ?? []),
  };
}

export function edfNames(): RemoteCommand<string[]> {
  return {
    ...script('edf-names', edfNamesScript, []),
    parse: ({ stdout }) => unique(records(stdout)),
  };
}

function unique(items: readonly string[]): string[] {
  return [...new Set(items)];
}

export function partitionNames(groups: readonly NodeGroup[]): string[] {
  return unique(groups.map(({ partition }) => partition));
}

export function featuresOf(groups: readonly NodeGroup[]): string[] {
  return unique(groups.flatMap(({ features }) => features));
}

export function gpuTypesOf(groups: readonly NodeGroup[]): string[] {
  return unique(groups.flatMap(({ gres }) => parseGpus(gres)).flatMap(({ type }) => type ?? []));
}

/**
 * Where an account comes as both NAME_cpu and NAME_gpu, users write NAME and the site picks. They
 * do the same there for an account that has only one of the two.
 */
export function accountNames({
  accounts,
}: {
  readonly accounts: readonly { readonly account: string }[];
}): string[] {
  const all = accounts.map(({ account }) => account);
  const isSplit = all.some(
    (name) => name.endsWith('_cpu') && all.includes(`${name.slice(0, -4)}_gpu`),
  );
  return isSplit ? unique(all.map((name) => name.replace(/_[cg]pu$/, ''))) : all;
}

export function qosNames({ accounts }: ClusterFacts): string[] {
  return unique(accounts.flatMap(({ qos }) => qos));
}

const expanded = new WeakMap<ClusterFacts, ReadonlySet<string>>();

/** Remembered, since a large cluster has thousands and each keystroke may ask. */
export function nodeNames(facts: ClusterFacts): ReadonlySet<string> {
  const nodes =
    expanded.get(facts) ??
    new Set(facts.nodeGroups.flatMap(({ hostlist }) => expandHostlist(hostlist)));
  expanded.set(facts, nodes);
  return nodes;
}
