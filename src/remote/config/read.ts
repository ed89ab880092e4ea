import * as fs from 'node:fs/promises';
import * as path from 'node:path';
import { expandHome, openSshFolder } from '../sshProgram';
import { parseLine, type ConfigLine } from './words';

export interface ConfigFile {
  readonly path: string;
  readonly lines: readonly (ConfigLine & { readonly included: readonly ConfigFile[] })[];
}

/** A config with the files that it includes. As in ssh, an unreadable one counts as empty. */
export async function readConfig(file: string, parents: string[] = []): Promise<ConfigFile> {
  const absolute = path.resolve(file);
  const text = parents.includes(absolute) ? '' : await fs.readFile(file, 'utf8').catch(() => '');
  const lines = text.split('\n').flatMap((line) => parseLine(line) ?? []);
  const withIncludes = lines.map(async (line) => {
    const files = line.keyword === 'include' ? await Promise.all(line.values.map(expand)) : [];
    const included = files.flat().map((next) => readConfig(next, [...parents, absolute]));
    return { ...line, included: await Promise.all(included) };
  });
  return { path: absolute, lines: await Promise.all(withIncludes) };
}

/** The hosts that a config names outright, in order, but for those in the file `except`. */
export function namedHosts(config: ConfigFile, except?: string): string[] {
  if (except !== undefined && path.relative(config.path, except) === '') return [];
  const hosts = config.lines.flatMap(({ keyword, values, included }) =>
    keyword === 'host'
      ? values.filter((value) => /^[^-!*?\s][^*?\s]*$/.test(value))
      : included.flatMap((file) => namedHosts(file, except)),
  );
  return [...new Set(hosts)];
}

async function expand(include: string): Promise<string[]> {
  const pattern = path.resolve(openSshFolder(), expandHome(include));
  const wildcard = pattern.search(/[*?[]/);
  if (wildcard < 0) return [pattern];
  const cwd = pattern.slice(0, pattern.lastIndexOf(path.sep, wildcard) + 1);
  const rest = pattern.slice(cwd.length).replaceAll(path.sep, '/');
  const { glob } = await import('tinyglobby');
  const matches = await glob(rest, { cwd, expandDirectories: false });
  return matches.sort().map((match) => path.join(cwd, match));
}
