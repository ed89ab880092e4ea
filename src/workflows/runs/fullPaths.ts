// The ways in which a script can get past its own folder, to the project's code.
import { posix } from 'node:path';
import { withoutComments } from '../project/named';
import type { Items } from '../project/version';

export interface Spellings {
  /** Of the project's folder: as we have it, and with its links resolved. */
  readonly folders: readonly string[];
  readonly home: string;
}

/** Finds the project's folder written out, where what follows is nothing or a part of the code. */
function replaceFullPaths(
  text: string,
  { folders, home }: Spellings,
  items: Items,
  replace: (spelling: string) => string,
): string {
  const escape = (word: string): string =>
    word.replace(/[^\w/]/g, '\\$&').replaceAll('\\ ', '\\\\? ');
  const forms = folders.flatMap((folder) => [
    escape(folder),
    ...(folder.startsWith(`${home}/`)
      ? [`(?:~|\\$HOME|\\$\\{HOME\\})"?/["']?${escape(folder.slice(home.length + 1))}`]
      : []),
  ]);
  const pattern = new RegExp(
    `^[ \\t]*#.*|(?<![\\w/.-])(${forms.join('|')})(?![\\w.-])(?=(?:["']?/["']?([^\\s/"'\`:;|&()<>]*))?)`,
    'gm',
  );
  return text.replace(pattern, (all: string, spelling?: string, next?: string) =>
    spelling !== undefined && (!next || items.has(next)) ? replace(spelling) : all,
  );
}

export function namesCodeInFull(text: string, spellings: Spellings, items: Items): boolean {
  return replaceFullPaths(text, spellings, items, () => '') !== text;
}

/** `way` leads from the project's folder to the own one, and needs no quotes. */
export function pointingAt(way: string, text: string, spellings: Spellings, items: Items): string {
  return replaceFullPaths(text, spellings, items, (spelling) => `${spelling}/${way}`);
}

/** The folders that a script enters and may leave by "..", which out of a link leads elsewhere. */
export function foldersEnteredBy(text: string): string[] {
  const code = withoutComments(text);
  if (!code.includes('..')) return [];
  return [...code.matchAll(/\b(?:cd|pushd)\s+["']?(?:\$\{?\w+\}?"?\/)?([\w.][\w./-]*)/g)]
    .map(([, folder = '']) => posix.normalize(folder).replace(/\/$/, ''))
    .filter((folder) => !folder.startsWith('..'));
}
