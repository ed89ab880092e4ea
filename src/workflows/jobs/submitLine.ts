// The command line of a job that was submitted elsewhere, as far as Slurm lets it be recovered.
import { readOptions, type Option } from '../../languages/sbatch/getopt';
import { optionSpan } from '../../languages/sbatch/script';
import type { Word } from '../../languages/sbatch/words';
import { fragment } from '../../languages/spans';
import type { Job } from '../../slurm/job';

export interface CommandLine {
  readonly sbatchArgs: readonly string[];
  /** Undefined for --wrap, and for a script that was piped in. */
  readonly script: string | undefined;
  readonly args: readonly string[];
}

/**
 * Accounting joins the words with spaces, so a value that holds one is read right only if it is
 * among the `known`. Of what follows an unknown --wrap, only a log's pattern can be told apart.
 */
export function parseSubmitLine(line: string, known: readonly (string | undefined)[]): CommandLine {
  const guard = (text: string, value = ''): string =>
    text.replace(value, () => value.replaceAll(' ', '\0'));
  const [, ...words] = (known.reduce(guard, line).match(/[^ ]+/g) ?? []).map((word) =>
    word.replaceAll('\0', ' '),
  );
  const uses = optionsOf(words);
  const isUnknownWrap = (use?: Option): boolean =>
    use?.spec.name === 'wrap' && !known.includes(use.value?.text);
  const end = words.findIndex(
    (word, index) => isUnknownWrap(uses[index]) || (!uses[index] && !word.startsWith('-')),
  );
  if (end < 0) return { sbatchArgs: withoutOptions(words, ['wrap']), script: undefined, args: [] };
  if (!uses[end]) {
    return { sbatchArgs: words.slice(0, end), script: words[end], args: words.slice(end + 1) };
  }
  const isLog = (use?: Option): boolean =>
    ['output', 'error'].includes(use?.spec.name ?? '') && /%\d*[jAax]/.test(use?.value?.text ?? '');
  const sbatchArgs = words.filter((_word, index) => index < end || isLog(uses[index]));
  return { sbatchArgs, script: undefined, args: [] };
}

/** The command in a script that sbatch wrote for --wrap. */
export function wrappedCommand(script: string | undefined): string | undefined {
  return /^#!.*\n# This script was created by sbatch --wrap.\n\n([^]*)\n$/.exec(script ?? '')?.[1];
}

export function withoutOptions(words: readonly string[], names: readonly string[]): string[] {
  const uses = optionsOf(words);
  return words.filter((_word, index) => !names.includes(uses[index]?.spec.name ?? ''));
}

/** For each word, the option that it is a part of. */
function optionsOf(texts: readonly string[]): (Option | undefined)[] {
  let offset = 0;
  const words = texts.map((raw): Word => {
    const word = { ...fragment(raw, offset), raw };
    offset = word.end + 1;
    return word;
  });
  const { options } = readOptions(words);
  return words.map(({ start, end }) =>
    options.find((option) => optionSpan(option).start <= end && start <= optionSpan(option).end),
  );
}

/** Keys of `scontrol show job`, and the options that set them. */
const OPTION_OF_KEY = {
  Account: 'account',
  QOS: 'qos',
  NumNodes: 'nodes',
  NumTasks: 'ntasks',
  'CPUs/Task': 'cpus-per-task',
  MinMemoryNode: 'mem',
  MinMemoryCPU: 'mem-per-cpu',
  Features: 'constraint',
  TresPerNode: 'gres',
  TresPerJob: 'gpus',
};

/** Where there is no accounting: the options that give a job what this one has. */
export function optionsLike(job: Job, details: string): string[] {
  const shown = Object.entries(OPTION_OF_KEY).map(([key, name]): [string, string | undefined] => {
    const value = new RegExp(`\\s${key}=(\\S+)`).exec(details)?.[1];
    const prefix = name === 'gpus' ? /^(gres[:/])?gpu[:=]/ : /(?<=^|,)gres[:/]/g;
    return [name, /^(\(null\)|N\/A|0)$/.test(value ?? '') ? undefined : value?.replace(prefix, '')];
  });
  const known = {
    partition: job.partition,
    time: job.secondsLimit && Math.ceil(job.secondsLimit / 60),
    output: job.isLogAssumed ? undefined : job.logPattern,
    error: job.errorPattern,
  };
  return [...Object.entries(known), ...shown].flatMap(([name, value]) =>
    value ? `--${name}=${value}` : [],
  );
}
