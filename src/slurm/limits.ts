import { counted } from '../base/text';
import { formatBytes, formatDuration } from '../base/units';
import { parseDuration } from './time';

/** sacctmgr's columns, each with the words that follow its amount. */
export const GROUP_LIMITS = {
  GrpJobs: 'running at once',
  GrpTRES: 'at once',
  GrpTRESMins: 'in all',
} as const;

export const ACCOUNT_LIMITS = {
  MaxJobs: 'running at once',
  MaxSubmit: 'in the queue',
  MaxWall: 'for each job',
  MaxTRES: 'for each job',
  ...GROUP_LIMITS,
} as const;

export const QOS_LIMITS = {
  MaxJobsPU: 'running at once',
  MaxSubmitPU: 'in the queue',
  MaxWall: 'for each job',
  MaxTRES: 'for each job',
  MaxTRESPU: 'at once',
  GrpTRES: 'for all its users',
} as const;

/** Says in words each limit that is set, from its cells in the order of `columns`. */
export function describeLimits(
  columns: Readonly<Record<string, string>>,
  cells: readonly string[],
): string[] {
  return Object.entries(columns).flatMap(([column, scope], index) => {
    const cell = cells[index];
    return cell ? `${amountIn(column, cell)} ${scope}` : [];
  });
}

function amountIn(column: string, cell: string): string {
  if (column === 'MaxWall') return formatDuration(parseDuration(cell) ?? 0);
  if (!column.includes('TRES')) return counted(Number(cell), 'job');
  const describe = column.endsWith('Mins') ? describeBudget : describeAmount;
  return cell
    .split(',')
    .map((resource) => resource.split('='))
    .map(([name = '', amount = '']) => describe(nounFor(name), amount))
    .join(', ');
}

function nounFor(resource: string): string {
  const [, isGpu, type] = /^(gres\/gpu)(?::(.+))?$/.exec(resource) ?? [];
  if (isGpu) return type ? `${type} GPU` : 'GPU';
  return { cpu: 'CPU', mem: 'memory', billing: 'billing unit' }[resource] ?? resource;
}

/** Large amounts come with a suffix, and memory without one is in megabytes. */
function numberIn(amount: string, bareSuffix = ''): number {
  const suffix = /[KMGTP]$/.exec(amount)?.[0] ?? bareSuffix;
  return parseFloat(amount) * 1024 ** (suffix ? 'KMGTP'.indexOf(suffix) + 1 : 0);
}

function describeAmount(noun: string, amount: string): string {
  if (noun === 'memory') return `${formatBytes(numberIn(amount, 'M'))} of memory`;
  return counted(numberIn(amount), noun);
}

function describeBudget(noun: string, minutes: string): string {
  return counted(Number((numberIn(minutes) / 60).toFixed(1)), `${noun} hour`);
}
