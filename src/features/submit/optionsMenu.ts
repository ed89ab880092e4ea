// The options that a user gives a job: by a preset, from last time, or in Submit with Options.
import { cancelled, hasKind } from '../../base/errors';
import { directiveWords, optionValue, splitWords } from '../../languages/sbatch/directives';
import { CPU_OPTIONS, GPU_OPTIONS, MEMORY_OPTIONS } from '../../languages/sbatch/rivals';
import { takes } from '../../sites/jobRules';
import { findPreset, recipeOf, type Preset } from '../attach/presets';
import type { Choice } from '../shared/dialogs';
import { joinDetails } from '../shared/row';
import { NO_CHOICES, optionsFrom, RememberedChoices, type Choices } from './choices';
import {
  askForAccount,
  askForDependency,
  askForGpus,
  askForPartition,
  askForPreset,
  askForValue,
  askForWords,
  type Form,
} from './optionQuestions';
import { countIn, overridden, type JobOptions, withinRules } from './options';
import { describeOptions, describeValue } from './requestText';
import { pickTokens } from './tokenQuestions';
import { uriOf } from './workspaceFile';

/** Slurm refuses two spellings of one request, so the one that the script uses is overridden. */
const RESOURCES: Readonly<Record<string, readonly [string, ...string[]]>> = {
  Partition: ['partition'],
  Time: ['time'],
  GPUs: GPU_OPTIONS,
  CPUs: CPU_OPTIONS,
  Memory: MEMORY_OPTIONS,
  Nodes: ['nodes'],
  Account: ['account'],
};

/** Undefined stands for "submit". */
type Edit = (() => Choices | Promise<Choices>) | 'save' | undefined;

const SAVE: Choice<Edit> = {
  label: 'Save as a Run',
  description: 'in hpc.toml',
  group: '',
  value: 'save',
};

/** With no menu, it takes from the last choices only what no script can say for itself. */
export async function chooseOptions(
  form: Form,
  given: JobOptions,
  showsMenu: boolean,
): Promise<JobOptions> {
  const { cluster, script } = form;
  const memory = new RememberedChoices(form.memory, cluster.config.name, uriOf(script.file));
  // A job's record has its environment, whatever has become of the preset since.
  const last = 'environment' in given ? memory.get() : await withPreset(form, memory.get());
  const choices = showsMenu
    ? await editChoices(form, last)
    : {
        ...NO_CHOICES,
        preset: last.preset,
        ready: last.ready,
        tokens: last.tokens,
        isFrozen: last.isFrozen,
      };
  await memory.set(showsMenu ? choices : last);
  return optionsChosen(form, choices);
}

type Subject = Pick<Form, 'context' | 'cluster' | 'script'>;

export function optionsChosen(
  subject: Subject,
  choices: Choices,
): JobOptions & { readonly sbatchArgs: string[] } {
  const { script } = subject;
  const preset = presetOf(subject, choices);
  const isRunAsItIs = script.isBatchScript || (!preset && script.isShell);
  const environment = isRunAsItIs ? undefined : (preset?.environment ?? {});
  return { ...optionsFrom(choices, preset), environment };
}

function presetOf(
  { context, cluster, script }: Subject,
  { preset, ready }: Choices,
): Preset | undefined {
  if (script.isBatchScript) return undefined;
  const { name } = cluster.config;
  const found =
    typeof preset === 'string'
      ? findPreset(context.settings.presets(), name, preset)
      : ready && { ...recipeOf(ready), name: ready.name, cluster: name };
  return found && { ...found, sbatchArgs: withinRules(cluster.site, found.sbatchArgs) };
}

/** Asks only the first time, or when the preset is gone. */
async function withPreset(form: Form, choices: Choices): Promise<Choices> {
  if (form.script.isBatchScript || choices.preset === null || presetOf(form, choices))
    return choices;
  return { ...choices, ...(await askForPreset(form)) };
}

/** Shows all choices in one list, and comes back to it after each change, until the user submits. */
async function editChoices(form: Form, initial: Choices): Promise<Choices> {
  const title = `Submit ${form.script.file.path} to ${form.cluster.config.name}`;
  let choices = initial;
  for (;;) {
    const edit = await form.dialogs.choose(
      title,
      'Change what you like, then submit',
      menu(form, choices),
    );
    if (!edit) return choices;
    try {
      if (edit === 'save') {
        await form.saveAsRun?.(form.script, optionsChosen(form, choices));
        break;
      }
      choices = await edit();
    } catch (error) {
      // Escape leaves one question, and keeps the other answers.
      if (!hasKind(error, 'cancelled')) throw error;
    }
  }
  // The new run is on show, and nothing is submitted.
  throw cancelled();
}

function menu(form: Form, choices: Choices): Choice<Edit>[] {
  const { sbatchArgs, tokens = [] } = optionsFrom(choices, presetOf(form, choices));
  const { gpuRequest } = form.cluster.site.slurm;
  const summary = joinDetails(describeOptions(sbatchArgs), choices.args);
  const setting = <Key extends keyof Choices>(
    label: string,
    description: string,
    key: Key,
    ask: () => Choices[Key] | Promise<Choices[Key]>,
  ): Choice<Edit> => ({
    label,
    description,
    group: 'Job',
    value: async () => ({ ...choices, [key]: await ask() }),
  });
  const preset: Choice<Edit> = {
    label: 'Preset',
    description: choices.preset ?? choices.ready?.name ?? 'none',
    group: 'Job',
    value: async () => ({ ...choices, ...(await askForPreset(form)) }),
  };
  return [
    { label: 'Submit', description: summary, value: undefined },
    ...Object.entries(RESOURCES).flatMap(([label, all]) => {
      const names =
        label === 'GPUs' && gpuRequest !== 'none' ? ([gpuRequest, ...all] as const) : all;
      const choice = { ...optionChoice(form, choices, label, names), group: 'Resources' };
      // A row with a value stays, or last time's override could not be taken back.
      return takes(form.cluster.site, names[0]) || choice.description ? choice : [];
    }),
    ...(form.script.isBatchScript ? [] : [preset]),
    setting('Arguments', choices.args, 'args', () =>
      askForWords(
        form,
        'Arguments',
        "The script's arguments. Quote one that has spaces.",
        choices.args,
      ),
    ),
    { ...optionChoice(form, choices, 'Dependency', ['dependency']), group: 'Job' },
    setting('More Options', choices.moreOptions, 'moreOptions', () =>
      askForWords(
        form,
        'More Options',
        'Any sbatch options, such as --array=1-10',
        choices.moreOptions,
      ),
    ),
    setting('Tokens', tokens.join(', '), 'tokens', () =>
      pickTokens(form.context.tokens, form.dialogs, form.script.file.path, choices.tokens),
    ),
    setting(
      'Own Folder',
      choices.isFrozen ? 'always' : 'when needed',
      'isFrozen',
      () => !choices.isFrozen,
    ),
    {
      label: 'Reset',
      group: '',
      value: () => ({ ...NO_CHOICES, preset: choices.preset, ready: choices.ready }),
    },
    ...(form.saveAsRun ? [SAVE] : []),
  ];
}

function optionChoice(
  form: Form,
  choices: Choices,
  label: string,
  names: readonly [string, ...string[]],
): Choice<Edit> {
  const preset = presetOf(form, choices);
  const directives = directiveWords(form.script.text);
  const typed = splitWords(choices.moreOptions);
  const given = [...directives, ...overridden(preset?.sbatchArgs ?? [], typed)];
  const name =
    names.find((other) => other in choices.overrides) ??
    names.find((other) => optionValue(given, other) !== undefined) ??
    names[0];
  const { [name]: override, ...others } = choices.overrides;
  const own = optionValue(given, name);

  function ask(): Promise<string> {
    if (name === 'dependency') return askForDependency(form, override ?? own);
    if (name === 'account') return askForAccount(form, override ?? own);
    if (label === 'GPUs') return askForGpus(form, name, override ?? own);
    if (name !== 'partition') return askForValue(form, name, override ?? own);
    return askForPartition(form, optionsFrom({ ...choices, overrides: others }, preset).sbatchArgs);
  }
  return {
    label,
    description: joinDetails(
      describeValue(name, override ?? own ?? ''),
      override !== undefined && own !== undefined && `in place of ${describeValue(name, own)}`,
      name === 'partition' &&
        (form.cluster.site.slurm.choosesPartition
          ? 'the site picks it · see when it would start'
          : 'see when each would start it'),
    ),
    async value() {
      const value = await ask();
      const overrides = value && value !== own ? { ...others, [name]: value } : others;
      return {
        ...choices,
        overrides:
          name === 'nodes' ? withTaskPerNode(overrides, [...directives, ...typed]) : overrides,
      };
    },
  };
}

/** sbatch gives a job no more nodes than tasks, and a script's --ntasks can't be taken back. */
function withTaskPerNode(
  overrides: Choices['overrides'],
  words: readonly string[],
): Choices['overrides'] {
  const others = Object.fromEntries(
    Object.entries(overrides).filter(([name]) => name !== 'ntasks'),
  );
  const nodes = parseInt(overrides.nodes ?? '', 10);
  const isShort = countIn(words, 'ntasks') < nodes;
  return isShort ? { ...others, ntasks: String(nodes) } : others;
}
