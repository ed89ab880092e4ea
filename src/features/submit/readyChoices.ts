// Jobs that suit the live cluster and obey its site's rules, for a user who would rather not be asked.
import pMap from 'p-map';
import { HpcError } from '../../base/errors';
import { distinctBy } from '../../base/lists';
import { counted } from '../../base/text';
import { formatDuration } from '../../base/units';
import type { Cluster } from '../../cluster/cluster';
import { gpusFrom, leastMinutes, obeying, siteOptions, takes } from '../../sites/jobRules';
import type { SiteProfile } from '../../sites/profile';
import { isHidden } from '../../slurm/query';
import { together, type Node, type Partition } from '../../slurm/sinfo';
import { toOptions } from '../attach/environment';
import { listAccounts } from '../shared/pickers';
import { estimateStart, type Start } from './estimates';

const MINUTES = 60;
export const SMALL = { cpus: 2, gigabytes: 8, minutes: MINUTES };
const LARGER = { cpus: 8, gigabytes: 32, minutes: 4 * MINUTES };
/** With a GPU on nodes that we can't see. Few have less than this for each. */
const BESIDE_UNSEEN_GPU = { cpus: 4, gigabytes: 16 };
const MAX_GPU_TYPES = 3;
/** For each choice. sinfo doesn't tell which are closed to the user, and each try costs the scheduler. */
const MAX_TRIED_PARTITIONS = 3;
const GPU_SLICE = /\dg\.\d+gb/;

export interface ReadyChoice {
  /** Such as "1 × a100, 8 CPUs, 31 GiB, 1h". */
  readonly name: string;
  readonly hasGpus: boolean;
  readonly gpuType?: string;
  readonly partition?: string;
  readonly sbatchArgs: string[];
  /** Absent unless Slurm has accepted a trial of it. */
  readonly start?: Start;
}

export interface Wishes {
  /** Puts the choices with a GPU first. */
  readonly wantsGpu: boolean;
  readonly account?: string;
}

/** The best first. What Slurm refuses is left out, unless it refuses all, as for lack of an account. */
export async function readyChoices(cluster: Cluster, wishes: Wishes): Promise<ReadyChoice[]> {
  const { site } = cluster;
  const { loginOptions } = await cluster.connect();
  const [partitions, accounts] = await Promise.all([
    partitionsInSight(cluster),
    site.slurm.requiredOptions.includes('account') ? listAccounts(cluster) : [],
  ]);
  const account = wishes.account ?? (accounts.length === 1 ? accounts[0] : undefined);
  const all = partitions
    ? candidatesOn(site, partitions, { ...wishes, account }, loginOptions?.partition)
    : candidatesUnseen(site, { ...wishes, account });

  async function firstAccepted(candidates: readonly ReadyChoice[]): Promise<ReadyChoice[]> {
    for (const choice of candidates) {
      const start = await estimateStart(cluster, Buffer.from('#!/bin/sh\n'), choice.sbatchArgs);
      if (start.obstacle === undefined) return [{ ...choice, start }];
    }
    return [];
  }
  const accepted = (await pMap(all, firstAccepted, { concurrency: 2 })).flat();
  const choices = accepted[0] ? accepted : all.flatMap((candidates) => candidates.slice(0, 1));
  return distinctBy(choices, ({ name }) => name);
}

/** Undefined where the site hides them, or their nodes. */
export function partitionsInSight(cluster: Cluster): Promise<readonly Partition[] | undefined> {
  return cluster.partitions.refresh().catch((error: unknown) => {
    if (error instanceof HpcError && isHidden(error)) return undefined;
    throw error;
  });
}

/** With no nodes to go by, they are of usual sizes, on the partition that the site or Slurm picks. */
export function candidatesUnseen(
  site: SiteProfile,
  { wantsGpu, account }: Wishes,
): ReadyChoice[][] {
  const form = (size: Size): ReadyChoice[] => {
    const name = siteOptions(site, size.gpus !== undefined).partition;
    return [choiceFor(site, { name, nodes: [], maxSeconds: null }, size, account)];
  };
  const count = takes(site, 'gpus') ? gpusFrom(site, 1) : undefined;
  const canHaveGpus = count !== undefined || site.slurm.gpuOptions.partition !== undefined;
  const gpus = canHaveGpus
    ? [form({ ...BESIDE_UNSEEN_GPU, minutes: MINUTES, gpus: { count } })]
    : [];
  const cpus = needsGpus(site) ? [] : [SMALL, LARGER].map(form);
  return wantsGpu ? [...gpus, ...cpus] : [...cpus, ...gpus];
}

export function needsGpus({ slurm }: SiteProfile): boolean {
  return slurm.requiredOptions.flat().includes('gpus-per-node');
}

/** For each choice, its form on each partition that suits it, the best first. */
export function candidatesOn(
  site: SiteProfile,
  partitions: readonly Partition[],
  { wantsGpu, account }: Wishes,
  usualPartition?: string,
): ReadyChoice[][] {
  const { gpuRequest, gpuOptions, choosesPartition } = site.slurm;
  const open = partitions.filter(({ availability }) => availability === 'up');

  function forms(
    hasGpus: boolean,
    suits: (node: Node) => boolean,
    sizeOn: (nodes: readonly Node[]) => Size,
  ): ReadyChoice[] {
    const named = siteOptions(site, hasGpus).partition ?? usualPartition;
    const suitable = open
      .map((partition) => ({ ...partition, nodes: partition.nodes.filter(suits) }))
      .filter(({ nodes }) => nodes.length > 0);
    const places: Place[] = choosesPartition
      ? suitable.slice(0, 1).map(() => asOne(suitable))
      : ranked(suitable, named, hasGpus).slice(0, MAX_TRIED_PARTITIONS);
    return places.map((place) => choiceFor(site, place, sizeOn(place.nodes), account));
  }

  const cpus = needsGpus(site)
    ? []
    : [SMALL, LARGER].map((size) =>
        forms(
          false,
          () => true,
          () => size,
        ),
      );
  const gpus = gpuTypesIn(open).map((type) =>
    forms(
      true,
      (node) => countOf(node, type) >= gpusFrom(site, 1),
      (nodes) => gpuShare(site, nodes, type),
    ),
  );
  // There, GPUs come with the partition, and Slurm may know nothing of them.
  const gpuPartition = open.find(({ name }) => name === gpuOptions.partition);
  if (gpuRequest === 'none' && gpuPartition && !gpus[0])
    gpus.push([choiceFor(site, gpuPartition, { ...LARGER, minutes: MINUTES, gpus: {} }, account)]);
  const some = gpus.filter((candidates) => candidates[0]).slice(0, MAX_GPU_TYPES);
  return (wantsGpu ? [...some, ...cpus] : [...cpus, ...some]).filter((candidates) => candidates[0]);
}

interface Size {
  readonly cpus: number;
  readonly gigabytes: number;
  readonly minutes: number;
  readonly gpus?: { readonly count?: number; readonly type?: string };
}

/** A partition with its suitable nodes, or all of them where the scheduler picks. */
type Place = Pick<Partition, 'nodes' | 'maxSeconds'> & { readonly name?: string };

function asOne(partitions: readonly Partition[]): Place {
  return {
    nodes: partitions.flatMap(({ nodes }) => nodes),
    maxSeconds: Math.max(...partitions.map(({ maxSeconds }) => maxSeconds ?? Infinity)),
  };
}

function countOf({ gpus }: Node, type: string | undefined): number {
  return gpus.find((gpu) => gpu.type === type)?.total ?? 0;
}

function least(nodes: readonly Node[], amountOf: (node: Node) => number): number {
  return nodes.reduce((min, node) => Math.min(min, amountOf(node)), Infinity);
}

/** Whole GPUs before slices of one, those that are free before the rest, and then the commonest. */
function gpuTypesIn(partitions: readonly Partition[]): (string | undefined)[] {
  const nodes = distinctBy(
    partitions.flatMap((one) => one.nodes),
    ({ name }) => name,
  );
  const all = nodes.flatMap(({ gpus }) => gpus);
  return [...new Set(all.map(({ type }) => type))]
    .map((type) => ({ type, ...together(all.filter((gpu) => gpu.type === type)) }))
    .sort(
      (a, b) =>
        Number(GPU_SLICE.test(a.type ?? '')) - Number(GPU_SLICE.test(b.type ?? '')) ||
        Math.sign(b.free) - Math.sign(a.free) ||
        b.total - a.total,
    )
    .map(({ type }) => type);
}

/** The fewest GPUs that the site allows, with as large a part of their node's CPUs and memory. */
function gpuShare(site: SiteProfile, nodes: readonly Node[], type: string | undefined): Size {
  const { takesAllGpus } = site.slurm;
  const count = takesAllGpus ? least(nodes, (node) => countOf(node, type)) : gpusFrom(site, 1);
  return { gpus: { count, type }, ...fairShare(nodes, count), minutes: MINUTES };
}

/** What goes with so many GPUs on any of these nodes, if each GPU has an equal part. */
export function fairShare(nodes: readonly Node[], count: number): Pick<Size, 'cpus' | 'gigabytes'> {
  const share = (amountOf: (node: Node) => number): number =>
    Math.max(
      1,
      Math.floor(least(nodes, (node) => (amountOf(node) * count) / together(node.gpus).total)),
    );
  return {
    cpus: share(({ cpus }) => cpus.total),
    gigabytes: share(({ megabytes }) => megabytes.total / 1024),
  };
}

function ranked(
  partitions: readonly Partition[],
  named: string | undefined,
  hasGpus: boolean,
): Partition[] {
  const merits = ({ name, isDefault, maxSeconds, cpus, nodes }: Partition): boolean[] => [
    name === named,
    (maxSeconds ?? Infinity) >= MINUTES * 60,
    // A job with no GPU would keep others from those of its node.
    hasGpus || nodes.some(({ gpus }) => gpus.length === 0),
    isDefault,
    !/preempt|scav|requeue|debug|test|dev|interactive/i.test(name),
    cpus.free > 0,
  ];
  const score = (partition: Partition): number =>
    merits(partition).reduce((total, has) => total * 2 + Number(has), 0);
  return partitions.toSorted((a, b) => score(b) - score(a) || b.nodes.length - a.nodes.length);
}

function choiceFor(site: SiteProfile, place: Place, size: Size, account?: string): ReadyChoice {
  const { nodes, name: partition } = place;
  const { gpus } = size;
  const most = (amountOf: (node: Node) => number): number =>
    nodes[0] ? -least(nodes, (node) => -amountOf(node)) : Infinity;
  const cpus = Math.min(
    size.cpus,
    most((node) => node.cpus.total),
  );
  // Slurm says 1 MB of a node whose memory it doesn't track.
  const gigabytes = Math.min(
    size.gigabytes,
    Math.floor(most((node) => node.megabytes.total) / 1024),
  );
  const limit = Math.floor((place.maxSeconds ?? Infinity) / 60);
  const minutes = Math.max(Math.min(size.minutes, limit), leastMinutes(site, partition));
  const request = site.slurm.gpuRequest;
  const amount = [gpus?.type, gpus?.count].filter(Boolean).join(':');
  const values = obeying(site, {
    ...siteOptions(site, gpus !== undefined),
    ...(account && { account }),
    ...(partition && { partition }),
    nodes: 1,
    ntasks: 1,
    ...(gpus &&
      takes(site, 'gpus') && { [request]: request === 'gres' ? `gpu:${amount}` : amount }),
    'cpus-per-task': cpus,
    mem: gigabytes > 0 ? `${gigabytes}G` : undefined,
    time: minutes,
  });
  const parts = [
    gpus && (gpus.count ? `${gpus.count} × ${gpus.type ?? 'GPU'}` : 'A GPU node'),
    values['cpus-per-task'] && counted(cpus, 'CPU'),
    values.mem && `${gigabytes} GiB`,
    formatDuration(minutes * 60),
  ];
  const name = parts.filter(Boolean).join(', ');
  return {
    name,
    hasGpus: gpus !== undefined,
    gpuType: gpus?.type,
    partition,
    sbatchArgs: toOptions(values),
  };
}
