// Edits to a job's script. Each looks at how the script words its request, and keeps to that.
import { HpcError } from '../../../base/errors';
import { formatMemory } from '../../../base/units';
import { directiveWords, optionValue } from '../../../languages/sbatch/directives';
import {
  addCommand,
  replaceWord,
  setOption,
  skipComponents,
  type Edit,
} from '../../../languages/sbatch/edit';
import {
  briefMinutes,
  formatLimit,
  formatMegabytes,
  limitMinutes,
  megabytes,
} from '../../../languages/sbatch/quantities';
import { CPU_OPTIONS, MEMORY_OPTIONS } from '../../../languages/sbatch/rivals';
import { parseScript, valueOf } from '../../../languages/sbatch/script';
import { at } from '../../../languages/spans';
import { componentIndex } from '../../../slurm/components';
import { expandTypedHostlist } from '../../../slurm/hostlist';
import type { Job } from '../../../slurm/job';

export interface Fix {
  readonly title: string;
  /** What only the user can know. */
  readonly question?: {
    readonly prompt: string;
    readonly value?: string;
    /** Says what is wrong with an answer. */
    readonly check?: (answer: string) => string | undefined;
  };
  /** The options that it sets, which the command line would override. */
  readonly options?: readonly string[];
  /** The line that it writes, if only a shell can read that. */
  readonly command?: (answer: string) => string;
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

export function askedFolderFix(title: string, prompt: string, name: string): Fix {
  const edits = (script: string, answer: string): Edit[] => setOption(script, name, answer);
  const check = (answer: string): string | undefined =>
    /^\/[^$]*$/.test(answer) ? undefined : 'Give its full path. sbatch fills in no ~ or variable.';
  return { title, question: { prompt, check }, options: [name], edits };
}

/** Up to a figure that a person would write. */
export function roundMegabytes(amount: number): number {
  const unit = amount > 1024 ? 1024 : 128;
  return Math.ceil(amount / unit) * unit;
}

/** The script may have been edited since the job, and a fix must not undo that. */
function isBetter(wanted: number, written: number | undefined, isRaise: boolean): boolean {
  return written === undefined || (isRaise ? wanted > written : wanted < written);
}

function countIn(script: string, option: string): number | undefined {
  return parseInt(valueIn(script, option) ?? '', 10) || undefined;
}

/** How often the job gets what each option asks for. */
function cpuShares(job: Job, script: string): Record<string, number> {
  const perNode = countIn(script, 'ntasks-per-node') ?? 1;
  const tasks = countIn(script, 'ntasks') ?? perNode * (job.nodes.length || 1);
  return { 'cpus-per-task': tasks, 'cpus-per-gpu': job.gpus || 1 };
}

/** sbatch refuses two kinds of memory request together. --mem=0 takes all that there is. */
function memoryIn(script: string): { name: string; written: number | undefined } {
  const name = MEMORY_OPTIONS.find((option) => valueIn(script, option) !== undefined) ?? 'mem';
  const written = megabytes(valueIn(script, name) ?? '');
  return { name, written: written === 0 ? Infinity : written };
}

/** `most` is what a node has. */
export function memoryFix(job: Job, totalMegabytes: number, most = Infinity): Fix {
  const nodes = job.nodes.length || 1;
  const each = (count: number): number =>
    Math.min(roundMegabytes(totalMegabytes / count), Math.floor((most * nodes) / count));
  const isRaise = totalMegabytes > (job.megabytes ?? 0);
  return {
    title: `Ask for ${formatMemory(each(nodes))} of memory${nodes > 1 ? ' on each node' : ''}`,
    options: MEMORY_OPTIONS,
    edits(script) {
      const { name, written } = memoryIn(script);
      // Another fix may have lowered the CPUs.
      const cpus = Object.entries(cpuShares(job, script)).map(
        ([option, count]) => count * (countIn(script, option) ?? Infinity),
      );
      const shares = { 'mem-per-cpu': Math.min(job.cpus, ...cpus), 'mem-per-gpu': job.gpus };
      const wanted = each(name in shares ? shares[name as keyof typeof shares] || 1 : nodes);
      return isBetter(wanted, written, isRaise)
        ? setOption(script, name, formatMegabytes(wanted))
        : [];
    },
  };
}

/** For a job of which Slurm doesn't tell how much it had. */
export const TWICE_THE_MEMORY: Fix = {
  title: 'Ask for twice the memory',
  options: MEMORY_OPTIONS,
  edits(script) {
    const { name, written = Infinity } = memoryIn(script);
    return written < Infinity ? setOption(script, name, formatMegabytes(2 * written)) : [];
  },
};

export function timeFix(minutes: number, isRaise: boolean): Fix {
  const limit = formatLimit(minutes);
  return {
    title: `Set the time limit to ${briefMinutes(minutes)}`,
    options: ['time', 'time-min'],
    edits(script) {
      const written = (name: string): number | undefined =>
        limitMinutes(valueIn(script, name) ?? '');
      // Slurm may cut a job down to --time-min, and refuses one above the limit.
      const least = written('time-min');
      return [
        ...(isBetter(minutes, written('time'), isRaise) ? setOption(script, 'time', limit) : []),
        ...(least !== undefined && isBetter(minutes, least, isRaise)
          ? setOption(script, 'time-min', limit)
          : []),
      ];
    },
  };
}

/** Fewer CPUs for each task. How many tasks there are is the program's business. */
export function cpuFix(job: Job, cpus: number): Fix {
  return {
    title: `Ask for ${cpus === 1 ? '1 CPU' : `${cpus} CPUs`}`,
    options: [...CPU_OPTIONS, 'mem-per-cpu', 'mem'],
    edits: (script) =>
      Object.entries(cpuShares(job, script)).flatMap(([name, count]) => {
        const [written, wanted] = [countIn(script, name) ?? 1, Math.ceil(cpus / count)];
        if (wanted >= written) return [];
        return [
          ...setOption(script, name, String(wanted)),
          ...keepMemory(job, script, written / wanted),
        ];
      }),
  };
}

/** Memory that is given for each CPU, as it often is by default, would shrink with them. */
function keepMemory(job: Job, script: string, factor: number): Edit[] {
  const { name, written } = memoryIn(script);
  const perNode = (job.megabytes ?? 0) / (job.nodes.length || 1);
  const wanted = written === undefined ? perNode : name === 'mem-per-cpu' ? written * factor : 0;
  const isNeeded = wanted > 0 && wanted < Infinity;
  return isNeeded ? setOption(script, name, formatMegabytes(Math.ceil(wanted))) : [];
}

/** What keeps a script's jobs off a node. Nothing, if they are kept off it already. */
export function excludeNode(script: string, node: string): Edit[] {
  const words = directiveWords(script);
  const [excluded = '', required = ''] = ['exclude', 'nodelist'].map((name) =>
    optionValue(words, name),
  );
  if (expandTypedHostlist(required).includes(node)) {
    throw new HpcError('bad-input', `The script asks for ${node} with --nodelist.`, {
      nextStep: 'Take it off that list first.',
    });
  }
  if (excluded.includes('/')) {
    throw new HpcError('bad-input', `The script's excluded nodes are listed in ${excluded}.`, {
      nextStep: `Add ${node} to that file.`,
    });
  }
  if (expandTypedHostlist(excluded).includes(node)) return [];
  return setOption(script, 'exclude', excluded ? `${excluded},${node}` : node);
}

export function excludeFix(node: string): Fix {
  return {
    title: `Exclude ${node}`,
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
  const isThere = (script: string): boolean =>
    script.split('\n').some((one) => one.trim() === line);
  const edits = (script: string): Edit[] => (isThere(script) ? [] : afterSetUp(script, line));
  return { title, command: () => line, edits };
}

export function askedCommandFix(title: string, prompt: string, value: string): Fix {
  return { title, question: { prompt, value }, command: (answer) => answer, edits: afterSetUp };
}

/** What would undo a command before it, as `module purge` does, or what that may need. */
const SET_UP = /^((module|ml|cd|source|\.|set|export|unset|conda (de)?activate)(\s|$)|\w+=\S*$)/;

function afterSetUp(script: string, line: string): Edit[] {
  const { body } = parseScript(script);
  let [offset, end] = [body.start, body.start];
  for (const text of body.text.split('\n').slice(0, -1)) {
    offset += text.length + 1;
    const code = text.replace(/"[^"]*"|'[^']*'|(^|\s)#.*/g, '').trim();
    if (code === '') continue;
    // It may run the program too, or go on in the next line.
    if (!SET_UP.test(code) || /["'\\;&|(<]/.test(code)) break;
    end = offset;
  }
  return end > body.start ? [{ ...at(end), text: `${line}\n` }] : addCommand(script, line);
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
  command: () => 'bash -l',
  edits(script) {
    const first = /^#![^\r\n]*/.exec(script)?.[0] ?? '';
    const shell = /\bzsh\b/.test(first) ? 'zsh' : 'bash';
    const text = `#!/bin/${shell} -l${first ? '' : '\n'}`;
    return first === text ? [] : [{ start: 0, end: first.length, text }];
  },
};
