// The ways in which scripts and programs write out the project's folder: with ~, variables or links.
import { posix } from 'node:path';
import type { Cluster } from '../../cluster/cluster';
import { expandInLogin } from '../../cluster/storage/variables';
import { realPaths } from '../../remote/files/look';
import { findBuiltPaths, type BuiltPath } from './builtPaths';
import { withoutComments } from './project/named';
import { pathWithin } from './project/paths';

const MAX_CANDIDATES = 500;
const WORD = /(?:"[^"\n]*"|'[^'\n]*'|\\.|[^\s;|&()<>'"`])+/g;
/** These are the job's own, and say nothing on the login node. */
const OF_THE_JOB = /\$(SLURM_|(OLD)?PWD\b|(?!\{\w+:?-)\W)/;

export interface Candidate {
  /** As the script has it. */
  readonly text: string;
  /** With no quotes, and with the script's own variables filled in. */
  readonly path: string;
  readonly variables: readonly string[];
}

/** Each start of an absolute path that ends at a slash or with its word, and the script's variables. */
export function findCandidates(script: string): {
  candidates: Candidate[];
  values: Map<string, string>;
} {
  const values = new Map<string, string>();
  const cook = (text: string): string =>
    text
      .replace(/^~(?=\/|$)/, '$HOME')
      .replace(/^~/, '$HOME/../')
      .replace(/["']|\\(.)/g, '$1')
      .replace(/\$(\w+)|\$\{(\w+)\}/g, (_, plain?: string, braced?: string) => {
        const name = plain ?? braced ?? '';
        return values.get(name) ?? `$${name}`;
      });
  const candidates = new Map<string, Candidate>();
  for (const word of withoutComments(script).match(WORD) ?? []) {
    // A quoted word may be one path with a space, or a command with several.
    for (const piece of [word, ...word.split(' ')].flatMap((one) =>
      one.split(/[=:,](?![^{]*\})/),
    )) {
      const bare = piece.replace(/^["']+|["']+$/g, '');
      for (const { index } of bare.matchAll(/(?<=.)(\/|$)/g)) {
        const text = bare.slice(0, index).replace(/["']+$/, '');
        const variables = Array.from(text.matchAll(/\$\{?(\w+)/g), ([, name = '']) => name);
        const path = cook(text);
        if (/^[/$]/.test(path) && !OF_THE_JOB.test(path))
          candidates.set(text, { text, path, variables });
      }
    }
    const [, name, value = ''] = /^(\w+)=(.*)/.exec(word) ?? [];
    if (name) values.set(name, cook(value));
  }
  return { candidates: [...candidates.values()].slice(0, MAX_CANDIDATES), values };
}

export interface Spellings {
  /** Those that job/point.sh can lead on to the own folder. */
  readonly texts: readonly string[];
  /** What to say of each program that names the folder in another way. */
  readonly escapes: readonly string[];
}

/** `folder` has its links resolved. `programs` are by their path. */
export async function findSpellings(
  cluster: Cluster,
  scripts: readonly string[],
  programs: ReadonlyMap<string, string>,
  folder: string,
  signal?: AbortSignal,
): Promise<Spellings> {
  const { candidates, values } = findCandidates(scripts.join('\n'));
  const built = await findBuiltPaths(programs);
  const isLikely = ({ path }: BuiltPath): boolean =>
    posix.basename(path) === posix.basename(folder);
  const all: BuiltPath[] = [
    ...candidates.map(({ text, path, variables }) => ({
      text,
      path,
      uses: variables.flatMap((name) => values.get(name) ?? []),
    })),
    ...built.filter(isLikely),
    ...built.filter((one) => !isLikely(one)).slice(0, MAX_CANDIDATES),
  ];
  const leadsTo = await follow(
    cluster,
    [...new Set(all.flatMap((one) => [one.path, ...one.uses]))],
    signal,
  );
  // Where such a variable is set, it is pointed at the own folder already.
  const isInside = (path: string): boolean =>
    pathWithin(folder, leadsTo.get(path) ?? '/') !== undefined;
  const found = all.filter(
    ({ path, uses }) => leadsTo.get(path) === folder && !uses.some(isInside),
  );
  // A text is rewritten in all files, so it must mean the same in each.
  const isAdaptable = ({ file, text }: BuiltPath): boolean =>
    text !== undefined &&
    (file === undefined ||
      [...programs].every(
        ([other, program]) =>
          !program.includes(text) || found.some((one) => one.file === other && one.text === text),
      ));
  const files = new Set(found.filter((one) => !isAdaptable(one)).map(({ file }) => file));
  const fromHome = pathWithin((await cluster.connect(signal)).home, folder);
  const example = fromHome ? `Path.home() / "${fromHome}"` : `"${folder}"`;
  return {
    texts: [...new Set(found.filter(isAdaptable).flatMap(({ text }) => text ?? []))],
    escapes: [...files].map(
      (file) =>
        `${file} puts together the path of the project's folder. This job has a folder of its own, and would use other jobs' files by that path. Use a relative path, or write it out on one line, as in ${example}.`,
    ),
  };
}

/** Where each path leads, with its variables filled in. */
async function follow(
  cluster: Cluster,
  paths: readonly string[],
  signal?: AbortSignal,
): Promise<Map<string, string | undefined>> {
  if (paths.length === 0) return new Map();
  const filled = await expandInLogin(paths, await cluster.connect(signal), (command) =>
    cluster.run(command, signal),
  );
  const real = await cluster.run(realPaths(filled.map((path) => path ?? '/')), signal);
  return new Map(paths.map((path, index) => [path, real[index]]));
}
