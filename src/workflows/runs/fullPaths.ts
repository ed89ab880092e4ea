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

/** `scripts` are by their path. `pointed` is the one in which we point full paths at the own folder. */
export function findEscapes(
  scripts: ReadonlyMap<string, string>,
  pointed: string | undefined,
  spellings: Spellings,
  items: Items,
): string[] {
  const namesCode = (text: string): boolean => pointingAt('own', text, spellings, items) !== text;
  const isInstallable = ['pyproject.toml', 'setup.py'].some((file) => items.has(file));
  return [...scripts].flatMap(([path, text]) => {
    if (path !== pointed && namesCode(text))
      return `${path} names the project's folder by its full path. What the job reads that way may be other code. Use relative paths.`;
    const replacement = /\bPYTHONPATH=(?!\S*PYTHONPATH)["']?([/~]|\$\{?HOME)\S*/.exec(
      withoutComments(text),
    );
    return isInstallable && replacement && !namesCode(replacement[0])
      ? `${path} replaces PYTHONPATH, so a package from "pip install -e" may be other code. End the value with :$PYTHONPATH.`
      : [];
  });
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
