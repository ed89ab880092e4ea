// What agents may spend, on all clusters and in all projects together.
import { HpcError } from '../../base/errors';
import { sum } from '../../base/units';
import { badSetting } from '../../cluster/settings';
import type { SettingsFile } from '../shared/settingsFile';

export const PERIOD_DAYS = 7;
export const PERIOD_MS = PERIOD_DAYS * 24 * 3600_000;

export interface Budget {
  readonly gpuHours: number;
  readonly cpuHours: number;
  readonly liveJobs: number;
}

export const DEFAULT_BUDGET: Budget = { gpuHours: 8, cpuHours: 200, liveJobs: 8 };

const NOUNS = { gpuHours: 'GPU hours', cpuHours: 'CPU hours', liveJobs: 'live jobs' };
const KINDS = Object.keys(NOUNS) as (keyof Budget)[];

const HOW_TO_SAVE = {
  gpuHours: 'Ask for less time, fewer GPUs or fewer tasks, and give --time and --nodes',
  cpuHours: 'Ask for less time, fewer CPUs or fewer tasks, and give --time and --nodes',
  liveJobs: 'Wait for a job to end, or run fewer tasks at once, with %N in --array or "parallel"',
};

/** Adding up thirds of an hour must not cost the last job its place. */
const ROUNDING = 1e-6;

function eachKind(amount: (kind: keyof Budget) => number): Budget {
  return {
    gpuHours: amount('gpuHours'),
    cpuHours: amount('cpuHours'),
    liveJobs: amount('liveJobs'),
  };
}

/** Of several editors' settings the lowest counts, so that choosing an editor raises nothing. */
export function budgetIn(files: readonly Pick<SettingsFile, 'file' | 'values'>[]): Budget {
  return eachKind((kind) => {
    const key = `hpc.agents.${kind}`;
    const given = files.flatMap((settings) => {
      const value = settings.values()[key];
      if (value === undefined) return [];
      if (typeof value === 'number' && Number.isFinite(value) && value >= 0) return value;
      throw badSetting(`${key} must be a number from 0 up, in ${settings.file}.`, key);
    });
    return given.length > 0 ? Math.min(...given) : DEFAULT_BUDGET[kind];
  });
}

export function together(parts: readonly Budget[]): Budget {
  return eachKind((kind) => sum(parts.map((part) => part[kind])));
}

export function leftOf(budget: Budget, spent: Budget): Budget {
  return eachKind((kind) => Math.max(0, budget[kind] - spent[kind]));
}

export function rounded(amounts: Budget): Budget {
  return eachKind((kind) => Number(amounts[kind].toFixed(2)));
}

export function exceeds(wanted: Budget, left: Budget): keyof Budget | undefined {
  return KINDS.find((kind) => !(wanted[kind] <= left[kind] + ROUNDING));
}

/** `basis` says how the hours come about. */
export function checkFits(wanted: Budget, spent: Budget, budget: Budget, basis?: string): void {
  const left = leftOf(budget, spent);
  const kind = exceeds(wanted, left);
  if (kind === undefined) return;
  const why = basis === undefined || kind === 'liveJobs' ? '' : ` ${basis}`;
  throw new HpcError(
    'over-budget',
    `That may take ${rounded(wanted)[kind]} ${NOUNS[kind]}, and agents have ${rounded(left)[kind]} of ${budget[kind]} left.${why}`,
    {
      nextStep: `${HOW_TO_SAVE[kind]}. Only the user can raise hpc.agents.${kind}.`,
    },
  );
}
