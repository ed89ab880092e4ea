import * as fs from 'node:fs/promises';
import * as path from 'node:path';
import { glob } from 'tinyglobby';
import { expandHome, openSshFolder } from '../sshProgram';
import { parseLine } from './words';

/**
 * The hosts that a config and its included files name outright, in order. Patterns are left out,
 * and so is the file `except`. ssh itself has no way to list them.
 */
export async function listHosts(configFile: string, except?: string): Promise<string[]> {
  const hosts = new Set<string>();
  const seen = new Set(except === undefined ? [] : [path.resolve(except)]);

  async function visit(file: string): Promise<void> {
    if (seen.has(file)) return;
    seen.add(file);
    // A file that can't be read only shortens a list of suggestions.
    const text = await fs.readFile(file, 'utf8').catch(() => '');
    for (const line of text.split('\n').map(parseLine)) {
      for (const value of line?.values ?? []) {
        if (line?.keyword === 'host' && /^[^-!*?\s][^*?\s]*$/.test(value)) hosts.add(value);
        if (line?.keyword === 'include') for (const next of await expand(value)) await visit(next);
      }
    }
  }

  await visit(path.resolve(configFile));
  return [...hosts];
}

async function expand(include: string): Promise<string[]> {
  const pattern = path.resolve(openSshFolder(), expandHome(include));
  const wildcard = pattern.search(/[*?[]/);
  if (wildcard < 0) return [pattern];
  const cwd = pattern.slice(0, pattern.lastIndexOf(path.sep, wildcard) + 1);
  const rest = pattern.slice(cwd.length).replaceAll(path.sep, '/');
  const matches = await glob(rest, { cwd, expandDirectories: false });
  return matches.sort().map((match) => path.join(cwd, match));
}
