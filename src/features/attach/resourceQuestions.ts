// What a job on one node gets, asked part by part.
import { counted } from '../../base/text';
import { formatDuration } from '../../base/units';
import type { Cluster } from '../../cluster/cluster';
import { splitWords } from '../../languages/sbatch/directives';
import { limitMinutes } from '../../languages/sbatch/quantities';
import { leastMinutes, obeying } from '../../sites/jobRules';
import type { Node, Partition } from '../../slurm/sinfo';
import { describeCapacity, describeLimits } from '../setup/partitionText';
import type { Choice, Dialogs } from '../shared/dialogs';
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

export const TITLE = 'New Preset';

export interface Resources {
  readonly sbatchArgs: string[];
  /** A word that could name a preset with them. */
  readonly summary: string;
}

/** Asks for what one node of the cluster can give, with what is free now on top. */
export async function askForResources(
  dialogs: Dialogs,
  cluster: Cluster,
  account: string | undefined,
  take: TakeStep,
): Promise<Resources> {
  const { choose, withStatusProgress } = dialogs;
  const { name } = cluster.config;
  const all = await take(() => withStatusProgress(`Reading ${name}`, partitionsInSight(cluster)));
  if (!all) return take((step) => askForOptions(dialogs, cluster, account, step));
  const open = all.filter(({ availability }) => availability === 'up');
  const partition = cluster.site.slurm.choosesPartition
    ? undefined
    : await take((step) => pickPartition(dialogs, open, step));
  const partitions = partition ? [partition] : open;

  let nodes: readonly Node[] = partitions.flatMap((each) => each.nodes);
  const answers = partition ? [partition.name] : [];
  const titleSoFar = (): string => (answers[0] ? `${TITLE}: ${answers.join(', ')}` : TITLE);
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
    'How many CPUs?',
    forbiddenOptions.includes('cpus-per-task') ? [] : cpuOffers(nodes, wanted.cpus),
    ({ amount }) => counted(amount, 'CPU'),
  );
  const memory = await pick(
    'How much memory?',
    forbiddenOptions.includes('mem') ? [] : memoryOffers(nodes, wanted.gigabytes),
    ({ amount }) => `${amount} GiB`,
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
  const picked = await take((step) => choose(title, 'For how long?', times, step));
  if (picked !== undefined) return picked;
  function findFault(typed: string): string | undefined {
    const minutes = typedMinutes(typed);
    if (minutes === undefined) return 'Type a time such as 45m, 3h or 2:30:00.';
    if (minutes < least) return `The shortest job here has ${formatDuration(least * 60)}.`;
    return maxSeconds !== null && minutes * 60 > maxSeconds
      ? `The longest job here has ${formatDuration(maxSeconds)}.`
      : undefined;
  }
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
  account: string | undefined,
  step: Step,
): Promise<Resources> {
  const [[usual] = []] = candidatesUnseen(site, { wantsGpu: true, account });
  const typed = await askText(
    {
      title: TITLE,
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
    TITLE,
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
