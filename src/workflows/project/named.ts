import { posix } from 'node:path';
import { concatenate } from '../../transfer/items';
import type { FolderReader } from './reader';

const MAX_NAMES = 1000;
const MAX_CALLED = 20;
const MAX_CALLED_BYTES = 256 * 1024;

/** What a script only writes to: logs, redirections, and the usual options for output. */
const OUTPUTS =
  /(?<=^#SBATCH.*)\s(-[oe]\s*|--error[= ])\S+|>[> \t]*[^\s;|&]+|--(out(put)?|save|log)[-_]?(dir|path|file)?[= ]+[^\s;|&]+/gm;
const VARIABLE = /\$(\w+|\{[^}\n]*\}|\([^)\n]*\))/.source;

export function withoutComments(text: string): string {
  return text.replace(/^\s*#(?!SBATCH).*/gm, '');
}

/** The words of a script that could be files, folders or globs in its project. */
export function pathsNamedIn(text: string, scriptPath: string): string[] {
  const code = withoutComments(text)
    .replace(/\\\r?\n/g, ' ')
    .replace(OUTPUTS, ' ')
    .replace(/^\s*(mkdir|rm)\s[^\n;|&]*/gm, '')
    // A variable at the start of a path most often stands for the project's folder or the script's.
    .replace(new RegExp(`(?<![\\w/.-])${VARIABLE}"?/`, 'g'), './')
    .replace(/\$(\w+|\{[^}\n]*\})/g, '*');
  const quoted = [...code.matchAll(/"([^"\n]+)"|'([^'\n]+)'/g)].flatMap(
    ([, double, single]) => double ?? single ?? [],
  );
  const evident = [...quoted, ...wordsOf(code)].filter((word) => /[./]/.test(word));
  const entered = [...code.matchAll(/\b(?:cd|pushd)\s+["']?([\w.][\w./-]*)/g)].map(
    ([, to = '']) => to,
  );
  const starts = [...new Set(['.', posix.dirname(scriptPath), ...entered])];
  const paths = [...evident, ...plainArguments(code)]
    .filter((word) => /[\p{L}\d]/u.test(word) && !/^[/~-]|^\*\/|[\\$:]/.test(word))
    .flatMap((word) => starts.map((start) => posix.join(start, word).replace(/\/$/, '')))
    .filter((path) => !/^\.\.?(\/|$)/.test(path));
  return [...new Set(paths)].slice(0, MAX_NAMES);
}

/** Those of a script, and those in quotes in the scripts that it names. */
export async function pathsNamedFrom(
  reader: FolderReader | undefined,
  text: string,
  scriptPath: string,
): Promise<string[]> {
  const names = pathsNamedIn(text, scriptPath);
  const called = names.filter(
    (name) => name !== scriptPath && /\.(py|(ba)?sh|r|jl|ya?ml|toml)$/i.test(name),
  );
  const more = called.slice(0, MAX_CALLED).map(async (name) => {
    const file = await reader?.find(name);
    const content = file && file.size <= MAX_CALLED_BYTES ? await concatenate(file.read(0)) : '';
    const quoted = withoutComments(content.toString()).match(/(["'])[^\s"']*[./][^\s"']*\1/g) ?? [];
    return pathsNamedIn(quoted.join(' '), scriptPath);
  });
  return [...new Set([...names, ...(await Promise.all(more)).flat()])].slice(0, MAX_NAMES);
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
