import type { Environment } from '../../attach/environment';
import { describePreset, findPreset, getPreset, type Preset } from '../../attach/presets';
import { slug } from '../../base/text';
import type { Cluster } from '../../cluster/cluster';
import { freeName } from '../../workflows/setUp/loginEntries';
import { askText, choose, type Choice } from '../ask';
import type { Services } from '../commands/command';
import { notify, runCommand } from '../messages';
import { editPresets } from '../settings';
import { pickTokens } from '../submit/tokens';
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
  return all.filter(({ cluster }) => workbench.clusters.find(cluster));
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
    (await choose<Preset | undefined>(cluster.config.name, 'Which preset?', [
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
  const { settings } = workbench;
  const { sbatchArgs, summary } = await askForResources(cluster, TITLE);
  const environment = given ?? (await pickEnvironment(cluster, TITLE));
  const hasTokens = (await workbench.tokens.list()).length > 0;
  const tokens = hasTokens ? await pickTokens(workbench, TITLE) : undefined;
  const taken = settings.presets().all.map((preset) => preset.name);
  const name = await askText(
    {
      title: TITLE,
      prompt: "A name for these answers. It is also part of the preset's SSH alias.",
      value: freeName(slug(summary, 'work'), taken),
    },
    (typed) => {
      if (!typed) return 'Type a name.';
      return findPreset(settings.presets(), cluster.config.name, typed) && 'That name is taken.';
    },
  );
  const preset = { name, cluster: cluster.config.name, sbatchArgs, environment, tokens };
  await editPresets((entries) => [...entries, preset]);
  return getPreset(settings.presets(), preset.cluster, name);
}
