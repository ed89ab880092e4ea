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

/** Accounting joins the words with spaces. Of the values that hold one, we know these two. */
export function parseSubmitLine(line: string, job: Pick<Job, 'name' | 'comment'>): CommandLine {
  const guarded = [job.name, job.comment ?? '']
    .filter((value) => value.includes(' '))
    .reduce((text, value) => text.replace(value, () => value.replaceAll(' ', '\0')), line);
  const [, ...words] = (guarded.match(/[^ ]+/g) ?? []).map((word) => word.replaceAll('\0', ' '));
  const uses = optionsOf(words);
  const end = words.findIndex(
    (word, index) => uses[index]?.spec.name === 'wrap' || (!uses[index] && !word.startsWith('-')),
  );
  if (end < 0) return { sbatchArgs: words, script: undefined, args: [] };
  const [script, ...args] = uses[end] ? [] : words.slice(end);
  return { sbatchArgs: words.slice(0, end), script, args };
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
