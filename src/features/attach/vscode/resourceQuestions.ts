import { counted } from '../../../base/text';
import { formatDuration } from '../../../base/units';
import type { Cluster } from '../../../cluster/cluster';
import type { Node, Partition } from '../../../slurm/sinfo';
import { describeCapacity, describeLimits } from '../../setup/partitionText';
import type { Step, TakeStep } from '../../shared/steps';
import type { Choice } from '../../shared/dialogs';
import { choose } from '../../shared/vscode/ask';
import { pickAccount } from '../../shared/pickers';
import { dialogs } from '../../shared/vscode/dialogs';
import { withStatusProgress } from '../../shared/vscode/progress';
import { toOptions } from '../environment';
import { cpuOffers, gpuOffers, memoryOffers, minuteOffers, type Offer } from '../offers';

export interface Resources {
  readonly sbatchArgs: string[];
  /** A word that could name a preset with them. */
  readonly summary: string;
}

/** Asks for what one node of the cluster can give, with what is free now on top. */
export async function askForResources(
  cluster: Cluster,
  title: string,
  take: TakeStep,
): Promise<Resources> {
  const { name } = cluster.config;
  await take(() => withStatusProgress(`Connecting to ${name}`, cluster.connect()));
  const all = await take(() => withStatusProgress(`Reading ${name}`, cluster.partitions.refresh()));
  const account = await take((step) => pickAccount(dialogs, cluster, step));
  const open = all.filter(({ availability }) => availability === 'up');
  const partition = cluster.site.slurm.choosesPartition
    ? undefined
    : await take((step) => pickPartition(title, open, step));
  const partitions = partition ? [partition] : open;

  let nodes: readonly Node[] = partitions.flatMap((each) => each.nodes);
  const answers = partition ? [partition.name] : [];
  const titleSoFar = (): string => (answers[0] ? `${title}: ${answers.join(', ')}` : title);
  /** Skipped where the cluster doesn't tell. */
  async function pick<T extends Offer>(
    question: string,
    offers: readonly T[],
    label: (offer: T) => string,
  ): Promise<T | undefined> {
    if (offers.length === 0) return undefined;
    const choices = offers.map((offer) => ({ label: label(offer), value: offer }));
    const offer = await take((step) =>
      choose(
        titleSoFar(),
        question,
        freeFirst(choices, ({ isFree }) => isFree),
        step,
      ),
    );
    nodes = offer.nodes;
    answers.push(label(offer));
    return offer;
  }

  const someGpus = gpuOffers(nodes);
  const isFree = nodes.some(({ takesJobs }) => takesJobs);
  const noGpu = { amount: 0, type: undefined, nodes, isFree };
  const gpus = await pick('Which GPUs?', someGpus[0] ? [...someGpus, noGpu] : [], (offer) =>
    offer.amount === 0 ? 'No GPU' : `${offer.amount} × ${offer.type ?? 'GPU'}`,
  );
  const cpus = await pick('How many CPUs?', cpuOffers(nodes), ({ amount }) =>
    counted(amount, 'CPU'),
  );
  const memory = await pick(
    'How much memory?',
    memoryOffers(nodes),
    ({ amount }) => `${amount} GiB`,
  );
  const longest = Math.max(0, ...partitions.map(({ maxSeconds }) => maxSeconds ?? Infinity));
  const times = minuteOffers(longest || null).map((value) => ({
    label: formatDuration(value * 60),
    value,
  }));
  const minutes = await take((step) => choose(titleSoFar(), 'For how long?', times, step));

  const gres = gpus?.amount ? ['gpu', gpus.type, gpus.amount].filter(Boolean).join(':') : undefined;
  const options = {
    account,
    partition: partition?.name,
    nodes: 1,
    ntasks: 1,
    gres,
    'cpus-per-task': cpus?.amount,
    mem: memory && `${memory.amount}G`,
    time: minutes,
  };
  return {
    sbatchArgs: toOptions(options),
    summary: gres ? (gpus?.type ?? 'gpu') : (partition?.name ?? 'cpu'),
  };
}

async function pickPartition(
  title: string,
  partitions: readonly Partition[],
  step: Step,
): Promise<Partition | undefined> {
  if (partitions.length < 2) return partitions[0];
  const choices = partitions.map((partition) => ({
    label: partition.name,
    description: describeCapacity(partition),
    detail: describeLimits(partition),
    value: partition,
  }));
  return choose(
    title,
    'Which partition?',
    freeFirst(choices, ({ cpus }) => cpus.free > 0),
    step,
  );
}

/** What is taken stays on the list, below the rest, or a busy cluster would offer nothing. */
function freeFirst<T>(choices: readonly Choice<T>[], isFree: (value: T) => boolean): Choice<T>[] {
  return choices
    .toSorted((a, b) => Number(isFree(b.value)) - Number(isFree(a.value)))
    .map((choice) => ({ ...choice, group: isFree(choice.value) ? 'Free now' : 'Would wait' }));
}
