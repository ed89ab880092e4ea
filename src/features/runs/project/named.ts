import { posix } from 'node:path';
import { HPC_TOML } from '../../../languages/hpcToml/schema';
import { concatenate } from '../../../remote/transfer/items';
import type { FolderReader } from './reader';

const MAX_NAMES = 1000;
const MAX_CALLED = 20;
const MAX_CALLED_BYTES = 256 * 1024;
const SHELL_SCRIPT = /\.((ba|z)?sh|sbatch|slurm|job)$/i;

/** What a script only writes to: logs, redirections, and the usual options for output. */
const OUTPUTS =
  /(?<=^#SBATCH.*)\s(-[oe]\s*|--error[= ])\S+|>[> \t]*[^\s;|&]+|--(out(put)?|save|log)[-_]?(dir|path|file)?[= ]+[^\s;|&]+/gm;
/** A plain word that a program takes for a folder. */
const SEARCHED =
  /\b(?:Path|listdir|scandir|walk|path\.join|list\.files|readdir)\(\s*["']([\w-]+)["']/g;
const VARIABLE = /\$(\w+|\{[^}\n]*\}|\([^)\n]*\))/.source;
const WORD = String.raw`("[^"\n]*"[^\s;|&<>()]*|'[^'\n]*'|[^\s;|&<>()]+)`;

export function withoutComments(text: string): string {
  return text.replace(/^\s*#(?!SBATCH).*/gm, '');
}

export function withoutOutputs(code: string): string {
  return code
    .replace(/\\\r?\n/g, ' ')
    .replace(OUTPUTS, ' ')
    .replace(/^\s*(mkdir|rm)\s[^\n;|&]*/gm, '');
}

export function isShellScript(path: string): boolean {
  return SHELL_SCRIPT.test(path);
}

/** The words of a script that could be files, folders or globs in its project. */
export function pathsNamedIn(text: string, scriptPath: string): string[] {
  return pathsReadBy(text, [posix.dirname(scriptPath)])
    .filter((path) => !/^(\/|\.\.?(\/|$))/.test(path))
    .slice(0, MAX_NAMES);
}

/** The word after each match of `lead`, without its quotes. */
export function wordsAfter(lead: string, code: string): string[] {
  const uses = code.matchAll(new RegExp(`(?:${lead})\\s*${WORD}`, 'gm'));
  return [...uses].map(([, word = '']) => word.replace(/["']/g, ''));
}

/** Each path that a script could mean: from where it starts, one that it enters, or `folders`. */
export function pathsReadBy(text: string, folders: readonly string[] = []): string[] {
  const code = withoutOutputs(withoutComments(text))
    // A variable at the start of a path most often stands for the project's folder or the script's.
    .replace(new RegExp(`(?<![\\w/.-])${VARIABLE}"?/`, 'g'), './')
    .replace(/\$(\w+|\{[^}\n]*\})/g, '*');
  const quoted = [...code.matchAll(/"([^"\n]+)"|'([^'\n]+)'/g)].flatMap(
    ([, double, single]) => double ?? single ?? [],
  );
  const modules = wordsAfter(String.raw`\s-m\s`, code).map(
    (name) => `${name.replaceAll('.', '/')}.py`,
  );
  const evident = [...quoted, ...modules, ...wordsOf(code)].filter((word) => /[./]/.test(word));
  const entered = wordsAfter(String.raw`\b(?:cd|pushd)\s`, code).filter((to) =>
    /^[\w./][^*$`]*$/.test(to),
  );
  const starts = [...new Set(['.', ...folders, ...entered])];
  const paths = [...evident, ...plainArguments(code)]
    .filter((word) => /[\p{L}\d]/u.test(word) && !/^[~-]|^\*\/|[\\$:\0]/.test(word))
    .flatMap((word) =>
      word.startsWith('/') ? word : starts.map((start) => posix.join(start, word)),
    )
    .map((path) => path.replace(/\/$/, ''));
  return [...new Set(paths)];
}

/** Those of a script, and those in quotes in the scripts that it names. */
export async function pathsNamedFrom(
  reader: FolderReader | undefined,
  text: string,
  scriptPath: string,
): Promise<string[]> {
  const names = pathsNamedIn(text, scriptPath);
  // A run's shell script is what would otherwise be submitted.
  const isJobScript = (name: string): boolean => scriptPath === HPC_TOML && SHELL_SCRIPT.test(name);
  const called = names.filter(
    (name) =>
      isJobScript(name) || (name !== scriptPath && /\.(py|(ba)?sh|r|jl|ya?ml|toml)$/i.test(name)),
  );
  const more = called.slice(0, MAX_CALLED).map(async (name) => {
    const file = await reader?.find(name);
    const content = file && file.size <= MAX_CALLED_BYTES ? await concatenate(file.read(0)) : '';
    const code = content.toString();
    return isJobScript(name) ? pathsNamedFrom(reader, code, name) : pathsQuotedIn(code, scriptPath);
  });
  return [...new Set([...names, ...(await Promise.all(more)).flat()])].slice(0, MAX_NAMES);
}

/** Those of any program: a shell script's words, and in another language what is in quotes. */
export function pathsNamedByProgram(text: string, path: string): string[] {
  return (SHELL_SCRIPT.test(path) ? pathsNamedIn : pathsQuotedIn)(text, path);
}

function pathsQuotedIn(text: string, scriptPath: string): string[] {
  const code = withoutComments(text);
  const quoted = code.match(/(["'])[^\s"']*\1/g)?.filter((one) => /[./]/.test(one)) ?? [];
  const searched = [...code.matchAll(SEARCHED)].map(([, folder = '']) => `"${folder}/"`);
  return pathsNamedIn([...quoted, ...searched].join(' '), scriptPath);
}

function wordsOf(code: string): string[] {
  return code.match(/[^\s"'`=:,;|&<>(){}]+/g) ?? [];
}

/** Words with no dot or slash, which may be folders, unless they are a command or its prose. */
function plainArguments(code: string): string[] {
  return code
    .split(/[\n;|&]/)
    .filter(
      (command) => !/^\s*(#SBATCH|(echo|printf|module|ml|conda|pip3?|import|from)\s)/.test(command),
    )
    .flatMap((command) => wordsOf(command).slice(1))
    .filter((word) => /^\p{L}[^./*]*$/u.test(word));
}
