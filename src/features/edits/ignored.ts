import { remembering } from '../../base/memo';
import { findCheckout } from '../runs/project/git';
import { rulesAt, rulesFromAbove, testFor } from '../runs/project/ignoreRules';
import { readText } from '../runs/project/reader';
import { hasSecretName } from '../runs/project/secrets';
import { parentOf, parentsOf } from '../runs/project/version';
import { isNeverListed } from '../runs/project/walk';
import type { Pair } from './pair';

/** Tells whether a send would leave out a new file at a path. A folder's ends with a slash. */
export function ignoredIn({ laptop, place }: Pair): (path: string) => Promise<boolean> {
  const { uri, exclude } = place;
  const reader = laptop.finder;
  let above: ReturnType<typeof rulesFromAbove> | undefined;

  const scopeOf = remembering(async (folder: string): Promise<Scope> => {
    above ??= findCheckout(reader, uri).then((checkout) => rulesFromAbove(reader, uri, checkout));
    const { base, rules: first } = await above;
    const outer = folder === '.' ? undefined : await scopeOf(parentOf(folder));
    const way = outer ? `${folder}/` : '';
    const own = rulesAt(base + way, await readText(reader, `${way}.gitignore`));
    if (outer && own.length === 0) return outer;
    const rules = [...(outer?.rules ?? first), ...own];
    const test = testFor([...rules, ...rulesAt(base, exclude?.join('\n'))]);
    return { rules, isIgnored: (path) => test(base + path) };
  });

  return async (path) => {
    const name = path.replace(/\/$/, '');
    if (!exclude || hasSecretName(path) || [name, ...parentsOf(name)].some(isNeverListed))
      return true;
    return (await scopeOf(parentOf(name))).isIgnored(path);
  };
}

interface Scope {
  readonly rules: readonly string[];
  readonly isIgnored: (path: string) => boolean;
}
