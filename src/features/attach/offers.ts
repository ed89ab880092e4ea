// What a job on one node may ask for. Each answer narrows the nodes for the next question.
import { largest } from '../../base/lists';
import { allowsGpus } from '../../sites/jobRules';
import type { SiteProfile } from '../../sites/profile';
import type { Capacity, Node } from '../../slurm/sinfo';

export interface Offer {
  readonly amount: number;
  /** Whether a node has that much free now, along with all that was chosen before. */
  readonly isFree: boolean;
  /** The nodes that are large enough. Those where it is not free now take no job from here on. */
  readonly nodes: readonly Node[];
}

export interface GpuOffer extends Offer {
  readonly type: string | undefined;
}

const NOTHING: Capacity = { free: 0, total: 0 };

export function gpuOffers(nodes: readonly Node[], site: SiteProfile): GpuOffer[] {
  const types = new Set(nodes.flatMap(({ gpus }) => gpus.map(({ type }) => type)));
  return [...types].flatMap((type) => {
    const capacityOf = ({ gpus }: Node): Capacity =>
      gpus.find((gpu) => gpu.type === type) ?? NOTHING;
    const isWhole = (amount: number): boolean =>
      nodes.some((node) => capacityOf(node).total === amount);
    return offers(nodes, capacityOf, 1)
      .filter(
        ({ amount }) => allowsGpus(site, amount) && (!site.slurm.takesAllGpus || isWhole(amount)),
      )
      .map((offer) => ({ ...offer, type }));
  });
}

export function cpuOffers(nodes: readonly Node[], wanted?: number): Offer[] {
  return offers(nodes, ({ cpus }) => cpus, 1, wanted);
}

/** In whole gigabytes, from what the editor's server needs. */
export function memoryOffers(nodes: readonly Node[], wanted?: number): Offer[] {
  const gigabytes = (megabytes: number): number => Math.floor(megabytes / 1024);
  const capacityOf = ({ megabytes: { free, total } }: Node): Capacity => ({
    free: gigabytes(free),
    total: gigabytes(total),
  });
  return offers(nodes, capacityOf, 2, wanted);
}

/**
 * Powers of two, the most that is free, and the most that a node has. `wanted` comes first, or else
 * as much of it as is free.
 */
function offers(
  all: readonly Node[],
  capacityOf: (node: Node) => Capacity,
  least: number,
  wanted = 0,
): Offer[] {
  const freeOn = (node: Node): number => (node.takesJobs ? capacityOf(node).free : 0);
  const most = largest(all, (node) => capacityOf(node).total);
  const amounts = new Set([largest(all, freeOn), most, Math.min(wanted, most)]);
  for (let amount = least; amount < most; amount *= 2) amounts.add(amount);
  const sorted = [...amounts]
    .filter((amount) => amount >= least)
    .sort((a, b) => a - b)
    .map((amount) => {
      const nodes = all
        .filter((node) => capacityOf(node).total >= amount)
        .map((node) => ({ ...node, takesJobs: freeOn(node) >= amount }));
      return { amount, nodes, isFree: nodes.some(({ takesJobs }) => takesJobs) };
    });
  const enough = sorted.filter(({ amount }) => amount <= wanted);
  const first = enough.findLast(({ isFree }) => isFree) ?? enough.at(-1);
  return first ? [first, ...sorted.filter((offer) => offer !== first)] : sorted;
}

const USUAL_MINUTES = [60, 120, 240, 480, 720, 1440];

/** The usual lengths of a sitting that fit a partition's limit and the site's minimum. */
export function minuteOffers(maxSeconds: number | null, least = 0): number[] {
  const limit = Math.floor((maxSeconds ?? Infinity) / 60);
  return [...new Set(USUAL_MINUTES.map((minutes) => Math.min(Math.max(minutes, least), limit)))];
}
