import * as v from 'valibot';
import { HpcError } from '../../base/errors';
import { describeIssue, nonEmptyText, text } from '../../base/validation';
import { environmentSchema } from '../../languages/environment';
import { joinDetails } from '../shared/row';
import { describeOptions } from '../submit/requestText';
import { describeEnvironment } from './environment';

const MINUTES = 'must be a number of minutes, or 0 for never';

/** All that it takes to start a job that can be attached to, but for its name and its cluster. */
const recipeEntries = {
  sbatchArgs: v.optional(v.array(text, 'must be a list of strings'), []),
  environment: v.optional(environmentSchema, {}),
  /** The names of the tokens that its sessions get. */
  tokens: v.optional(v.array(nonEmptyText, 'must be a list of names'), []),
  idleMinutes: v.optional(v.pipe(v.number(MINUTES), v.minValue(0, MINUTES)), 60),
  forwardAgent: v.optional(v.boolean('must be true or false'), false),
  /** What its window opens, in place of the project's folder. */
  folder: v.optional(v.pipe(text, v.regex(/^(\/|~$|~\/)/, 'must start with / or ~/'))),
};

export const recipeSchema = v.object(recipeEntries);

const presetSchema = v.strictObject(
  { name: nonEmptyText, cluster: nonEmptyText, ...recipeEntries },
  'must be an object such as { "name": "gpu", "cluster": "hlrn" }',
);

export type Recipe = v.InferOutput<typeof recipeSchema>;
export type Preset = v.InferOutput<typeof presetSchema>;
/** A preset as it stands in the settings, where defaults are left out. */
export type PresetSetting = v.InferInput<typeof presetSchema>;

export function recipeOf(parts: v.InferInput<typeof recipeSchema>): Recipe {
  return v.parse(recipeSchema, parts);
}

export function describePreset({ sbatchArgs, environment }: Preset): string {
  return joinDetails(describeOptions(sbatchArgs), describeEnvironment(environment));
}

export interface Presets {
  readonly all: readonly Preset[];
  /** One sentence for each entry that can't be used. The others still work. */
  readonly faults: readonly string[];
}

/** Where a host keeps them. */
export interface PresetSettings {
  presets(): Presets;
  /** Edits them as the user wrote them. An entry may be anything, whatever its type says. */
  editPresets(edit: (entries: (PresetSetting | null)[]) => unknown[]): Promise<void>;
  /** Shows them to be edited by hand, where the host can. */
  readonly openPresets?: () => unknown;
}

/** Reads hpc.presets. */
export function parsePresets(setting: unknown): Presets {
  if (!Array.isArray(setting)) return { all: [], faults: ['hpc.presets must be a list.'] };
  const all: Preset[] = [];
  const faults = setting.flatMap((value: unknown, index) => {
    const { success, output, issues } = v.safeParse(presetSchema, value);
    const isTaken = success && all.some((old) => isPreset(old, output.cluster, output.name));
    if (success && !isTaken) {
      all.push(output);
      return [];
    }
    const fault = issues ? describeIssue(issues[0]) : 'its name is taken';
    return `Preset ${index + 1} in the settings: ${fault}.`;
  });
  return { all, faults };
}

function isPreset(preset: Preset, cluster: string, name: string): boolean {
  return preset.cluster === cluster && preset.name === name;
}

export function findPreset({ all }: Presets, cluster: string, name: string): Preset | undefined {
  return all.find((preset) => isPreset(preset, cluster, name));
}

export function getPreset(presets: Presets, cluster: string, name: string): Preset {
  const preset = findPreset(presets, cluster, name);
  if (preset) return preset;
  const names = presets.all.filter((old) => old.cluster === cluster).map((old) => old.name);
  const summary = [`${cluster} has no preset named ${JSON.stringify(name)}.`, ...presets.faults];
  throw new HpcError(presets.faults[0] ? 'bad-setting' : 'bad-input', summary.join(' '), {
    nextStep: names[0] ? `Use one of: ${names.join(', ')}.` : 'Make a preset first.',
    action: names[0] ? undefined : 'newPreset',
    setting: presets.faults[0] && 'hpc.presets',
  });
}

export async function savePreset(
  { settings }: { readonly settings: PresetSettings },
  preset: PresetSetting,
): Promise<Preset> {
  await settings.editPresets((entries) => [...entries, preset]);
  return getPreset(settings.presets(), preset.cluster, preset.name);
}
