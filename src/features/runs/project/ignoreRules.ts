import * as os from 'node:os';
import ignore, { type Ignore } from 'ignore';
import { resolve, runGit, type Checkout } from './git';
import { homeAround } from './home';
import { readText, type FileFinder } from './reader';

/** The default of hpc.submit.exclude. Unlike the user's own lines, these yield to a tracked file. */
export const DEFAULT_EXCLUDE: readonly string[] = [
  '.venv/',
  'venv/',
  'node_modules/',
  '__pycache__/',
  '.ipynb_checkpoints/',
  '.DS_Store',
  '.ssh/',
  '.hg/',
  '.svn/',
];

const MAX_REMEMBERED = 10_000;

/** A folder's path ends with a slash. */
export type Test = (path: string) => boolean;

function matcherOf(rules: readonly string[] | Ignore): Ignore {
  // As git sets itself up on each system.
  const ignorecase = process.platform !== 'linux';
  return ignore({ ignorecase, allowRelativePaths: true }).add(rules);
}

export function testFor(rules: readonly string[]): Test {
  if (rules.length === 0) return () => false;
  let matcher = matcherOf(rules);
  let count = 0;
  return (path) => {
    // It remembers every path, and stalls once they are very many.
    if (++count % MAX_REMEMBERED === 0) matcher = matcherOf(matcher);
    return matcher.ignores(path);
  };
}

/** Whether a `!` line names the path. One like `!*.json` is no wish to send a secret. */
export function askedForIn(exclude: readonly string[]): Test {
  const matcher = matcherOf(exclude.filter((line) => !/^!(.*\/)?\*[^/]*\/?$/.test(line)));
  return (path) => matcher.test(path).unignored;
}

/** The lines of a folder's .gitignore, as they would be written at the checkout's top. */
export function rulesAt(folder: string, text = ''): string[] {
  const lines = text.replace(/^\ufeff/, '').split(/\r?\n/);
  const prefix = folder.replace(/[\\*?[\]]/g, '\\$&');
  return lines
    .filter((line) => /^(?!#).*\S/.test(line))
    .map((line) => {
      if (!folder) return line;
      const [, negation = '', pattern = ''] = /^(!?)(.*)/.exec(line) ?? [];
      const isAnchored = /\/ *\S/.test(pattern);
      return `${negation}/${prefix}${isAnchored ? pattern.replace(/^\//, '') : `**/${pattern}`}`;
    });
}

/** A workspace folder may be one part of a repository. `base` leads from that one's top to it. */
export async function rulesFromAbove(
  reader: FileFinder,
  folderUri: string,
  checkout: Checkout | undefined,
): Promise<{ base: string; rules: string[]; globalIgnore?: string }> {
  const globalIgnore = await readGlobalIgnore(reader, folderUri, checkout);
  const alone = { base: '', rules: rulesAt('', globalIgnore), globalIgnore };
  if (!checkout) return alone;
  const { descent, commonFolder } = checkout;
  const rules = [
    ...alone.rules,
    ...rulesAt('', await readText(reader, `${commonFolder}/info/exclude`)),
  ];
  let base = '';
  for (const [index, name] of descent.entries()) {
    const file = `${'../'.repeat(descent.length - index)}.gitignore`;
    rules.push(...rulesAt(base, await readText(reader, file)));
    base += `${name}/`;
  }
  // A repository that ignores the whole folder, such as one of dotfiles, is not this project's.
  return base && testFor(rules)(base) ? alone : { base, rules, globalIgnore };
}

async function readGlobalIgnore(
  reader: FileFinder,
  folderUri: string,
  checkout: Checkout | undefined,
): Promise<string | undefined> {
  const { protocol, pathname } = new URL(folderUri);
  const isHere = protocol === 'file:';
  const env = isHere ? process.env : {};
  const home = isHere ? (env.HOME ?? os.homedir()) : homeAround(decodeURIComponent(pathname));
  const settings = [env.XDG_CONFIG_HOME, home && `${home}/.config`].find(Boolean);

  async function configured(): Promise<string | undefined> {
    const ask = ['config', '--path', '--null', '--get', 'core.excludesFile'];
    const answer = checkout && (await runGit(reader, '', ask));
    if (answer?.succeeded) return answer.stdout.slice(0, -1);
    const configs = [
      settings && `${settings}/git/config`,
      home && `${home}/.gitconfig`,
      checkout && `${checkout.commonFolder}/config`,
    ];
    const texts = await Promise.all(configs.map(async (file) => file && readText(reader, file)));
    const lines = texts
      .join('\n')
      .matchAll(/^\s*excludesfile[ \t]*=[ \t]*(?:"(.*)"|([^#;\n]*))/gim);
    const [, quoted, bare] = [...lines].at(-1) ?? [];
    const value = (quoted ?? bare?.trim())?.replaceAll('\\\\', '\\');
    return value?.replace(/^~(?=\/)/, () => home ?? '~');
  }

  const file = (await configured()) ?? (settings && `${settings}/git/ignore`);
  const top = '../'.repeat(checkout?.descent.length ?? 0);
  return file ? readText(reader, resolve(top, file)) : undefined;
}
