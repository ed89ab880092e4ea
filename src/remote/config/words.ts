import { HpcError } from '../../base/errors';
import { quoteForShell } from '../quote';

export const BARE_WORD = /^[\w/.:@+-]+$/;
/** Parts the commands that desktopLogin.ts gets as its arguments. */
export const NEXT_COMMAND = '::';

export interface ConfigLine {
  /** In lower case, as keywords ignore case. */
  readonly keyword: string;
  readonly values: readonly string[];
}

/** Splits a line of an SSH config as ssh does. Undefined for a blank line or a comment. */
export function parseLine(line: string): ConfigLine | undefined {
  const [, keyword, rest = ''] = /^\s*([a-z0-9]+)(?:\s*=\s*|\s+)(.*)/i.exec(line) ?? [];
  if (keyword === undefined) return undefined;
  const words = rest.match(/(?:\\[\\"' ]|"(?:\\[\\"]|[^"])*"|'[^']*'|[^\s"'])+/g) ?? [];
  const comment = words.findIndex((word) => word.startsWith('#'));
  const values = words.slice(0, comment < 0 ? undefined : comment).map(unquote);
  return { keyword: keyword.toLowerCase(), values };
}

function unquote(word: string): string {
  return word.replace(
    /\\([\\"' ])|"((?:\\[\\"]|[^"])*)"|'([^']*)'/g,
    (_match, escaped?: string, doubleQuoted?: string, singleQuoted?: string) =>
      escaped ?? doubleQuoted?.replace(/\\([\\"])/g, '$1') ?? singleQuoted ?? '',
  );
}

/** Every ssh on Windows takes forward slashes, and Git's reads a backslash as an escape. */
export function withSlashes(file: string, platform: NodeJS.Platform): string {
  return platform === 'win32' ? file.replaceAll('\\', '/') : file;
}

/** A path as one value. */
export function quotePath(file: string, platform: NodeJS.Platform): string {
  const portable = withSlashes(file, platform);
  // Versions of ssh disagree on how to escape these.
  if (/["\\\p{Cc}]|\$\{/u.test(portable)) {
    throw new HpcError('ssh-config', `An SSH config can't name the path ${file}.`, {
      nextStep: 'Use a folder with no quote, backslash, "${" or line break in its name.',
    });
  }
  return /^[\w/.:@+-]+$/.test(portable) ? portable : `"${portable}"`;
}

/** One word of a ProxyCommand. */
export function commandWord(text: string, platform: NodeJS.Platform): string {
  if (/\p{Cc}/u.test(text)) {
    throw new HpcError('ssh-config', `An SSH config can't hold ${JSON.stringify(text)}.`, {
      nextStep: 'Check the paths of ssh and of its config file in the settings.',
      setting: 'hpc.ssh',
    });
  }
  if (BARE_WORD.test(text)) return text;
  // Windows knows only double quotes. Its programs and Git's shell agree on how to escape one.
  if (platform === 'win32') return `"${text.replace(/(\\*)"/g, '$1$1\\"')}"`;
  // ssh checks the line's quotes, and takes a backslash for an escape even between single ones.
  if (text.includes('\\')) return text.replace(/[^\w/.:@+=,\P{ASCII}-]/gu, '\\$&');
  return /["$`!]/.test(text) ? quoteForShell([text]) : `"${text}"`;
}

/** Microsoft's ssh ends an unquoted program at ".exe", in lower case only, and PATHEXT has ".EXE". */
export function asProgram(word: string, platform: NodeJS.Platform): string {
  return platform === 'win32' && !word.startsWith('"') ? `"${word}"` : word;
}

/** For values in which ssh expands tokens such as %h. */
export function escapeTokens(value: string): string {
  return value.replaceAll('%', '%%');
}
