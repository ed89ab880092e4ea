import { findCheckout } from './git';
import { rulesFromAbove, testFor } from './ignoreRules';
import { follow, type FolderReader, type Listing } from './reader';
import { readTracked } from './tracked';
import { isNeverListed, Walk } from './walk';

export const NO_FILES: Listing = {
  files: [],
  links: [],
  folders: new Map(),
  withheld: [],
  unreadable: [],
};

/** What git tracks or does not ignore. The user's own lines in `exclude` have the last word. */
export async function listFiles(
  reader: FolderReader,
  folderUri: string,
  exclude: readonly string[],
  signal?: AbortSignal,
): Promise<Listing> {
  const checkout = await findCheckout(reader, folderUri);
  const [{ rules, ...git }, tracked, top] = await Promise.all([
    rulesFromAbove(reader, folderUri, checkout),
    checkout && readTracked(reader, '', checkout, signal),
    follow(reader, '.'),
  ]);
  if (top.kind !== 'folder') return { ...NO_FILES, unreadable: ['.'] };
  const walk = new Walk(reader, { exclude, signal, git });
  const scope = {
    ...walk.scopeFor(rules),
    root: '.',
    tracked,
    isInRepository: checkout !== undefined,
  };
  return walk.listing(await walk.visit('', top.mode, scope));
}

export interface UnderOptions {
  readonly maxFiles?: number;
  readonly signal?: AbortSignal;
  /** What to leave out of a folder, unless it leaves out that folder itself. */
  readonly exclude?: readonly string[];
}

/**
 * What sending one ignored or withheld path would add, with the folders that lead to it. If it is
 * a link out of the project, that is followed. In a folder, git's rules don't count, but secrets
 * and further links out are withheld. Undefined if nothing is there.
 */
export async function listUnder(
  reader: FolderReader,
  path: string,
  { exclude = [], ...limits }: UnderOptions,
): Promise<(Listing & { isCut: boolean }) | undefined> {
  const names = path.split('/').filter((name) => name !== '' && name !== '.');
  const steps = names.map((_, index) => names.slice(0, index + 1).join('/'));
  const end = steps.at(-1);
  if (end === undefined || names.includes('..') || steps.some(isNeverListed)) return undefined;

  const folders = new Map<string, number | undefined>();
  for (const folder of ['.', ...steps.slice(0, -1)]) {
    const found = await follow(reader, folder);
    if (found.kind === 'folder') folders.set(folder, found.mode);
  }
  let root = '.';
  for (const [index, { kind }] of (await reader.look(steps)).entries()) {
    const step: string = steps[index] ?? end;
    if (kind !== 'link') continue;
    const link = await reader.readLink?.(step, root);
    if (!link?.isInside) root = step;
    else if (step === end) {
      return { ...NO_FILES, folders, links: [{ path: end, target: link.target }], isCut: false };
    }
  }

  const found = await follow(reader, end);
  if (found.kind === 'file') return { ...NO_FILES, folders, files: [found.file], isCut: false };
  if (found.kind === 'unreadable') return { ...NO_FILES, unreadable: [end], isCut: false };
  if (found.kind !== 'folder') return undefined;
  const walk = new Walk(reader, { ...limits, exclude: testFor(exclude)(`${end}/`) ? [] : exclude });
  const listing = walk.listing(
    await walk.visit(`${end}/`, found.mode, { ...walk.scopeFor([]), root }),
  );
  return { ...listing, folders: new Map([...folders, ...listing.folders]), isCut: walk.isCut };
}
