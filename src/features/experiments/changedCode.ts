// Whether an edit of the project can bear on a run. In doubt it does, as a stale stage fails silently.
import { posix } from 'node:path';
import { HPC_TOML, type HpcToml } from '../../languages/hpcToml/schema';
import { fewAtATime } from '../../remote/transfer/transfer';
import type { NamedRun } from '../jobs/records';
import { isProgram } from '../runs/project/content';
import { pathsNamedIn } from '../runs/project/named';
import { differences, type Items } from '../runs/project/version';
import type { VersionStore } from '../runs/project/versionStore';

const NOTES =
  /(^|\/)((readme|changelog|licen[cs]e)(\.(md|rst|txt))?|\.gitignore)$|^\.(vscode|github)\//i;
const SETTINGS = /\.(toml|cfg|ini|ya?ml)$/i;
const MAX_READ = 2000;
/** A larger JSON file holds data, and no settings. */
const MAX_JSON_BYTES = 100_000;

export interface Comparison {
  readonly before: Items;
  readonly now: Items;
  /** The run's command and its variables, which stand for its part of hpc.toml. */
  readonly text: string;
  readonly content: HpcToml;
}

/** The first such file. The programs of other runs don't count, unless this one's code names them. */
export async function findChangedCode(
  versions: VersionStore,
  { before, now, text, content }: Comparison,
): Promise<string | undefined> {
  const changed = differences(before, now)
    .map(({ path }) => path)
    .filter((path) => (path !== HPC_TOML && !NOTES.test(path)) || text.includes(path));
  const programs = programsOfOthers(text, content);
  const other = changed.find((path) => !programs.has(path));
  if (other !== undefined || changed.length === 0) return other;
  if (sourcesIn(before).filter((path) => !path.endsWith('.json')).length > MAX_READ)
    return changed[0];
  const used = await readUsed(versions, before, programs);
  return changed.find((path) => used.has(path));
}

/** The texts of the files that a run may use, by their paths. */
export function readSources(
  versions: VersionStore,
  { before, text, content }: Omit<Comparison, 'now'>,
): Promise<Map<string, string>> {
  return readUsed(versions, before, programsOfOthers(text, content));
}

export function textOf({ command, env, sweep = [] }: Omit<NamedRun, 'after'>): string {
  const values = sweep.flatMap((grid) => Object.values(grid).flat());
  const variables = Object.entries(env).map(([name, value]) => `export ${name}=${value}`);
  return [command, ...variables, ...new Set(values)].join('\n');
}

function programsOfOthers(text: string, { runs = {} }: HpcToml): Set<string> {
  // A sweep's value may choose the program, as in `python {model}.py`.
  const values = new Set(text.split('\n').map((line) => line.replace(/^export \w+=|"/g, '')));
  return new Set(
    Object.values(runs)
      .flatMap(({ command, script }) => pathsNamedIn(command ?? `"${script ?? ''}"`, HPC_TOML))
      .filter(
        (path) => isProgram(path) && !names(text, path) && !values.has(posix.parse(path).name),
      ),
  );
}

function sourcesIn(items: Items): string[] {
  return [...items].flatMap(([path, item]) => {
    const isSmallJson =
      path.endsWith('.json') && item.kind === 'file' && item.size < MAX_JSON_BYTES;
    const isSource = isProgram(path) || SETTINGS.test(path) || (isSmallJson && !NOTES.test(path));
    return isSource && path !== HPC_TOML ? path : [];
  });
}

/** The text of all sources, less those of `programs` that no other names. */
async function readUsed(
  versions: VersionStore,
  items: Items,
  programs: ReadonlySet<string>,
): Promise<Map<string, string>> {
  // Programs first, as JSON files may be many.
  const depth = (path: string): number =>
    path.split('/').length + (path.endsWith('.json') ? 100 : 0);
  const sources = sourcesIn(items)
    .sort((a, b) => depth(a) - depth(b))
    .slice(0, MAX_READ);
  const read = async (path: string): Promise<[string, string]> => [
    path,
    String((await versions.read(items, path)) ?? ''),
  ];
  const texts = new Map(await fewAtATime(sources, read));
  // One that the rest of the code names may name another in turn.
  const used = new Map([...texts].filter(([path]) => !programs.has(path)));
  for (const code of used.values())
    for (const program of programs)
      if (names(code, program)) used.set(program, texts.get(program) ?? '');
  return used;
}

/** By its name, or as a module: in an import, on a line of a list of them, or by a dotted name. */
function names(text: string, path: string): boolean {
  const { base, name } = posix.parse(path);
  const lead = String.raw`\b(import|from|using|import_module|run_module|require)\b.*|-m\b.*|\w\.|^\s+`;
  const asModule = String.raw`(${lead})\b${name.replace(/\W/g, '\\$&')}(?![\w/(-])`;
  return text.includes(base) || new RegExp(asModule, 'm').test(text);
}
