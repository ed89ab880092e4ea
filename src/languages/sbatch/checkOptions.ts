import { posix } from 'node:path';
import { blame, cited, error, info, replaceWith, warning, type Finding } from '../findings';
import type { Span } from '../spans';
import { closest, suggest } from '../spelling';
import { checkExpansion, checkSpelling } from './checkWriting';
import type { Option } from './getopt';
import { parseArray } from './quantities';
import {
  canonicalName,
  optionSpan,
  valueOf,
  type Component,
  type Directive,
  type Script,
} from './script';
import { valueTypeOf } from './values';
import { itemsOf, type Word } from './words';

const DASH = /^\p{Dash}/u;

const EXCLUSIVE_PAIRS = [
  ['mem', 'mem-per-cpu'],
  ['mem', 'mem-per-gpu'],
  ['mem-per-cpu', 'mem-per-gpu'],
  ['cpus-per-task', 'cpus-per-gpu'],
  ['gpus-per-task', 'ntasks-per-gpu'],
  ['gpus-per-socket', 'ntasks-per-gpu'],
  ['ntasks-per-node', 'ntasks-per-gpu'],
  ['core-spec', 'thread-spec'],
] as const;

/** Beside any of these, sbatch drops --hint unread. */
const OUTRANK_HINT = ['ntasks-per-core', 'threads-per-core', 'extra-node-info'];

/** `others` are further findings about the directives, which a plainer cause may stand in for. */
export function checkOptions(script: Script, others: readonly Finding[]): Finding[] {
  const { directives, components } = script;
  const words = components.flatMap((part) => part.words);
  const unexpanded = components.flatMap(({ options }) => options.flatMap(checkExpansion));
  const symptoms = [
    ...script.findings,
    ...components.flatMap((part) => part.options.flatMap((option) => checkValue(option, part))),
    ...others,
  ];
  return [
    ...blame(
      phrasesOf(directives),
      directives.flatMap(checkSpelling),
      blame(words, unexpanded, symptoms),
    ),
    ...components.flatMap((part) => [
      ...checkPairs(part),
      ...checkPerGpu(part),
      ...checkRepeats(part),
      ...checkLogs(part),
    ]),
  ];
}

/** Where each option starts, as its writer meant it: a line may hold several. */
function phrasesOf(directives: readonly Directive[]): Span[] {
  const starts: Span[] = [];
  for (const directive of directives) {
    starts.push(directive);
    const { words } = directive;
    for (const word of words) if (word !== words[0] && DASH.test(word.raw)) starts.push(word);
  }
  return starts;
}

function checkValue(option: Option, { final }: Component): readonly Finding[] {
  const { spec, value } = option;
  const type = valueTypeOf(spec);
  if (
    value &&
    type.usual &&
    !type.usual.test(value.text) &&
    type.accepts?.test(value.text) !== false
  ) {
    const message = `--${spec.name} takes ${type.expected ?? 'another value'}, not ${cited(value)}.`;
    return [warning('bad-value', value, message)];
  }
  if (!value || !type.accepts) return [];
  if (type.isCheckedLast && final.get(spec.name) !== option) return [];
  const isAccepted = type.accepts.test(value.text);
  if (isAccepted && !type.isClosed) return [];
  const choices = Object.keys(type.choices ?? {});
  if (isAccepted) return checkListed(value, choices);

  // A choice with a number in it is only an example.
  const words = choices.filter((choice) => !/\d/.test(choice));
  const guess = type.correct ? type.correct(value.text) : closest(value.text, words);
  const meant = guess !== undefined && type.accepts.test(guess) ? guess : undefined;
  const isUnread = spec.name === 'hint' && OUTRANK_HINT.some((name) => final.has(name));
  const message = `--${spec.name} takes ${type.expected ?? 'another value'}, not ${cited(value)}.`;
  const fix = meant === undefined ? undefined : replaceWith(value, meant);
  const span = value.raw === '' ? optionSpan(option) : value;
  return [(isUnread ? warning : error)('bad-value', span, message, fix)];
}

function checkListed(value: Word, choices: readonly string[]): Finding[] {
  return itemsOf(value)
    .filter(({ text }) => !choices.includes(text.toUpperCase()))
    .map((item) => {
      const { advice, fix } = suggest(item.text, item, choices);
      return warning('bad-value', item, `sbatch doesn't know ${cited(item)}. ${advice}`, fix);
    });
}

function checkPairs({ final }: Component): Finding[] {
  return EXCLUSIVE_PAIRS.flatMap(([a, b]) => {
    const [first, second] = [final.get(a), final.get(b)];
    if (!first || !second) return [];
    const later = first.start > second.start ? first : second;
    const message = `sbatch refuses --${a} together with --${b}. Keep one of them.`;
    return error('conflicting-options', optionSpan(later), message);
  });
}

/** Only a warning, since older versions let it pass and the command line may ask for the GPUs. */
function checkPerGpu({ final }: Component): Finding[] {
  const asks = [...final.keys()].some((name) => /^(gres|gpus.*|tres-per-task)$/.test(name));
  return (asks ? [] : ['cpus-per-gpu', 'mem-per-gpu']).flatMap((name) => {
    const option = final.get(name);
    const message = `Newer versions of Slurm refuse --${name} in a job with no GPU. Add --gpus, or remove it.`;
    return option ? warning('conflicting-options', optionSpan(option), message) : [];
  });
}

function checkRepeats({ options, final }: Component): Finding[] {
  return options.flatMap((option) => {
    const name = canonicalName(option);
    const last = final.get(name)?.value;
    if (!last || last.text === option.value?.text || option.spec.isPlugin) return [];
    const message =
      name === 'mail-type'
        ? 'From Slurm 25.05 only the last --mail-type counts. List the events in one, with commas.'
        : `This has no effect: a later --${name} sets ${cited(last)}.`;
    return [info('overridden', optionSpan(option), message)];
  });
}

function checkLogs(component: Component): Finding[] {
  const array = parseArray(valueOf(component, 'array')?.text ?? '');
  const isAppended = /^a/i.test(valueOf(component, 'open-mode')?.text ?? '');
  if (!array || array.tasks < 2 || isAppended) return [];
  return ['output', 'error'].flatMap((name) => {
    const file = valueOf(component, name);
    if (!file || /%\d*[ajJS]|^\/dev\/|^(none)?$/.test(file.text.replaceAll('%%', ''))) return [];
    const stem = file.text.slice(0, file.text.length - posix.extname(file.text).length);
    const fixed = file.raw.replace(stem, () => `${stem}${stem.includes('%A') ? '' : '_%A'}_%a`);
    const message = `All ${array.tasks} tasks of the array overwrite this one file. Put %a in its name.`;
    return warning('shared-log', file, message, replaceWith(file, fixed));
  });
}
