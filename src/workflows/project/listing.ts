import { posix } from 'node:path';
import ignore from 'ignore';
import { findCheckout } from './git';
import { FROZEN_COPIES } from './paths';
import { readText, type FolderReader, type LocalFile } from './reader';

const NEVER_SENT = ['.git', `/${FROZEN_COPIES}/`];

export interface Listing {
  readonly files: readonly LocalFile[];
  readonly unreadable: readonly string[];
}

/** The files that neither git's ignore rules nor `exclude` leave out. `exclude` has the last word. */
export async function listFiles(
  reader: FolderReader,
  folderUri: string,
  exclude: readonly string[],
  signal?: AbortSignal,
): Promise<Listing> {
  const { base, rules: inherited } = await rulesFromAbove(reader, folderUri);
  const last = rulesAt(base, [...exclude, ...NEVER_SENT].join('\n'));
  const files: LocalFile[] = [];
  const unreadable: string[] = [];

  async function visit(folder: string, outer: readonly string[], outerTest: Test): Promise<void> {
    signal?.throwIfAborted();
    const entries = await reader.list(folder).catch(() => {
      unreadable.push(folder || '.');
      return [];
    });
    const hasRules = entries.some(({ name }) => name === '.gitignore');
    const own = hasRules ? await readText(reader, `${folder}.gitignore`) : undefined;
    const rules = own ? [...outer, ...rulesAt(base + folder, own)] : outer;
    const isIgnored = own ? testFor([...rules, ...last]) : outerTest;
    const visits = entries.map(async ({ name, isFolder }) => {
      const path = folder + name + (isFolder ? '/' : '');
      if (isIgnored(base + path)) return;
      if (isFolder) return visit(path, rules, isIgnored);
      const file = await reader.find(path);
      if (file) files.push(file);
    });
    await Promise.all(visits);
  }

  await visit('', inherited, testFor([...inherited, ...last]));
  return { files: files.sort((a, b) => (a.path < b.path ? -1 : 1)), unreadable };
}

type Test = (path: string) => boolean;

function testFor(rules: readonly string[]): Test {
  // As git sets itself up on each system.
  const ignorecase = process.platform !== 'linux';
  const matcher = ignore({ ignorecase, allowRelativePaths: true }).add(rules);
  return (path) => matcher.ignores(path);
}

/** The lines of a folder's .gitignore, as they would be written at the checkout's top. */
function rulesAt(folder: string, text: string): string[] {
  const lines = text.replace(/^\ufeff/, '').split(/\r?\n/);
  const prefix = folder.replace(/[\\*[\]]/g, '\\$&');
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
async function rulesFromAbove(
  reader: FolderReader,
  folderUri: string,
): Promise<{ base: string; rules: string[] }> {
  const checkout = await findCheckout(reader, folderUri);
  if (!checkout) return { base: '', rules: [] };
  const { descent, commonFolder } = checkout;
  const rules = rulesAt('', (await readText(reader, `${commonFolder}/info/exclude`)) ?? '');
  let base = '';
  for (const [index, name] of descent.entries()) {
    const file = posix.join('../'.repeat(descent.length - index), '.gitignore');
    rules.push(...rulesAt(base, (await readText(reader, file)) ?? ''));
    base += `${name}/`;
  }
  // A repository that ignores the whole folder, such as one of dotfiles, is not this project's.
  return base && testFor(rules)(base) ? { base: '', rules: [] } : { base, rules };
}
