import { posix } from 'node:path';
import type { SiteProfile } from '../sites/profile';
import { script, type RemoteCommand } from '../ssh/command';
import type { Usage } from './usage';
import variablesScript from './variables.sh';

/** A place where the user keeps files. */
export interface Area {
  readonly name: string;
  readonly path: string;
  /** Files unused for this long are deleted. */
  readonly purgeDays?: number;
  readonly purgeNote?: string;
}

export interface Owner {
  readonly user: string;
  readonly home: string;
}

export const HOME = 'Home';

/** The variables by which sites commonly point to their areas. */
const CUSTOMARY: readonly Area[] = [
  { name: 'Scratch', path: '$SCRATCH' },
  { name: 'Work', path: '$WORK' },
  { name: 'Project', path: '$PROJECT' },
];

const VARIABLE = /\$(\w+)/g;

/** Home, then the areas that the profile or the login's variables name. Some may not exist. */
export function namedAreas(site: SiteProfile, { user, home }: Owner): RemoteCommand<Area[]> {
  const candidates = [...site.storage.filter(({ name }) => name !== HOME), ...CUSTOMARY];
  const names = candidates.flatMap(({ path }) => path.match(VARIABLE) ?? []);
  return {
    ...script(
      'variables',
      variablesScript,
      names.map((name) => name.slice(1)),
    ),
    parse({ stdout }) {
      const values = stdout.toString().split('\0');
      const known = new Map(names.map((name, index) => [name, values[index]]));
      known.set('$USER', user).set('$HOME', home);
      const areas = candidates
        .filter(({ path }) => (path.match(VARIABLE) ?? []).every((name) => known.get(name)))
        .map((area) => ({ ...area, path: area.path.replace(VARIABLE, (n) => known.get(n) ?? '') }))
        .filter(({ path }) => posix.isAbsolute(path))
        .map((area) => ({ ...area, path: posix.resolve(area.path) }));
      const own = { ...site.storage.find(({ name }) => name === HOME), name: HOME, path: home };
      return distinctBy([own, ...areas], ({ path }) => path);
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

/** Keeps the first item for each key. */
export function distinctBy<T>(items: readonly T[], keyOf: (item: T) => string): T[] {
  const keys = items.map(keyOf);
  return items.filter((item, index) => keys.indexOf(keyOf(item)) === index);
}
