// What a new EDF or definition file starts from.
import definitions from '../../snippets/apptainer.json';
import edfs from '../../snippets/edf.json';
import type { SiteProfile } from '../sites/profile';

export type StarterKind = 'edf' | 'apptainer';

export interface Starter {
  readonly name: string;
  readonly prefix: string;
  readonly description: string;
  /** In the editor's snippet syntax. */
  readonly text: string;
}

export const STARTERS: Readonly<Record<StarterKind, readonly Starter[]>> = {
  edf: startersIn(edfs),
  apptainer: startersIn(definitions),
};

function startersIn(
  snippets: Record<string, { prefix: string; description: string; body: string[] }>,
): Starter[] {
  return Object.entries(snippets).map(([name, { prefix, description, body }]) => ({
    name,
    prefix,
    description,
    text: `${body.join('\n')}\n`,
  }));
}

const OTHERS_TOML = /^(hpc|pyproject|cargo|pixi|uv|ruff|poetry|config|project|manifest)\.toml$/i;
const MAX_BEGUN = 2000;

/** What a file may become that has only comments and its first word so far. */
export function kindBegun(path: string, text: string, site?: SiteProfile): StarterKind | undefined {
  if (text.length > MAX_BEGUN || !/^[\w%-]*$/.test(text.replace(/^#.*/gm, '').trim()))
    return undefined;
  const name = path.slice(path.lastIndexOf('/') + 1);
  if (/\.def$|^(Singularity|Apptainer)$/i.test(name)) return 'apptainer';
  if (!/\.toml$/i.test(name) || OTHERS_TOML.test(name)) return undefined;
  const isLikely = /env|edf|container|image/i.test(name) || path.includes('/.edf/');
  return isLikely || site?.containers.runtime === 'edf' ? 'edf' : undefined;
}

/** An EDF's snippet with these folders in the place of ${SCRATCH}. It starts in the first. */
export function withFolders(snippet: string, folders: readonly string[]): string {
  const paths = folders.map((folder) => folder.replace(/[$}]/g, '\\$&'));
  const mounts = paths.map((path) => `"${path}:${path}"`).join(', ');
  return snippet.replace(/^mounts = .*|\\\$\{SCRATCH\}/gm, (found) =>
    found.startsWith('mounts') ? `mounts = [${mounts}]` : (paths[0] ?? found),
  );
}
