// What a job on one node gets, asked part by part.
import { counted } from '../../base/text';
import { formatDuration } from '../../base/units';
import type { Cluster } from '../../cluster/cluster';
import { splitWords } from '../../languages/sbatch/directives';
import { limitMinutes } from '../../languages/sbatch/quantities';
import { leastMinutes, obeying } from '../../sites/jobRules';
import type { Node, Partition } from '../../slurm/sinfo';
import { describeCapacity, describeLimits } from '../setup/partitionText';
import type { Choice, Dialogs, ReadTyped } from '../shared/dialogs';
import type { Step, TakeStep } from '../shared/steps';
import {
  candidatesUnseen,
  fairShare,
  needsGpus,
  partitionsInSight,
  SMALL,
} from '../submit/readyChoices';
import { toOptions } from './environment';
import { cpuOffers, gpuOffers, memoryOffers, minuteOffers, type Offer } from './offers';

export interface Resources {
  readonly sbatchArgs: string[];
  /** A word that could name a preset with them. */
  readonly summary: string;
}

/** Asks for what one node of the cluster can give, with what is free now on top. */
export async function askForResources(
  dialogs: Dialogs,
  cluster: Cluster,
  title: string,
  account: string | undefined,
  take: TakeStep,
): Promise<Resources> {
  const { choose, withStatusProgress } = dialogs;
  const { name } = cluster.config;
  const all = await take(() => withStatusProgress(`Reading ${name}`, partitionsInSight(cluster)));
  if (!all) return take((step) => askForOptions(dialogs, cluster, title, account, step));
  const open = all.filter(({ availability }) => availability === 'up');
  const partition = cluster.site.slurm.choosesPartition
    ? undefined
    : await take((step) => pickPartition(dialogs, title, open, step));
  const partitions = partition ? [partition] : open;

  let nodes: readonly Node[] = partitions.flatMap((each) => each.nodes);
  const answers = partition ? [partition.name] : [];
  const titleSoFar = (): string => (answers[0] ? `${title}: ${answers.join(', ')}` : title);
  /** Skipped where the cluster doesn't tell. */
  async function pick<T extends Offer>(
    question: string,
    offers: readonly T[],
    label: (offer: T) => string,
    readTyped?: ReadTyped<T>,
  ): Promise<T | undefined> {
    if (offers.length === 0) return undefined;
    const choices = offers.map((offer) => ({ label: label(offer), value: offer }));
    const offer = await take((step) =>
      choose(
        titleSoFar(),
        question,
        freeFirst(choices, ({ isFree }) => isFree),
        step,
        readTyped,
      ),
    );
    nodes = offer.nodes;
    answers.push(label(offer));
    return offer;
  }

  const { site } = cluster;
  const { forbiddenOptions, gpuRequest } = site.slurm;
  const someGpus = gpuRequest === 'none' ? [] : gpuOffers(nodes, site);
  const isFree = nodes.some(({ takesJobs }) => takesJobs);
  const noGpu = { amount: 0, type: undefined, nodes, isFree };
  const none = needsGpus(site) ? [] : [noGpu];
  const gpus = await pick('Which GPUs?', someGpus[0] ? [...someGpus, ...none] : [], (offer) =>
    offer.amount === 0 ? 'No GPU' : `${offer.amount} × ${offer.type ?? 'GPU'}`,
  );
  const wanted = gpus?.amount ? fairShare(nodes, gpus.amount) : SMALL;
  const cpus = await pick(
    'How many CPUs? Choose, or type a number.',
    forbiddenOptions.includes('cpus-per-task') ? [] : cpuOffers(nodes, wanted.cpus),
    CPUS.label,
    (text) => typedAmount(CPUS, nodes, text),
  );
  const memory = await pick(
    'How much memory? Choose, or type a number of GiB.',
    forbiddenOptions.includes('mem') ? [] : memoryOffers(nodes, wanted.gigabytes),
    MEMORY.label,
    (text) => typedAmount(MEMORY, nodes, text),
  );
  const longest = Math.max(0, ...partitions.map(({ maxSeconds }) => maxSeconds ?? Infinity));
  const least = leastMinutes(site, partition?.name);
  const minutes = await askForMinutes(dialogs, titleSoFar(), least, longest || null, take);

  const count = gpus?.amount ? [gpus.type, gpus.amount].filter(Boolean).join(':') : undefined;
  const options = {
    account,
    partition: partition?.name,
    nodes: 1,
    ntasks: 1,
    [gpuRequest]: count && (gpuRequest === 'gres' ? `gpu:${count}` : count),
    'cpus-per-task': cpus?.amount,
    mem: memory && `${memory.amount}G`,
    time: minutes,
  };
  return {
    sbatchArgs: toOptions(obeying(site, options)),
    summary: count ? (gpus?.type ?? 'gpu') : (partition?.name ?? 'cpu'),
  };
}

interface Quantity {
  /** It also takes a unit that is half typed. */
  readonly pattern: RegExp;
  readonly advice: string;
  readonly offers: (nodes: readonly Node[], wanted?: number) => Offer[];
  readonly label: (offer: Pick<Offer, 'amount'>) => string;
}

const CPUS: Quantity = {
  pattern: /^(\d+) ?(c|cp|cpus?)?$/i,
  advice: 'Type a whole number of CPUs, such as 6.',
  offers: cpuOffers,
  label: ({ amount }) => counted(amount, 'CPU'),
};

const MEMORY: Quantity = {
  pattern: /^(\d+) ?(gi?b?)?$/i,
  advice: 'Type a whole number of GiB, such as 20.',
  offers: memoryOffers,
  label: ({ amount }) => `${amount} GiB`,
};

function typedAmount(
  { pattern, advice, offers, label }: Quantity,
  nodes: readonly Node[],
  text: string,
): Choice<Offer> | string {
  const amount = Number(pattern.exec(text)?.[1]);
  if (!amount) return advice;
  const all = offers(nodes, amount);
  const value = all.find((offer) => offer.amount === amount);
  if (value)
    return { label: label(value), description: value.isFree ? 'free now' : 'would wait', value };
  const amounts = all.map((offer) => offer.amount);
  return `Choose from ${Math.min(...amounts)} to ${label({ amount: Math.max(...amounts) })}.`;
}

async function askForMinutes(
  { choose, askText }: Dialogs,
  title: string,
  least: number,
  maxSeconds: number | null,
  take: TakeStep,
): Promise<number | undefined> {
  const times: Choice<number | undefined>[] = [
    ...minuteOffers(maxSeconds, least).map((value) => ({
      label: formatDuration(value * 60),
      value,
    })),
    { label: 'Type a Time…', group: '', value: undefined },
  ];
  function findFault(typed: string): string | undefined {
    const minutes = typedMinutes(typed);
    if (minutes === undefined) return 'Type a time such as 45m, 3h or 2:30:00.';
    if (minutes < least) return `The shortest job here has ${formatDuration(least * 60)}.`;
    return maxSeconds !== null && minutes * 60 > maxSeconds
      ? `The longest job here has ${formatDuration(maxSeconds)}.`
      : undefined;
  }
  function readTyped(text: string): Choice<number> | string {
    const value = typedMinutes(text) ?? 0;
    return findFault(text) ?? { label: formatDuration(value * 60), value };
  }
  const question = 'For how long? Choose, or type a time such as 90m.';
  const picked = await take((step) => choose(title, question, times, step, readTyped));
  if (picked !== undefined) return picked;
  const prompt = 'The time limit, such as 45m, 3h, 1d 12h or 2:30:00';
  return typedMinutes(await take((step) => askText({ title, prompt }, findFault, step)));
}

/** As we show times, or as sbatch takes them. Not 2:30, which it reads as minutes and seconds. */
export function typedMinutes(text: string): number | undefined {
  const spelled = /^(?:(\d+) ?d)? ?(?:(\d+) ?h)? ?(?:(\d+) ?m(?:in)?)?$/i.exec(text);
  const [, days = 0, hours = 0, minutes = 0] = spelled ?? [];
  const total = /^\d+:\d+$/.test(text)
    ? undefined
    : limitMinutes(spelled ? `${days}-${hours}:${minutes}` : text);
  return total === Infinity ? undefined : total;
}

/** Where the site hides its nodes, we have nothing to list. */
async function askForOptions(
  { askText }: Dialogs,
  { site, config }: Cluster,
  title: string,
  account: string | undefined,
  step: Step,
): Promise<Resources> {
  const [[usual] = []] = candidatesUnseen(site, { wantsGpu: true, account });
  const typed = await askText(
    {
      title,
      prompt: `The job's sbatch options. ${config.name} hides its nodes, so see its manual for what they have.`,
      value: usual?.sbatchArgs.join(' '),
    },
    (text) => (text.startsWith('-') ? undefined : 'Type options such as --time=2:00:00.'),
    step,
  );
  return { sbatchArgs: splitWords(typed), summary: 'work' };
}

async function pickPartition(
  { choose }: Dialogs,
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
