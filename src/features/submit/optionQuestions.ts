// The questions behind Submit with Options. For an sbatch option, an empty answer means no override.
import type { Cluster } from '../../cluster/cluster';
import { directiveWords } from '../../languages/sbatch/directives';
import { OPTION_BY_NAME } from '../../languages/sbatch/options';
import { valueTypeOf } from '../../languages/sbatch/values';
import { splitLine } from '../../languages/sbatch/words';
import { fragment } from '../../languages/spans';
import { gpusFrom } from '../../sites/jobRules';
import { slurmClusterOf } from '../../slurm/clusterIds';
import { isOver, submittedId } from '../../slurm/job';
import { stateInWords } from '../../slurm/reasons';
import type { PresetContext } from '../attach/context';
import { describeEnvironment } from '../attach/environment';
import { createPreset, presetChoice, readPresets } from '../attach/presetQuestions';
import { describeCapacity } from '../setup/partitionText';
import type { Dialogs } from '../shared/dialogs';
import { listAccounts } from '../shared/pickers';
import type { Memory } from '../shared/remembered';
import { joinDetails } from '../shared/row';
import type { Choices } from './choices';
import { describeStart, estimateStarts, type Start } from './estimates';
import { importsGpuLibrary, obviousAccount, obviousEnvironment } from './fileNeeds';
import { withLoginOptions, type JobOptions } from './options';
import { readyChoices } from './readyChoices';
import { targetOf } from './targetCluster';
import type { Script } from './workspaceFile';

/** What it takes to ask for the options of one script. */
export interface Form {
  readonly context: PresetContext;
  readonly dialogs: Dialogs;
  readonly memory: Memory;
  readonly cluster: Cluster;
  readonly script: Script;
  /** Adds it to hpc.toml, where the host can. */
  readonly saveAsRun?: (script: Script, options: JobOptions) => Promise<void>;
}

const CONDITIONS = {
  afterok: 'has succeeded',
  afterany: 'has ended in any way',
  afternotok: 'has failed',
  after: 'has started',
};

type Subject = Pick<Script, 'text'> & { readonly file: Pick<Script['file'], 'folder' | 'path'> };
type Source = Pick<Choices, 'preset' | 'ready'>;

/** Where a file with no directives gets its options and its environment. */
export async function askForPreset(
  {
    context,
    dialogs,
    cluster,
    script,
  }: Pick<Form, 'context' | 'dialogs' | 'cluster'> & { readonly script: Subject },
  title = `Submit ${script.file.path} to ${cluster.config.name}`,
): Promise<Source> {
  const { name } = cluster.config;
  const presets = readPresets(context, dialogs).filter((one) => one.cluster === name);
  const wishes = { wantsGpu: importsGpuLibrary(script.text), account: obviousAccount(presets) };
  const [ready, environment] = await dialogs.withStatusProgress(
    `Reading ${name}`,
    Promise.all([
      readyChoices(cluster, wishes),
      obviousEnvironment(cluster.site, script.file, presets),
    ]),
  );
  const software = describeEnvironment(environment);
  const picked = await dialogs.choose<Source | undefined>(
    title,
    'What should it run on? Submit with Options changes this later.',
    [
      ...ready.map(({ name, partition, start, sbatchArgs }) => ({
        label: name,
        description: joinDetails(
          software && `in ${software}`,
          partition && `partition ${partition}`,
          start && describeStart(start),
        ),
        group: 'Ready',
        value: { preset: undefined, ready: { name, sbatchArgs, environment } },
      })),
      ...presets.map((preset) => ({
        ...presetChoice(preset),
        group: 'Your presets',
        value: { preset: preset.name, ready: undefined },
      })),
      { label: 'Customise…', description: 'makes a preset', group: '', value: undefined },
      {
        label: 'No Preset',
        description: "the cluster's defaults",
        group: '',
        value: { preset: null, ready: undefined },
      },
    ],
  );
  if (picked) return picked;
  const made = await createPreset(context, dialogs, cluster, { isCustom: true });
  return { preset: made.name, ready: undefined };
}

export function askForValue(
  { dialogs }: Form,
  name: string,
  value: string | undefined,
): Promise<string> {
  const spec = OPTION_BY_NAME.get(name);
  const { accepts, expected } = spec ? valueTypeOf(spec) : {};
  const prompt = `${spec?.description ?? ''} Leave it empty for no override.`;
  return dialogs.askText({ title: `--${name}`, prompt, value }, (typed) =>
    !typed || (accepts?.test(typed) ?? true)
      ? undefined
      : `It takes ${expected ?? 'another value'}.`,
  );
}

/** Offers what the cluster has, and takes any other value too. */
async function askAmong(
  form: Form,
  name: string,
  value: string | undefined,
  known: readonly string[],
): Promise<string> {
  if (known.length === 0) return askForValue(form, name, value);
  const picked = await form.dialogs.choose<string | undefined>(
    `--${name}`,
    'The cluster has these',
    [
      ...known.map((label) => ({ label, value: label })),
      { label: 'Type a Value…', description: value, group: '', value: undefined },
      { label: 'No Override', group: '', value: '' },
    ],
  );
  return picked ?? askForValue(form, name, value);
}

export async function askForAccount(form: Form, value: string | undefined): Promise<string> {
  return askAmong(form, 'account', value, await listAccounts(form.cluster));
}

/** Offers each type of GPU, in the number that the job asks for now. */
export async function askForGpus(
  form: Form,
  name: string,
  value: string | undefined,
): Promise<string> {
  const { cluster } = form;
  // One of these would drop whatever else the job asks for there.
  const hasOthers = value?.includes(',') || (name === 'gres' && value?.startsWith('gpu') === false);
  if (hasOthers) return askForValue(form, name, value);
  await cluster.connect();
  const partitions = await cluster.partitions.latest();
  const types = new Set(partitions.flatMap(({ gpuTypes }) => gpuTypes));
  const count = /(?:^|:)(\d+)$/.exec(value ?? '')?.[1] ?? gpusFrom(cluster.site, 1);
  const prefix = name === 'gres' ? 'gpu:' : '';
  return askAmong(
    form,
    name,
    value,
    [...types].map((type) => `${prefix}${type}:${count}`),
  );
}

export function askForWords(
  { dialogs }: Form,
  title: string,
  prompt: string,
  value: string,
): Promise<string> {
  return dialogs.askText({ title, prompt, value }, (typed) => {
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
  { cluster, script, dialogs }: Form,
  sbatchArgs: readonly string[],
): Promise<string> {
  const { choose, notify, withProgress } = dialogs;
  const content = script.isBatchScript ? script.content : Buffer.from('#!/bin/sh\n');
  const starts = await withProgress('Asking Slurm when it would start', ({ signal }) =>
    estimateStarts(cluster, content, sbatchArgs, signal),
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

export async function askForDependency(form: Form, value: string | undefined): Promise<string> {
  const { cluster } = form;
  const { choose } = form.dialogs;
  const account = await cluster.connect();
  // A plain id would be taken for one on the job's own cluster.
  const target = await targetOf(cluster, [
    ...directiveWords(form.script.text),
    ...withLoginOptions(account, []),
  ]);
  const live = (await cluster.jobs.refresh()).filter(
    (job) => !isOver(job) && slurmClusterOf(job.id) === target,
  );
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
  if (!picked) return picked ?? askForValue(form, 'dependency', value);
  const conditions = Object.entries(CONDITIONS).map(([kind, words]) => ({
    label: `Once job ${picked} ${words}`,
    description: kind,
    value: `${kind}:${picked}`,
  }));
  return choose('--dependency', 'When may it start?', conditions);
}
