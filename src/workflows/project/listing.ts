import { posix } from 'node:path';
import ignore from 'ignore';
import { findCheckout } from './git';
import { FROZEN_COPIES } from './paths';
import { readText, type FolderReader, type LocalFile } from './reader';

const NEVER_SENT = ['.git', `/${FROZEN_COPIES}/`];

export interface Link {
  readonly path: string;
  /** From the link's folder, with forward slashes. It stays inside the project. */
  readonly target: string;
}

export interface Withheld {
  readonly path: string;
  readonly reason: 'secret' | 'outside';
  readonly target?: string;
}

export interface Listing {
  /** Sorted by path. */
  readonly files: readonly LocalFile[];
  readonly links: readonly Link[];
  /** The mode of each folder, by its path with no slash at the end. The top is `.`. */
  readonly folders: ReadonlyMap<string, number | undefined>;
  /** What is not sent unless the user says so. */
  readonly withheld: readonly Withheld[];
  readonly unreadable: readonly string[];
}

export const NO_FILES: Listing = {
  files: [],
  links: [],
  folders: new Map(),
  withheld: [],
  unreadable: [],
};

/** What sending one ignored or withheld path would add. Undefined if nothing is there. */
export async function listUnder(
  reader: FolderReader,
  path: string,
  options: { maxFiles?: number; signal?: AbortSignal },
): Promise<(Listing & { isCut: boolean }) | undefined> {
  options.signal?.throwIfAborted();
  const file = await reader.find(path);
  return file && { ...NO_FILES, files: [file], isCut: false };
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
  return { ...NO_FILES, files: files.sort((a, b) => (a.path < b.path ? -1 : 1)), unreadable };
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
