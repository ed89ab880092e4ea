import { sum } from '../base/units';

/** More than any cluster has. */
const MAX_HOSTS = 100_000;
const MAX_TYPED_LENGTH = 2000;

/** Expands `gpu[08-10,15],login` to its names. */
export function expandHostlist(hostlist: string): string[] {
  // Most jobs have no node or one, and a long queue asks for each.
  if (!/[[,]/.test(hostlist)) return hostlist ? [hostlist] : [];
  return namesIn(hostlist).flatMap(expandName);
}

/** For a user's list, which may name billions of hosts or a file of them. Those give no names. */
export function expandTypedHostlist(hostlist: string): string[] {
  if (hostlist.length > MAX_TYPED_LENGTH || hostlist.includes('/')) return [];
  return sum(namesIn(hostlist).map(countHosts)) <= MAX_HOSTS ? expandHostlist(hostlist) : [];
}

function namesIn(hostlist: string): string[] {
  return hostlist.match(/(?:\[[^\]]*\]?|[^,])+/g) ?? [];
}

/** A name at its first pair of brackets. */
function splitName(name: string): { prefix: string; ranges: string[]; rest: string } | undefined {
  const [, prefix = '', ranges, rest = ''] = /^([^[]*)\[([^\]]*)\](.*)$/.exec(name) ?? [];
  return ranges === undefined ? undefined : { prefix, ranges: ranges.split(','), rest };
}

function expandName(name: string): string[] {
  const parts = splitName(name);
  if (!parts) return [name];
  const endings = expandName(parts.rest);
  return parts.ranges
    .flatMap(expandRange)
    .flatMap((index) => endings.map((ending) => parts.prefix + index + ending));
}

/** A falling range counts as one, so that it can't hide a huge one beside it. */
function countHosts(name: string): number {
  const parts = splitName(name);
  if (!parts) return 1;
  const counts = parts.ranges.map((range) => Math.max(parseRange(range)?.length ?? 1, 1));
  return sum(counts) * countHosts(parts.rest);
}

function parseRange(range: string): { first: string; step: number; length: number } | undefined {
  const [, first, last, step = '1'] = /^(\d+)-(\d+)(?::([1-9]\d*))?$/.exec(range) ?? [];
  if (first === undefined) return undefined;
  const length = Math.floor((Number(last) - Number(first)) / Number(step)) + 1;
  return { first, step: Number(step), length };
}

/** Expands `7`, `08-10` or, as arrays have it, `1-9:2`. */
export function expandRange(range: string): string[] {
  const parsed = parseRange(range);
  if (!parsed) return [range];
  const { first, step, length } = parsed;
  return Array.from({ length }, (_, index) =>
    String(Number(first) + index * step).padStart(first.length, '0'),
  );
}
