import { slug } from '../../../base/text';
import type { Cluster } from '../../../cluster/cluster';
import { freeName } from '../../setup/loginEntries';
import type { Choice } from '../../shared/dialogs';
import { inSteps, type Step } from '../../shared/steps';
import { askText, choose } from '../../shared/vscode/ask';
import type { Services } from '../../shared/vscode/command';
import { dialogs } from '../../shared/vscode/dialogs';
import { notify, runCommand } from '../../shared/vscode/messages';
import { editPresets } from '../../shared/vscode/settings';
import { pickTokens } from '../../submit/tokenQuestions';
import type { Workbench } from '../../workbench';
import type { Environment } from '../environment';
import { describePreset, findPreset, getPreset, type Preset } from '../presets';
import { pickEnvironment } from './environmentPicker';
import { askForResources } from './resourceQuestions';

const TITLE = 'New Preset';
export const NEW_PRESET: Choice<undefined> = { label: 'New Preset…', group: '', value: undefined };

export function presetChoice(preset: Preset): Choice<Preset> {
  return { label: preset.name, detail: describePreset(preset), value: preset };
}

/** The presets of the clusters that exist. It also tells the user of any that can't be read. */
export function readPresets({ workbench }: Services): Preset[] {
  const { all, faults } = workbench.settings.presets();
  if (faults[0]) notify('Warning', faults[0], { 'Edit Presets': runCommand('hpc.editPresets') });
  return all.filter(({ cluster }) => workbench.clusters.find(cluster)?.config.name === cluster);
}

/** One of the cluster's presets, or a new one. That gets `environment`, if given, unasked. */
export async function pickPreset(
  services: Services,
  cluster: Cluster,
  environment?: Environment,
): Promise<Preset> {
  const choices = readPresets(services)
    .filter((preset) => preset.cluster === cluster.config.name)
    .map(presetChoice);
  const picked =
    choices[0] &&
    (await choose<Preset | undefined>(`Presets on ${cluster.config.name}`, 'Which preset?', [
      ...choices,
      NEW_PRESET,
    ]));
  return picked ?? createPreset(services, cluster, environment);
}

/** Asks its questions, and saves the answers in the user's settings. */
export async function createPreset(
  { workbench }: Services,
  cluster: Cluster,
  given?: Environment,
): Promise<Preset> {
  const preset = await inSteps(async (take) => {
    const { sbatchArgs, summary } = await askForResources(cluster, TITLE, take);
    const environment = given ?? (await pickEnvironment(cluster, TITLE, take));
    const tokens = await take(
      async (step) =>
        (await workbench.tokens.list())[0] &&
        pickTokens(workbench.tokens, dialogs, TITLE, [], step),
    );
    const name = await take((step) => askForName(workbench, cluster, summary, step));
    return { name, cluster: cluster.config.name, sbatchArgs, environment, tokens };
  });
  await editPresets((entries) => [...entries, preset]);
  return getPreset(workbench.settings.presets(), preset.cluster, preset.name);
}

function askForName(
  { settings }: Workbench,
  cluster: Cluster,
  summary: string,
  step: Step,
): Promise<string> {
  const taken = settings.presets().all.map((preset) => preset.name);
  return askText(
    {
      title: TITLE,
      prompt: "A name for these answers. It is also part of the preset's SSH alias.",
      value: freeName(slug(summary, 'work'), taken),
    },
    (typed) => {
      if (!typed) return 'Type a name.';
      return findPreset(settings.presets(), cluster.config.name, typed) && 'That name is taken.';
    },
    step,
  );
}
