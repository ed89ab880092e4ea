import { hasKind } from '../../../base/errors';
import { directiveWords, optionValue, splitWords } from '../../../languages/sbatch/directives';
import { CPU_OPTIONS, GPU_OPTIONS, MEMORY_OPTIONS } from '../../../languages/sbatch/rivals';
import type { Choice } from '../../shared/dialogs';
import { joinDetails } from '../../shared/row';
import { choose } from '../../shared/vscode/ask';
import { dialogs } from '../../shared/vscode/dialogs';
import { NO_CHOICES, optionsFrom, type Choices } from '../choices';
import { countIn, overridden } from '../overrides';
import { pickTokens } from '../tokenQuestions';
import { askForPreset, presetOf, type Draft } from './draft';
import {
  askForAccount,
  askForDependency,
  askForGpus,
  askForPartition,
  askForValue,
  askForWords,
} from './optionQuestions';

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
type Step = (() => Choices | Promise<Choices>) | undefined;

/** Shows all choices in one list, and comes back to it after each change, until the user submits. */
export async function editChoices(draft: Draft, initial: Choices): Promise<Choices> {
  const title = `Submit ${draft.file.path} to ${draft.cluster.config.name}`;
  let choices = initial;
  for (;;) {
    const step = await choose(title, 'Change what you like, then submit', menu(draft, choices));
    if (!step) return choices;
    try {
      choices = await step();
    } catch (error) {
      // Escape leaves one question, and keeps the other answers.
      if (!hasKind(error, 'cancelled')) throw error;
    }
  }
}

function menu(draft: Draft, choices: Choices): Choice<Step>[] {
  const { sbatchArgs, tokens = [] } = optionsFrom(choices, presetOf(draft, choices));
  const summary = [...sbatchArgs, choices.args].join(' ').trim();
  const setting = <Key extends keyof Choices>(
    label: string,
    description: string,
    key: Key,
    ask: () => Choices[Key] | Promise<Choices[Key]>,
  ): Choice<Step> => ({
    label,
    description,
    group: 'Job',
    value: async () => ({ ...choices, [key]: await ask() }),
  });
  const preset = setting('Preset', choices.preset ?? 'none', 'preset', () => askForPreset(draft));
  return [
    { label: 'Submit', description: summary, value: undefined },
    ...Object.entries(RESOURCES).map(([label, names]) => ({
      ...optionChoice(draft, choices, label, names),
      group: 'Resources',
    })),
    ...(draft.isBatchScript ? [] : [preset]),
    setting('Arguments', choices.args, 'args', () =>
      askForWords('Arguments', "The script's arguments. Quote one that has spaces.", choices.args),
    ),
    { ...optionChoice(draft, choices, 'Dependency', ['dependency']), group: 'Job' },
    setting('More Options', choices.moreOptions, 'moreOptions', () =>
      askForWords('More Options', 'Any sbatch options, such as --array=1-10', choices.moreOptions),
    ),
    setting('Tokens', tokens.join(', '), 'tokens', () =>
      pickTokens(draft.services.workbench.tokens, dialogs, draft.file.path, choices.tokens),
    ),
    setting(
      'Own Folder',
      choices.isFrozen ? 'always' : 'when needed',
      'isFrozen',
      () => !choices.isFrozen,
    ),
    { label: 'Reset', group: '', value: () => ({ ...NO_CHOICES, preset: choices.preset }) },
  ];
}

function optionChoice(
  draft: Draft,
  choices: Choices,
  label: string,
  names: readonly [string, ...string[]],
): Choice<Step> {
  const preset = presetOf(draft, choices);
  const directives = directiveWords(draft.content.toString());
  const typed = splitWords(choices.moreOptions);
  const given = [...directives, ...overridden(preset?.sbatchArgs ?? [], typed)];
  const name =
    names.find((other) => other in choices.overrides) ??
    names.find((other) => optionValue(given, other) !== undefined) ??
    names[0];
  const { [name]: override, ...others } = choices.overrides;
  const own = optionValue(given, name);

  function ask(): Promise<string> {
    if (name === 'dependency') return askForDependency(draft, override ?? own);
    if (name === 'account') return askForAccount(draft, override ?? own);
    if (label === 'GPUs') return askForGpus(draft, name, override ?? own);
    if (name !== 'partition') return askForValue(name, override ?? own);
    return askForPartition(
      draft,
      optionsFrom({ ...choices, overrides: others }, preset).sbatchArgs,
    );
  }
  return {
    label,
    description: joinDetails(
      override ?? own,
      override !== undefined && own !== undefined && `in place of ${own}`,
      name === 'partition' &&
        (draft.cluster.site.slurm.choosesPartition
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
