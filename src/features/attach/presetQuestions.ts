// Choosing a preset, and making one.
import { slug } from '../../base/text';
import type { Cluster } from '../../cluster/cluster';
import { freeName } from '../setup/loginEntries';
import type { Choice, Dialogs } from '../shared/dialogs';
import { pickAccount } from '../shared/pickers';
import { joinDetails, type Row } from '../shared/row';
import { inSteps, type Step, type TakeStep } from '../shared/steps';
import { describeStart } from '../submit/estimates';
import { readyChoices, type ReadyChoice } from '../submit/readyChoices';
import { pickTokens } from '../submit/tokenQuestions';
import type { PresetContext } from './context';
import type { Environment } from './environment';
import { pickEnvironment } from './environmentQuestions';
import { describePreset, findPreset, savePreset, type Preset, type PresetSetting } from './presets';
import { askForResources } from './resourceQuestions';

export const NEW_PRESET: Choice<undefined> = { label: 'New Preset…', group: '', value: undefined };

export function presetChoice(preset: Preset): Choice<Preset> {
  return { label: preset.name, detail: describePreset(preset), value: preset };
}

/** The presets of the clusters that exist. It also tells the user of any that can't be read. */
export function readPresets({ settings, clusters }: PresetContext, { notify }: Dialogs): Preset[] {
  const { all, faults } = settings.presets();
  const { openPresets } = settings;
  if (faults[0]) notify('Warning', faults[0], openPresets && { 'Edit Presets': openPresets });
  return all.filter(({ cluster }) => clusters.find(cluster)?.config.name === cluster);
}

/** Of any cluster that fits the row. The only one needs no question. Undefined asks for a new one. */
export async function pickAnyPreset(
  context: PresetContext,
  dialogs: Dialogs,
  row?: Pick<Row, 'cluster' | 'preset'>,
): Promise<Preset | undefined> {
  const presets = readPresets(context, dialogs).filter(
    ({ cluster, name }) => cluster === (row?.cluster ?? cluster) && name === (row?.preset ?? name),
  );
  if (presets.length < 2) return presets[0];
  return dialogs.choose<Preset | undefined>('Attach to Compute Node', 'Which preset?', [
    ...presets.map((preset) => ({ ...presetChoice(preset), group: preset.cluster })),
    NEW_PRESET,
  ]);
}

/** One of the cluster's presets, or a new one. That gets `environment`, if given, unasked. */
export async function pickPreset(
  context: PresetContext,
  dialogs: Dialogs,
  cluster: Cluster,
  environment?: Environment,
): Promise<Preset> {
  const { name } = cluster.config;
  const choices = readPresets(context, dialogs)
    .filter((preset) => preset.cluster === name)
    .map(presetChoice);
  const picked =
    choices[0] &&
    (await dialogs.choose<Preset | undefined>(`Presets on ${name}`, 'Which preset?', [
      ...choices,
      NEW_PRESET,
    ]));
  return (
    picked ?? createPreset(context, dialogs, cluster, { title: `New Job on ${name}`, environment })
  );
}

interface NewPreset {
  readonly title?: string;
  readonly environment?: Environment;
  /** For a user who has already passed over the ready choices. */
  readonly isCustom?: boolean;
}

/** Offers the ready choices, and saves the answer in the user's settings. */
export async function createPreset(
  context: PresetContext,
  dialogs: Dialogs,
  cluster: Cluster,
  { title = 'New Preset', environment, isCustom }: NewPreset = {},
): Promise<Preset> {
  const { name } = cluster.config;
  await dialogs.withStatusProgress(`Connecting to ${name}`, cluster.connect());
  const preset = await inSteps(async (take) => {
    // First, as what a job may have and when it would start depend on it.
    const account = await take((step) => pickAccount(dialogs, cluster, step));
    const ready = isCustom ? undefined : await pickReady(dialogs, cluster, title, account, take);
    if (!ready) return customise(context, dialogs, cluster, title, account, environment, take);
    const summary = ready.gpuType ?? (ready.hasGpus ? 'gpu' : 'cpu');
    const { sbatchArgs } = ready;
    return { name: nameFor(context, summary), cluster: name, sbatchArgs, environment };
  });
  return savePreset(context, preset);
}

/** Undefined for "Customise". */
async function pickReady(
  { choose, withStatusProgress }: Dialogs,
  cluster: Cluster,
  title: string,
  account: string | undefined,
  take: TakeStep,
): Promise<ReadyChoice | undefined> {
  const ready = await take(() =>
    withStatusProgress(
      `Reading ${cluster.config.name}`,
      readyChoices(cluster, { wantsGpu: true, account }),
    ),
  );
  const choices: Choice<ReadyChoice | undefined>[] = [
    ...ready.map((choice) => ({
      label: choice.name,
      description: joinDetails(
        choice.start ? describeStart(choice.start) : 'Slurm refused a trial',
        choice.partition && `partition ${choice.partition}`,
      ),
      value: choice,
    })),
    {
      label: 'Customise…',
      description: 'another size or time, modules, an environment or a container',
      group: '',
      value: undefined,
    },
  ];
  const question = 'What should it run on? Your choice is kept as a preset.';
  return take((step) => choose(title, question, choices, step));
}

async function customise(
  context: PresetContext,
  dialogs: Dialogs,
  cluster: Cluster,
  title: string,
  account: string | undefined,
  given: Environment | undefined,
  take: TakeStep,
): Promise<PresetSetting> {
  const { sbatchArgs, summary } = await askForResources(dialogs, cluster, title, account, take);
  const environment = given ?? (await pickEnvironment(dialogs, cluster, title, take));
  const tokens = await take(
    async (step) =>
      (await context.tokens.list())[0] && pickTokens(context.tokens, dialogs, title, [], step),
  );
  const name = await take((step) => askForName(context, dialogs, cluster, title, summary, step));
  return { name, cluster: cluster.config.name, sbatchArgs, environment, tokens };
}

function nameFor({ settings }: PresetContext, summary: string): string {
  const taken = settings.presets().all.map((preset) => preset.name);
  return freeName(slug(summary, 'work'), taken);
}

function askForName(
  context: PresetContext,
  { askText }: Dialogs,
  cluster: Cluster,
  title: string,
  summary: string,
  step: Step,
): Promise<string> {
  return askText(
    {
      title,
      prompt: "A name for these answers. It is also part of the preset's SSH alias.",
      value: nameFor(context, summary),
    },
    (typed) => {
      if (!typed) return 'Type a name.';
      return (
        findPreset(context.settings.presets(), cluster.config.name, typed) && 'That name is taken.'
      );
    },
    step,
  );
}
