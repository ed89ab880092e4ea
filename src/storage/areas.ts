import { distinctBy } from '../base/lists';
import type { SiteProfile } from '../sites/profile';
import type { RemoteCommand } from '../ssh/command';
import type { Usage } from './usage';
import { expandPaths, type Owner } from './variables';

/** A place where the user keeps files. */
export interface Area {
  readonly name: string;
  readonly path: string;
  /** Files unused for this long are deleted. */
  readonly purgeDays?: number;
  readonly purgeNote?: string;
}

export const HOME = 'Home';

/** The variables by which sites commonly point to their areas. */
const CUSTOMARY: readonly Area[] = [
  { name: 'Scratch', path: '$SCRATCH' },
  { name: 'Work', path: '$WORK' },
  { name: 'Project', path: '$PROJECT' },
];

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
  return distinctBy(usages, ({ path }) => path).map(({ name, path, purgeDays, purgeNote }) => ({
    name: name ?? HOME,
    path,
    purgeDays,
    purgeNote,
  }));
}

/** The innermost area that a path is in. */
export function areaHolding(areas: readonly Area[], path: string): Area | undefined {
  return areas
    .filter((area) => `${path}/`.startsWith(`${area.path}/`))
    .sort((a, b) => b.path.length - a.path.length)[0];
}
