// The linter's marks beside the real sbatch's verdicts.
import type { Finding } from '../../../src/languages/findings';
import { onLogin } from '../lab';
import { pairOf, scriptOf } from './scripts';
import type { Shape } from './shapes';

/** What sbatch says of each script: nothing if it accepts it. */
export type Judge = (scripts: readonly string[]) => Promise<string[]>;

const AT_ONCE = 500;

export function sbatchWith(config = '/etc/slurm/slurm.conf'): Judge {
  return async (scripts) => {
    const answers: string[] = [];
    for (let from = 0; from < scripts.length; from += AT_ONCE) {
      const said = await onLogin(
        `export SLURM_CONF=$1; shift
         for text; do
           printf %s "$text" >job.sh
           if sbatch --test-only job.sh &>said; then printf '\\0'; else printf 'refused: %s\\0' "$(<said)"; fi
         done`,
        config,
        ...scripts.slice(from, from + AT_ONCE),
      );
      answers.push(...said.split('\0').slice(0, -1));
    }
    return answers;
  };
}

export interface Case {
  readonly kind: string;
  readonly lines: readonly string[];
  readonly text: string;
  readonly said: string;
  /** The lines that differ from a script that sbatch accepts. */
  readonly changed: readonly string[];
}

/** A script that is refused as it is gets no mistake on top. */
export async function casesFor(
  shape: Shape,
  seeds: readonly string[],
  judge: Judge,
): Promise<Case[]> {
  const pairs = seeds.map((seed) => pairOf(shape, seed));
  const first = await judge(pairs.map(({ ordinary }) => scriptOf(ordinary)));
  const sound = pairs.filter((_, index) => first[index] === '');
  const second = await judge(sound.map(({ mistaken }) => scriptOf(mistaken)));
  return [
    ...pairs.map(({ ordinary }, index) => ({
      kind: 'ordinary',
      lines: ordinary,
      said: first[index]!,
      changed: [],
    })),
    ...sound.map(({ kind, ordinary, mistaken }, index) => ({
      kind,
      lines: mistaken,
      said: second[index]!,
      changed: mistaken.filter((line) => !ordinary.includes(line)),
    })),
  ].map((one) => ({ ...one, text: scriptOf(one.lines) }));
}

/**
 * The refusals with no error or warning on a right line. A line is right if the mistake was made
 * on it, or if sbatch accepts the script without it.
 */
export async function unmarked(
  cases: readonly Case[],
  marksOf: (one: Case) => readonly Finding[],
  judge: Judge,
): Promise<Case[]> {
  const open = cases
    .filter(({ said }) => said !== '')
    .map((one) => ({
      one,
      marked: marksOf(one)
        .filter(({ severity }) => severity === 'error' || severity === 'warning')
        .map(({ span }) => one.lines[one.text.slice(0, span.start).split('\n').length - 2]),
    }))
    .filter(({ one, marked }) => !one.changed.some((line) => marked.includes(line)));
  const trials = open.flatMap(({ one, marked }) =>
    marked.map((line) => ({ one, text: scriptOf(one.lines.filter((other) => other !== line)) })),
  );
  const answers = await judge(trials.map(({ text }) => text));
  const mended = new Set(trials.filter((_, index) => answers[index] === '').map(({ one }) => one));
  return open.map(({ one }) => one).filter((one) => !mended.has(one));
}
