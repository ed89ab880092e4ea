// Edits to a job's script. Each looks at how the script words its request, and keeps to that.
import {
  addCommand,
  replaceWord,
  setOption,
  skipComponents,
  type Edit,
} from '../../languages/sbatch/edit';
import { formatLimit, formatMegabytes } from '../../languages/sbatch/quantities';
import { parseScript, valueOf } from '../../languages/sbatch/script';
import { componentIndex } from '../../slurm/components';
import type { Job } from '../../slurm/job';
import { excludeNode } from '../nodes/availability';

export interface Fix {
  readonly title: string;
  /** What only the user can know. */
  readonly question?: { readonly prompt: string; readonly value?: string };
  /** The options that it sets, which the command line would override. */
  readonly options?: readonly string[];
  /** None if the script has no place for it. */
  readonly edits: (script: string, answer: string) => Edit[];
}

/** What each component of a heterogeneous job asks for by itself. */
const RESOURCE = /^(mem|cpus|time|exclude)/;

export function editsFor(fix: Fix, job: Job, script: string, answer: string): Edit[] {
  const isOwn = fix.options?.some((name) => RESOURCE.test(name));
  return fix.edits(isOwn ? skipComponents(script, componentIndex(job.id)) : script, answer);
}

function valueIn(script: string, option: string): string | undefined {
  return valueOf(parseScript(script).components[0], option)?.text;
}

export function optionFix(title: string, name: string, value?: string): Fix {
  return { title, options: [name], edits: (script) => setOption(script, name, value) };
}

export function askedOptionFix(title: string, prompt: string, name: string): Fix {
  const edits = (script: string, answer: string): Edit[] => setOption(script, name, answer);
  return { title, question: { prompt }, options: [name], edits };
}

/** Up to a figure that a person would write. */
export function roundMegabytes(megabytes: number): number {
  const unit = megabytes > 1024 ? 1024 : 128;
  return Math.ceil(megabytes / unit) * unit;
}

export function memoryFix(job: Job, totalMegabytes: number): Fix {
  const nodes = job.nodes.length || 1;
  const shares = { 'mem-per-cpu': job.cpus || 1, 'mem-per-gpu': job.gpus || 1, mem: nodes };
  const each = (count: number): string => formatMegabytes(roundMegabytes(totalMegabytes / count));
  return {
    title: `Ask for ${each(nodes)} of memory${nodes > 1 ? ' on each node' : ''}`,
    options: Object.keys(shares),
    edits(script) {
      // sbatch refuses two kinds of memory request together.
      const used = Object.entries(shares).find(([name]) => valueIn(script, name) !== undefined);
      const [name, count] = used ?? ['mem', nodes];
      return setOption(script, name, each(count));
    },
  };
}

export function timeFix(minutes: number): Fix {
  const limit = formatLimit(minutes);
  return optionFix(`Set the time limit to ${limit}`, 'time', limit);
}

/** Fewer CPUs for each task. How many tasks there are is the program's business. */
export function cpuFix(job: Job, cpus: number): Fix {
  return {
    title: `Ask for ${cpus === 1 ? '1 CPU' : `${cpus} CPUs`}`,
    options: ['cpus-per-task', 'cpus-per-gpu'],
    edits: (script) =>
      ['cpus-per-task', 'cpus-per-gpu'].flatMap((name) => {
        const each = Number(valueIn(script, name));
        return each > 1 ? setOption(script, name, String(Math.ceil((each * cpus) / job.cpus))) : [];
      }),
  };
}

export function excludeFix(node: string): Fix {
  return {
    title: `Keep off ${node}`,
    options: ['exclude'],
    edits: (script) => excludeNode(script, node),
  };
}

/** Puts the logs in the job's own folder, under the same names. */
export const LOGS_IN_JOB_FOLDER: Fix = {
  title: "Write the log in the job's folder",
  options: ['output', 'error'],
  edits: (script) =>
    ['output', 'error'].flatMap((name) => {
      const pattern = valueIn(script, name);
      return pattern?.includes('/') ? setOption(script, name, pattern.replace(/.*\//, '')) : [];
    }),
};

export function commandFix(title: string, line: string): Fix {
  return { title, edits: (script) => (script.includes(line) ? [] : addCommand(script, line)) };
}

export function askedCommandFix(title: string, prompt: string, value: string): Fix {
  return { title, question: { prompt, value }, edits: addCommand };
}

/** The script may spell a path with a variable or relative to its folder, so its end will do. */
export function renameFix(title: string, prompt: string, word: string): Fix {
  return {
    title,
    question: { prompt, value: word },
    edits(script, answer) {
      const exact = replaceWord(script, word, answer);
      if (exact.length > 0 || !word.includes('/')) return exact;
      const name = word.slice(word.lastIndexOf('/') + 1);
      const spelling = script.match(/[^\s"'=]+/g)?.find((one) => `/${one}`.endsWith(`/${name}`));
      return spelling === undefined ? [] : replaceWord(script, spelling, answer);
    },
  };
}

export const LOGIN_SHELL: Fix = {
  title: 'Run the script in a login shell',
  edits(script) {
    const first = /^#![^\r\n]*/.exec(script)?.[0] ?? '';
    const text = first ? '#!/bin/bash -l' : '#!/bin/bash -l\n';
    return first === text ? [] : [{ start: 0, end: first.length, text }];
  },
};
