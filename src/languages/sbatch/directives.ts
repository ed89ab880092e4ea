import { fragment } from '../spans';
import { readOptions, type Option } from './getopt';
import { canonicalName, parseScript } from './script';
import { splitLine } from './words';

/** The words of a script's #SBATCH lines, split as sbatch splits them. */
export function directiveWords(script: string): string[] {
  return parseScript(script).directives.flatMap(({ words }) => words.map(({ text }) => text));
}

/** Splits one line of options, honouring quotes, backslashes and a comment. */
export function splitWords(line: string): string[] {
  return splitLine(fragment(line, 0)).words.map(({ text }) => text);
}

/** The value that an option ends up with, by its long name: the last one given wins. */
export function optionValue(words: readonly string[], name: string): string | undefined {
  return lastUse(words, name)?.value?.text;
}

export function hasOption(words: readonly string[], name: string): boolean {
  return lastUse(words, name) !== undefined;
}

/** The long names of the options that are given. */
export function optionNames(words: readonly string[]): string[] {
  return optionsIn(words).map(canonicalName);
}

function lastUse(words: readonly string[], name: string): Option | undefined {
  return optionsIn(words).findLast((option) => canonicalName(option) === name);
}

function optionsIn(words: readonly string[]): Option[] {
  return readOptions(words.map((raw) => ({ ...fragment(raw, 0), raw }))).options;
}
