import { describeEnvironment, type Environment } from '../../attach/environment';
import { findPreset, getPreset, type Preset } from '../../attach/presets';
import { slug } from '../../base/text';
import type { Cluster } from '../../cluster/cluster';
import { freeName } from '../../workflows/loginEntries';
import type { Services } from '../commands/command';
import { askText } from '../commands/questions';
import { notify, runCommand } from '../messages';
import { editPresets } from '../settings';
import { choose } from './choices';
import { pickEnvironment } from './environmentPicker';
import { askForResources } from './resourceQuestions';

const TITLE = 'New Preset';

export function describePreset({ sbatchArgs, environment }: Preset): string {
  const options = sbatchArgs.filter((option) => !/^--(nodes|ntasks)=1$/.test(option));
  return [describeEnvironment(environment), options.join(' ')].filter(Boolean).join(' · ');
}

/** A cluster's presets. It also tells the user of any that can't be read. */
export function presetsOf({ workbench }: Services, cluster: Cluster): Preset[] {
  const { all, faults } = workbench.settings.presets();
  if (faults[0]) notify('Warning', faults[0], { 'Edit Presets': runCommand('hpc.editPresets') });
  return all.filter((preset) => preset.cluster === cluster.config.name);
}

/** One of the cluster's presets, or a new one. That gets `environment`, if given, unasked. */
export async function pickPreset(
  services: Services,
  cluster: Cluster,
  environment?: Environment,
): Promise<Preset> {
  const choices = presetsOf(services, cluster).map((preset) => ({
    label: preset.name,
    detail: describePreset(preset),
    value: preset,
  }));
  const picked =
    choices[0] &&
    (await choose<Preset | undefined>(cluster.config.name, 'Which preset?', [
      ...choices,
      { label: 'New Preset…', group: '', value: undefined },
    ]));
  return picked ?? createPreset(services, cluster, environment);
}

/** Asks its questions, and saves the answers in the user's settings. */
export async function createPreset(
  { workbench: { settings } }: Services,
  cluster: Cluster,
  given?: Environment,
): Promise<Preset> {
  const { sbatchArgs, summary } = await askForResources(cluster, TITLE);
  const environment = given ?? (await pickEnvironment(cluster, TITLE));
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
  const preset = { name, cluster: cluster.config.name, sbatchArgs, environment };
  await editPresets((entries) => [...entries, preset]);
  return getPreset(settings.presets(), preset.cluster, name);
}
