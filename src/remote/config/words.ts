import { HpcError } from '../../base/errors';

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

/** A path as one value. Windows' ssh takes forward slashes, which need no escaping. */
export function quotePath(file: string, platform: NodeJS.Platform): string {
  const portable = platform === 'win32' ? file.replaceAll('\\', '/') : file;
  // Versions of ssh disagree on how to escape these.
  if (/["\\\p{Cc}]|\$\{/u.test(portable)) {
    throw new HpcError('ssh-config', `An SSH config can't name the path ${file}.`, {
      nextStep: 'Use a folder with no quote, backslash, "${" or line break in its name.',
    });
  }
  return /^[\w/.:@+-]+$/.test(portable) ? portable : `"${portable}"`;
}

/** For values in which ssh expands tokens such as %h. */
export function escapeTokens(value: string): string {
  return value.replaceAll('%', '%%');
}
