// What a script takes from outside itself: variables, arguments and files. It is read, not run.
import { posix } from 'node:path';
import { pathsReadBy, wordsAfter } from '../../runs/project/named';

const MAX_FILES = 500;

/** What the shell, Slurm or a node's prolog sets. */
const ALWAYS_SET =
  /^(SLURM|SRUN_|BASH|ZSH_|OMPI_|PMIX?_|(CUDA|ROCR|HIP)_VISIBLE_DEVICES$|LOCAL_?(SCRATCH|TMPDIR)$|(_|E?UID|PPID|RANDOM|SRANDOM|SECONDS|EPOCH\w+|LINENO|FUNCNAME|PIPESTATUS|REPLY|OPTARG|OPTIND|IFS|PS\d|OLDPWD|PWD|HOSTNAME|OSTYPE|GROUPS|TMPDIR|GPU_DEVICE_ORDINAL)$)/;
/** What a module or an environment sets as it is loaded. */
const SET_BY_LOADING =
  /^(CONDA_|VIRTUAL_ENV|EBROOT|MODULE|LOADEDMODULES)|(HOME|ROOT|_DIR|PATH|PREFIX)$/;
const LOADS = /\b(module\s+(load|add)|ml\s|activate\b|spack\s+load)/;

/** Without comments, and without what single quotes or a quoted here-document keep from the shell. */
function expandedPart(script: string): string {
  return script
    .replace(/<<-?\s*(["'\\])(\w+)["']?(.*)\n[^]*?^\s*\2$/gm, '$3')
    .replace(/\\[^]|"(?:\\[^]|[^"\\])*"|(?<!-c\s)'[^']*'|(?<=^|\s)#.*/gm, (part) =>
      part.startsWith('"') ? part.replace(/\\[^]/g, '') : ' ',
    );
}

function namesIn(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].flatMap(([, names = '']) => names.match(/\w+/g) ?? []);
}

/** `A=${A:-1}` does not count, as it leaves the last word to whoever starts the script. */
export function variablesSet(script: string): Set<string> {
  const code = expandedPart(script);
  const assigned = [...code.matchAll(/(?<![\w$/{-])([A-Za-z_]\w*)(?:\[.*?\])?\+?=(?=(\S*))/g)]
    .filter(([, name = '', value = '']) => !new RegExp(`^"?\\$\\{${name}:?[-=?]`).test(value))
    .flatMap(([, name]) => name ?? []);
  const declared =
    /\b(?:for|select|read|mapfile|readarray|getopts\s+\S+|printf\s+-v|local|declare|setenv|set)\s([^\n;<|&$]*)/g;
  return new Set([...assigned, ...namesIn(code, declared), ...namesIn(code, /\(\(\s*(\w+)\s*=/g)]);
}

/** Those that it reads, and that neither it nor Slurm sets. */
export function variablesRead(script: string, isShell: boolean): string[] {
  const lookUps = /(?:\benviron(?:\.get)?|\bgetenv|\bENV)\s*[[({]\s*["'](\w+)["']/g;
  const code = isShell ? expandedPart(script) : '';
  const set = isShell
    ? variablesSet(script)
    : new Set(namesIn(script, /(?:environ|ENV)\[["'](\w+)["']\]\s*=(?!=)/g));
  const read = [...namesIn(code, /\$\{?[#!]?([A-Za-z_]\w*)/g), ...namesIn(script, lookUps)];
  const loads = LOADS.test(code);
  return [...new Set(read)].filter(
    (name) => !set.has(name) && !ALWAYS_SET.test(name) && !(loads && SET_BY_LOADING.test(name)),
  );
}

export interface ArgumentUse {
  /** The highest that it reads by number. */
  readonly highest: number;
  /** Whether it takes all that there are, each as it was given. */
  readonly takesAll: boolean;
  readonly readsAny: boolean;
}

export function argumentUse(script: string, isShell: boolean): ArgumentUse {
  const code = isShell ? expandedPart(script) : '';
  const highest = Math.max(0, ...namesIn(code, /\$\{?([1-9])/g).map(Number));
  const takesAll = !isShell || /"\$\{?@|\$#|\b(shift|getopts)\b|\bfor \w+\s*(;|\n)/.test(code);
  return { highest, takesAll, readsAny: takesAll || highest > 0 || /\$\{?[@*]/.test(code) };
}

export interface Places {
  readonly workDir: string;
  readonly home: string;
}

function commandsOf(script: string, { workDir, home }: Places): string {
  return script
    .replace(/^\s*#.*/gm, '')
    .replace(/(?<=^|[\s="'])~(?=\/)|\$HOME\b|\$\{HOME\}/gm, () => home)
    .replace(/\$\{?(SLURM_SUBMIT_DIR|PWD)\b\}?/g, () => workDir);
}

function pathsAfter(lead: string, script: string, places: Places): string[] {
  const words = wordsAfter(lead, commandsOf(script, places));
  return words.map((word) => posix.resolve(places.workDir, word));
}

export function filesSourced(script: string, places: Places): string[] {
  return pathsAfter(String.raw`(?:^|[;&|]|\bthen)\s*(?:source|\.)\s`, script, places);
}

export function pathsWritten(script: string, places: Places): string[] {
  const lead = String.raw`>|\s-o\s|\s--(?:out|save|log|checkpoint)[\w-]*[\s=]|\b(?:tee|touch|mkdir)\s(?:-\w+\s)*`;
  return pathsAfter(lead, script, places);
}

/** Each word that could be a file that it reads, from its folder or from one that it changes to. */
export function filesNamed(script: string, places: Places): string[] {
  const written = new Set(pathsWritten(script, places));
  const paths = pathsReadBy(commandsOf(script, places))
    .filter((path) => !path.includes('*'))
    .map((path) => posix.resolve(places.workDir, path))
    .filter((path) => !written.has(path) && !/^\/(dev|proc|sys|tmp|usr|bin|etc)\//.test(path));
  return [...new Set(paths)].slice(0, MAX_FILES);
}
