// The ways in which some scripts write out the project's folder: with ~, variables or links.
import type { Cluster } from '../../cluster/cluster';
import { expandPaths } from '../../cluster/storage/variables';
import { realPaths } from '../../remote/files/look';
import { withoutComments } from './project/named';
import { pathWithin } from './project/paths';

const MAX_CANDIDATES = 500;
const WORD = /(?:"[^"\n]*"|'[^'\n]*'|\\.|[^\s;|&()<>'"`])+/g;
/** These are the job's own, and say nothing on the login node. */
const OF_THE_JOB = /\$(SLURM_|(OLD)?PWD\b|\W)/;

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
      .replace(/["']|\\(.)/g, '$1')
      .replace(/\$(\w+)|\$\{(\w+)\}/g, (_, plain?: string, braced?: string) => {
        const name = plain ?? braced ?? '';
        return values.get(name) ?? `$${name}`;
      });
  const candidates = new Map<string, Candidate>();
  for (const word of withoutComments(script).match(WORD) ?? []) {
    // A quoted word may be one path with a space, or a command with several.
    for (const piece of [word, ...word.split(' ')].flatMap((one) => one.split(/[=:,]/))) {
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

/** `folder` has its links resolved. */
export async function findSpellings(
  cluster: Cluster,
  scripts: readonly string[],
  folder: string,
  signal?: AbortSignal,
): Promise<string[]> {
  const { candidates, values } = findCandidates(scripts.join('\n'));
  const paths = [...candidates.map(({ path }) => path), ...values.values()];
  if (candidates.length === 0) return [];
  const filled = await cluster.run(expandPaths(paths, await cluster.connect(signal)), signal);
  const real = await cluster.run(realPaths(filled.map((path) => path ?? '/')), signal);
  const leadsTo = new Map(paths.map((path, index) => [path, real[index] ?? '/']));
  // Where such a variable is set, it is pointed at the own folder already.
  const isInside = (name: string): boolean =>
    pathWithin(folder, leadsTo.get(values.get(name) ?? '') ?? '/') !== undefined;
  return candidates
    .filter(({ path, variables }) => leadsTo.get(path) === folder && !variables.some(isInside))
    .map(({ text }) => text);
}
