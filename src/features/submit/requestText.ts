// sbatch's options in words, for a row or a question.
import { counted } from '../../base/text';
import { formatMemory } from '../../base/units';
import { optionValue } from '../../languages/sbatch/directives';
import { briefMinutes, limitMinutes, megabytes } from '../../languages/sbatch/quantities';
import { quoteForShell } from '../../remote/quote';
import { withoutOptions } from '../jobs/submitLine';
import { overridden } from './options';

/** Undefined for a value that has no plain wording, which then shows as it was written. */
type Wording = (value: string) => string | undefined;

const time: Wording = (value) => {
  const minutes = limitMinutes(value);
  return minutes === undefined ? undefined : briefMinutes(minutes);
};

const memory: Wording = (value) => {
  const amount = megabytes(value);
  if (amount === undefined) return undefined;
  return amount === 0 ? 'all memory' : formatMemory(amount);
};

const gpus: Wording = (value) => {
  const [, type, count] = /^(?:([^:,]+):)?(\d+)$/.exec(value) ?? [];
  if (count === undefined) return undefined;
  return type ? `${count} × ${type}` : counted(Number(count), 'GPU');
};

const gres: Wording = (value) => (value.startsWith('gpu:') ? gpus(value.slice(4)) : undefined);

function countOf(noun: string): Wording {
  return (value) => (/^\d+$/.test(value) ? counted(Number(value), noun) : undefined);
}

function per(unit: string | false, wording: Wording): Wording {
  return (value) => {
    const words = wording(value);
    return words && unit ? `${words} per ${unit}` : words;
  };
}

/** In the order in which they are told. Of one node or one task, nothing is "per" it. */
function wordingsFor(words: readonly string[]): Record<string, Wording> {
  const isSeveral = (name: string): boolean => (optionValue(words, name) ?? '1') !== '1';
  const hasTasks = ['nodes', 'ntasks', 'ntasks-per-node', 'ntasks-per-gpu'].some(isSeveral);
  const node =
    (isSeveral('nodes') || (isSeveral('ntasks') && !optionValue(words, 'nodes'))) && 'node';
  const task = hasTasks && 'task';
  return {
    nodes: (value) => (value === '1' ? '' : countOf('node')(value)),
    ntasks: (value) => (value === '1' ? '' : countOf('task')(value)),
    'ntasks-per-node': per(node, countOf('task')),
    gpus,
    gres: per(node, gres),
    'gpus-per-node': per(node, gpus),
    'gpus-per-task': per(task, gpus),
    'cpus-per-task': per(task, countOf('CPU')),
    'cpus-per-gpu': per('GPU', countOf('CPU')),
    mem: per(node, memory),
    'mem-per-cpu': per('CPU', memory),
    'mem-per-gpu': per('GPU', memory),
    time,
    array: (value) => `array ${value}`,
    partition: (value) => `partition ${value}`,
    qos: (value) => `QOS ${value}`,
    account: (value) => `account ${value}`,
  };
}

export interface RequestText {
  /** Such as "1 × a100, 8 CPUs, 32 GiB, 4h, partition gpu". */
  readonly summary: string;
  /** Those of `options` that the summary doesn't tell, as they were written. */
  readonly others: string;
}

/** `options` beat a script's `directives`. A heterogeneous job has no summary. */
export function requestText(
  options: readonly string[],
  directives: readonly string[] = [],
): RequestText {
  const words = overridden(directives, options);
  if (words.some((word) => /^(:|hetjob|packjob)$/.test(word)))
    return { summary: '', others: quoteForShell(options) };
  const told = Object.entries(wordingsFor(words)).flatMap(([name, wording]) => {
    const value = optionValue(words, name);
    const text = value ? wording(value) : undefined;
    return text === undefined ? [] : { name, text };
  });
  return {
    summary: told.flatMap(({ text }) => text || []).join(', '),
    others: quoteForShell(
      withoutOptions(
        options,
        told.map(({ name }) => name),
      ),
    ),
  };
}

/** All that the options say, on one line. */
export function describeOptions(options: readonly string[]): string {
  const { summary, others } = requestText(options);
  return [summary, others].filter(Boolean).join(', ');
}

/** For a row that names the option. Only a time and a memory have a unit that Slurm leaves out. */
export function describeValue(name: string, value: string): string {
  if (name === 'time') return time(value) ?? value;
  const isMemory = value !== '' && /^mem(-per-[cg]pu)?$/.test(name);
  return isMemory ? describeOptions([`--${name}=${value}`]) : value;
}
