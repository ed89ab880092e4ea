import type { Cluster } from '../../../cluster/cluster';
import { createPreset, NEW_PRESET, presetChoice, readPresets } from '../../attach/presetQuestions';
import { findPreset, type Preset } from '../../attach/presets';
import { choose } from '../../shared/vscode/ask';
import type { Services } from '../../shared/vscode/command';
import { dialogs } from '../../shared/vscode/dialogs';
import type { Choices } from '../choices';
import type { WorkspaceFile } from '../workspaceFile';

/** A submission while the user is being asked about it. */
export interface Draft {
  readonly services: Services;
  readonly cluster: Cluster;
  readonly file: WorkspaceFile;
  /** Its cleaned copy. */
  readonly content: Buffer;
  /** Otherwise it is a Python file or a plain script, and gets its options from a preset. */
  readonly isBatchScript: boolean;
}

export function presetOf(
  { services, cluster, isBatchScript }: Draft,
  choices: Choices,
): Preset | undefined {
  if (isBatchScript || typeof choices.preset !== 'string') return undefined;
  return findPreset(services.workbench.settings.presets(), cluster.config.name, choices.preset);
}

export async function askForPreset({ services, cluster, file }: Draft): Promise<string | null> {
  const presets = readPresets(services.workbench, dialogs).filter(
    (preset) => preset.cluster === cluster.config.name,
  );
  const picked = await choose<string | null | undefined>(
    `Submit ${file.path}`,
    'It has no #SBATCH lines. Which preset gives it its options?',
    [
      ...presets.map((preset) => ({ ...presetChoice(preset), value: preset.name })),
      NEW_PRESET,
      { label: 'No Preset', description: "the cluster's defaults", group: '', value: null },
    ],
  );
  return picked === undefined
    ? (await createPreset(services.workbench, dialogs, cluster)).name
    : picked;
}

/** Asks only the first time, or when the preset is gone. */
export async function withPreset(draft: Draft, choices: Choices): Promise<Choices> {
  if (draft.isBatchScript || choices.preset === null || presetOf(draft, choices)) return choices;
  return { ...choices, preset: await askForPreset(draft) };
}
