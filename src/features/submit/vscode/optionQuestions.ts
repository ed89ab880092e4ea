// Each question returns an sbatch option's value, or nothing for no override.
import { OPTION_BY_NAME } from '../../../languages/sbatch/options';
import { valueTypeOf } from '../../../languages/sbatch/values';
import { splitLine } from '../../../languages/sbatch/words';
import { fragment } from '../../../languages/spans';
import { isOver, submittedId } from '../../../slurm/job';
import { stateInWords } from '../../../slurm/reasons';
import { describeCapacity } from '../../setup/partitionText';
import { askText, choose } from '../../shared/vscode/ask';
import { notify } from '../../shared/vscode/messages';
import { listAccounts } from '../../shared/pickers';
import { withProgress } from '../../shared/vscode/progress';
import { describeStart, estimateStarts, type Start } from '../estimates';
import type { Draft } from './draft';

const CONDITIONS = {
  afterok: 'has succeeded',
  afterany: 'has ended in any way',
  afternotok: 'has failed',
  after: 'has started',
};

export function askForValue(name: string, value: string | undefined): Promise<string> {
  const spec = OPTION_BY_NAME.get(name);
  const { accepts, expected } = spec ? valueTypeOf(spec) : {};
  const prompt = `${spec?.description ?? ''} Leave it empty for no override.`;
  return askText({ title: `--${name}`, prompt, value }, (typed) =>
    !typed || (accepts?.test(typed) ?? true)
      ? undefined
      : `It takes ${expected ?? 'another value'}.`,
  );
}

/** Offers what the cluster has, and takes any other value too. */
async function askAmong(
  name: string,
  value: string | undefined,
  known: readonly string[],
): Promise<string> {
  if (known.length === 0) return askForValue(name, value);
  const picked = await choose<string | undefined>(`--${name}`, 'The cluster has these', [
    ...known.map((label) => ({ label, value: label })),
    { label: 'Type a Value…', description: value, group: '', value: undefined },
    { label: 'No Override', group: '', value: '' },
  ]);
  return picked ?? askForValue(name, value);
}

export async function askForAccount(
  { cluster }: Draft,
  value: string | undefined,
): Promise<string> {
  return askAmong('account', value, await listAccounts(cluster));
}

/** Offers each type of GPU, in the number that the job asks for now. */
export async function askForGpus(
  { cluster }: Draft,
  name: string,
  value: string | undefined,
): Promise<string> {
  // One of these would drop whatever else the job asks for there.
  const hasOthers = value?.includes(',') || (name === 'gres' && value?.startsWith('gpu') === false);
  if (hasOthers) return askForValue(name, value);
  await cluster.connect();
  const partitions = await cluster.partitions.latest();
  const types = new Set(partitions.flatMap(({ gpuTypes }) => gpuTypes));
  const count = /(?:^|:)(\d+)$/.exec(value ?? '')?.[1] ?? '1';
  const prefix = name === 'gres' ? 'gpu:' : '';
  return askAmong(
    name,
    value,
    [...types].map((type) => `${prefix}${type}:${count}`),
  );
}

export function askForWords(title: string, prompt: string, value: string): Promise<string> {
  return askText({ title, prompt, value }, (typed) => {
    const { code, findings } = splitLine(fragment(typed, 0));
    if (findings[0]?.code === 'unclosed-quote') return 'A quote is never closed.';
    const isWhole = code.text === typed && !findings.some(({ severity }) => severity === 'error');
    return isWhole
      ? undefined
      : 'Quote a word with a # or a leading colon, and leave out empty ones.';
  });
}

function groupOf({ obstacle, isUnasked }: Start): string {
  if (isUnasked) return 'May fit';
  return obstacle === undefined ? 'Fits' : 'Does not fit';
}

export async function askForPartition(
  { cluster, content, isBatchScript }: Draft,
  sbatchArgs: readonly string[],
): Promise<string> {
  const script = isBatchScript ? content : Buffer.from('#!/bin/sh\n');
  const starts = await withProgress('Asking Slurm when it would start', ({ signal }) =>
    estimateStarts(cluster, script, sbatchArgs, signal),
  );
  const [first] = starts;
  if (first && !first.partition) {
    notify(
      'Information',
      `${cluster.site.name} chooses the partition for this job (${describeStart(first)}).`,
    );
    return '';
  }
  const choices = starts.flatMap(({ partition, ...start }) =>
    partition
      ? {
          label: partition.name,
          description: describeStart(start),
          detail: start.obstacle === undefined ? describeCapacity(partition) : undefined,
          group: groupOf(start),
          value: partition.name,
        }
      : [],
  );
  return choose('--partition', 'Which partition?', [
    ...choices,
    { label: 'No Override', group: '', value: '' },
  ]);
}

export async function askForDependency(
  { cluster }: Draft,
  value: string | undefined,
): Promise<string> {
  await cluster.connect();
  const live = (await cluster.jobs.refresh()).filter((job) => !isOver(job));
  // An array is waited for as a whole.
  const jobs = new Map(live.map((job) => [submittedId(job.id), job]));
  const picked = await choose<string | undefined>('--dependency', 'Which job does it wait for?', [
    ...[...jobs].map(([id, { name, state }]) => ({
      label: `${id} ${name}`,
      description: stateInWords(state),
      value: id,
    })),
    { label: 'Type a Dependency…', group: '', value: undefined },
    { label: 'None', group: '', value: '' },
  ]);
  if (!picked) return picked ?? askForValue('dependency', value);
  const conditions = Object.entries(CONDITIONS).map(([kind, words]) => ({
    label: `Once job ${picked} ${words}`,
    description: kind,
    value: `${kind}:${picked}`,
  }));
  return choose('--dependency', 'When may it start?', conditions);
}
