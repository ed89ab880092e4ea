/** Expands `gpu[08-10,15],login` to its names. */
export function expandHostlist(hostlist: string): string[] {
  return (hostlist.match(/(?:\[[^\]]*\]?|[^,])+/g) ?? []).flatMap(expandName);
}

function expandName(name: string): string[] {
  const [, prefix, ranges, suffix = ''] = /^([^[]*)\[([^\]]*)\](.*)$/.exec(name) ?? [];
  if (prefix === undefined || ranges === undefined) return [name];
  const endings = expandName(suffix);
  return ranges
    .split(',')
    .flatMap(expandRange)
    .flatMap((index) => endings.map((ending) => prefix + index + ending));
}

/** Expands `7`, `08-10` or, as arrays have it, `1-9:2`. */
export function expandRange(range: string): string[] {
  const [, first, last, step = '1'] = /^(\d+)-(\d+)(?::([1-9]\d*))?$/.exec(range) ?? [];
  if (first === undefined) return [range];
  const length = Math.floor((Number(last) - Number(first)) / Number(step)) + 1;
  return Array.from({ length }, (_, index) =>
    String(Number(first) + index * Number(step)).padStart(first.length, '0'),
  );
}
