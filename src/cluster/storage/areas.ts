import { distinctBy } from '../../base/lists';
import type { RemoteCommand } from '../../remote/command';
import type { SiteProfile } from '../../sites/profile';
import type { Usage } from './usage';
import { expandPaths, type Owner } from './variables';

/** A place where the user keeps files. */
export interface Area {
  readonly name: string;
  readonly path: string;
  readonly realPath?: string;
  /** Files unused for this long are deleted. */
  readonly purgeDays?: number;
  readonly purgeNote?: string;
}

export const HOME = 'Home';

/** The variables by which sites commonly point to their areas. */
export const CUSTOMARY: readonly Area[] = [
  { name: 'Scratch', path: '$SCRATCH' },
  { name: 'Work', path: '$WORK' },
  { name: 'Project', path: '$PROJECT' },
];

/** One that is named so may be purged, though we know no rule for it. */
export function isScratch({ name, purgeDays }: Area): boolean {
  return Boolean(purgeDays) || /scratch/i.test(name);
}

/** Home, then the areas that the profile or the login's variables name. Some may not exist. */
export function namedAreas(site: SiteProfile, owner: Owner): RemoteCommand<Area[]> {
  const home = { ...site.storage.find(({ name }) => name === HOME), name: HOME, path: owner.home };
  const others = [...site.storage.filter(({ name }) => name !== HOME), ...CUSTOMARY];
  const command = expandPaths(
    others.map(({ path }) => path),
    owner,
  );
  return {
    ...command,
    parse(output) {
      const found = command.parse(output).flatMap((path, index) => {
        const area = others[index];
        return area && path !== undefined ? { ...area, path } : [];
      });
      return distinctBy([home, ...found], ({ path }) => path);
    },
  };
}

export function areasOf(usages: readonly Usage[]): Area[] {
  return distinctBy(usages, ({ path }) => path).map(
    ({ name = HOME, path, realPath, purgeDays, purgeNote }) => ({
      name,
      path,
      realPath,
      purgeDays,
      purgeNote,
    }),
  );
}

/** The innermost area that a path is in, by either of the area's paths. */
export function areaHolding(areas: readonly Area[], path: string): Area | undefined {
  return areas
    .flatMap((area) => [area.path, area.realPath ?? area.path].map((root) => ({ area, root })))
    .filter(({ root }) => holds(root, path))
    .sort((a, b) => b.root.length - a.root.length)[0]?.area;
}

export function holds(folder: string, path: string): boolean {
  return `${path}/`.startsWith(`${folder}/`);
}

/** Tape is no place for loose files, and nodes don't mount it. */
export function isArchive({ name, path }: Area): boolean {
  return /nearline|archive/i.test(name) || path.includes('/nearline');
}
