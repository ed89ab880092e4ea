import * as path from 'node:path';
import { escapePath, globSync } from 'tinyglobby';

/** Windows' shells leave `*` and `?` to the program. What matches nothing stays, to be reported. */
export function expandWildcards(argument: string): string[] {
  const pattern = argument.replaceAll('\\', '/');
  const wildcard = pattern.search(/[*?]/);
  if (wildcard < 0) return [argument];
  const folder = pattern.slice(0, pattern.lastIndexOf('/', wildcard) + 1);
  const rest = pattern.slice(folder.length).replace(/[^*?/]+/g, (text) => escapePath(text));
  const options = { cwd: path.resolve(folder), caseSensitiveMatch: false };
  const matches = globSync(rest, { ...options, expandDirectories: false });
  return matches.length > 0 ? matches.sort().map((match) => path.join(folder, match)) : [argument];
}
