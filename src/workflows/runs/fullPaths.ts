// The ways in which a script can get past its own folder, to the project's code.
import { posix } from 'node:path';
import { withoutComments } from '../project/named';
import { OURS } from '../project/paths';
import type { Items } from '../project/version';

const COMMAND_START = String.raw`(?<=(?:^|[;&|(]|\b(?:export|env|then|do))[ \t]*)`;
const NEW_PYTHONPATH = new RegExp(String.raw`${COMMAND_START}PYTHONPATH=(?!\S*PYTHONPATH)`, 'gm');
const EDITABLE_INSTALL = /(?<=\bpip3?\s+install\b[^\n;|&]*\s(?:-e|--editable)[ =])(?=["']?\.)/g;
const OTHER_INSTALL = /\b(uv sync|poetry install|setup\.py develop|conda develop)\b/;
const NEW_ENVIRONMENT = /((-m|\buv) venv|\bvirtualenv|(conda|mamba) (env )?create)\b/;

export interface Detour {
  /** How the scripts write the project's folder. */
  readonly spellings: readonly string[];
  readonly items: Items;
}

/**
 * Points each full path of the project's folder at the own one, if nothing or a part of the code
 * follows it. `way` leads from the one to the other, and needs no quotes.
 */
export function pointingAt(way: string, text: string, { spellings, items }: Detour): string {
  const forms = spellings
    .toSorted((a, b) => b.length - a.length)
    .map((spelling) => spelling.replace(/[^\w/]/g, '\\$&'));
  if (forms.length === 0) return text;
  const pattern = new RegExp(
    `^[ \\t]*#.*|(?<![\\w/.-])(${forms.join('|')})(?![\\w.-])(?=(?:["']?/["']?([^\\s/"'\`:;|&()<>]*))?)`,
    'gm',
  );
  return text.replace(pattern, (all: string, spelling?: string, next?: string) =>
    spelling !== undefined && (!next || items.has(next)) ? `${spelling}/${way}` : all,
  );
}

/** Keeps a shell script's Python with our hooks, and its installs from tying a shared environment to it. */
export function keepingPython(script: string): string {
  const hooked = script.replace(NEW_PYTHONPATH, `$&"$HPC_OWN_FOLDER/${OURS}/python":`);
  if (NEW_ENVIRONMENT.test(withoutComments(script))) return hooked;
  return hooked.replace(EDITABLE_INSTALL, '"$HPC_PROJECT_FOLDER"/');
}

/** `scripts` are by their path. `adapted` is the one that gets the changes above. */
export function findEscapes(
  scripts: ReadonlyMap<string, string>,
  adapted: string | undefined,
  detour: Detour,
  linkedFolders: readonly string[],
): string[] {
  const isInstallable = ['pyproject.toml', 'setup.py'].some((file) => detour.items.has(file));
  return [...scripts].flatMap(([path, text]) => {
    const code = withoutComments(text);
    const isAsItIs = path !== adapted;
    const installs = OTHER_INSTALL.test(code) || (isAsItIs && code.search(EDITABLE_INSTALL) >= 0);
    const staged = [...code.matchAll(/\b(?:cp|find|tar|rsync)\s([^\n;|&]*)/g)]
      .flatMap(([, words = '']) => words.replace(/["']/g, '').split(/\s+/))
      .find((word) => linkedFolders.includes(word.replace(/^(\.|\$\{?\w+\}?)\//, '')));
    return [
      isAsItIs &&
        pointingAt('own', text, detour) !== text &&
        `${path} names the project's folder by its full path. What the job reads that way may be other code. Use relative paths.`,
      isAsItIs &&
        isInstallable &&
        code.search(NEW_PYTHONPATH) >= 0 &&
        `${path} replaces PYTHONPATH, so a package from "pip install -e" may be other code. End the value with :$PYTHONPATH.`,
      installs &&
        !NEW_ENVIRONMENT.test(code) &&
        `${path} installs the project, which points a shared environment at this job's code for other jobs too. Install it once, outside the job.`,
      staged !== undefined &&
        `${path} copies or searches ${staged}, which is a link in the job's own folder. Write ${staged}/. to get what is in it.`,
    ].filter((warning) => typeof warning === 'string');
  });
}

/** The folders that a script enters and may leave by "..", which out of a link leads elsewhere. */
export function foldersEnteredBy(text: string): string[] {
  const code = withoutComments(text);
  if (!code.includes('..')) return [];
  return [...code.matchAll(/\b(?:cd|pushd)\s+["']?(?:\$\{?\w+\}?"?\/)?([\w.][\w./-]*)/g)]
    .map(([, folder = '']) => posix.normalize(folder).replace(/\/$/, ''))
    .filter((folder) => !folder.startsWith('..'));
}
