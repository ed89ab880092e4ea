// The options that sbatch gets for one of hpc.toml's runs.
import { HpcError } from '../../base/errors';
import { findLogClash } from '../../languages/hpcToml/logs';
import { RESERVED_OPTIONS } from '../../languages/hpcToml/reserved';
import type { Settings } from '../../languages/hpcToml/schema';
import { countPoints, type Grid } from '../../languages/hpcToml/sweep';
import { hasOption, optionNames, optionValue } from '../../languages/sbatch/directives';
import { limitMinutes } from '../../languages/sbatch/quantities';
import type { SiteProfile } from '../../sites/profile';
import type { NamedRun } from '../jobs/records';
import { withoutOptions } from '../jobs/submitLine';
import { overridden, withinRules } from '../submit/options';

/** The time that a program gets to save its state is a tenth of its limit, within these bounds. */
const NOTICE_SECONDS = { least: 15, most: 300 };
const SIGNALS: Readonly<Record<string, string>> = {
  1: 'HUP',
  2: 'INT',
  10: 'USR1',
  12: 'USR2',
  15: 'TERM',
};

export interface Wishes extends Pick<Settings, 'parallel' | 'continue' | 'mail'> {
  readonly name: string;
  /** The options of each table. A later one beats an earlier. */
  readonly layers: readonly (readonly string[])[];
  readonly sweep?: readonly Grid[];
  readonly shared?: readonly string[];
}

export function optionsOfRun(
  site: SiteProfile,
  wishes: Wishes,
): Pick<NamedRun, 'continues'> & { sbatchArgs: string[] } {
  const { name, layers, sweep, parallel, mail } = wishes;
  const first = [`--job-name=${name}`, ...(sweep ? ['--output=slurm-%A_%a.out'] : [])];
  const words = withinRules(site, [...layers, mailOptions(mail)].reduce(beatenBy, first));
  checkOptions(wishes, words);
  const limit = parallel ? `%${String(parallel)}` : '';
  const array = sweep ? `0-${countPoints(sweep) - 1}` : optionValue(words, 'array');
  const tasks = array ? [`--array=${array.includes('%') ? array : array + limit}`] : [];
  const count = Number(wishes.continue ?? 0);
  if (count === 0) return { sbatchArgs: beatenBy(words, tasks) };

  // The user's own --signal says which one the program listens for, and how long it needs.
  const [, asked = 'USR1', seconds = noticeFor(words)] =
    /(?:^|:)(?:SIG)?(\w+)(?:@(\d+))?$/.exec(optionValue(words, 'signal')?.toUpperCase() ?? '') ??
    [];
  const continuing = ['--requeue', '--open-mode=append', `--signal=B:USR1@${seconds}`];
  return {
    sbatchArgs: beatenBy(words, [...tasks, ...continuing]),
    continues: { count, signal: SIGNALS[asked] ?? asked },
  };
}

export function beatenBy(earlier: readonly string[], later: readonly string[]): string[] {
  return overridden(withoutOptions(earlier, optionNames(later)), later);
}

function mailOptions(mail: Settings['mail']): string[] {
  if (!mail) return [];
  const { to, on = ['end', 'fail'] } = typeof mail === 'object' ? mail : { to: mail };
  const events = on.join().toUpperCase() || 'NONE';
  return [...(typeof to === 'string' ? [`--mail-user=${to}`] : []), `--mail-type=${events}`];
}

function noticeFor(words: readonly string[]): number {
  const seconds = 6 * (limitMinutes(optionValue(words, 'time') ?? '') ?? Infinity);
  return Math.ceil(Math.min(Math.max(seconds, NOTICE_SECONDS.least), NOTICE_SECONDS.most));
}

/** The checks of hpc.toml don't see a script's own directives. */
function checkOptions({ name, sweep, shared }: Wishes, words: readonly string[]): void {
  const [fault] = [
    ...[...RESERVED_OPTIONS]
      .filter(([option]) => hasOption(words, option))
      .map(([option, advice]) => `can't have --${option}. ${advice.replace(/\.$/, '')}`),
    ...(words.some((word) => /^(:|hetjob)$/.test(word)) ? ["can't be a heterogeneous job"] : []),
    ...(sweep && hasOption(words, 'array') ? ['has both a sweep and --array. Leave one out'] : []),
    ...['output', 'error'].flatMap((option) => {
      const log = optionValue(words, option);
      const found = log && findLogClash(log, sweep !== undefined, shared);
      return found
        ? `would have all its ${found.writers} write one log. Put ${found.pattern} in its --${option}`
        : [];
    }),
  ];
  if (fault === undefined) return;
  throw new HpcError('bad-input', `The run ${name} ${fault}.`, {
    nextStep: "Nothing was submitted. Look at its script's #SBATCH lines too.",
  });
}
