// Values that squeue and sacct spell alike.

const MEGABYTES_IN: Readonly<Record<string, number>> = {
  '': 1 / 1024 ** 2,
  K: 1 / 1024,
  M: 1,
  G: 1024,
  T: 1024 ** 2,
  P: 1024 ** 3,
};

/** The memory in a list of resources such as `cpu=8,mem=1.50G`. */
export function megabytesIn(resources: string, name = 'mem'): number | undefined {
  const [, amount, unit = ''] = /^([\d.]+)([KMGTP]?)$/.exec(amountOf(resources, name) ?? '') ?? [];
  return amount === undefined ? undefined : Number(amount) * (MEGABYTES_IN[unit] ?? 1);
}

export function amountOf(resources: string, name: string): string | undefined {
  const entry = resources.split(',').find((resource) => resource.startsWith(`${name}=`));
  return entry?.slice(name.length + 1);
}

/** From `code:signal`, or from the raw wait status that squeue prints in Slurm 22.05. */
export function exitOf(status: string): { exitCode: number | null; signal?: number } {
  const [, first, second] = /^(\d+)(?::(\d+))?$/.exec(status) ?? [];
  if (first === undefined) return { exitCode: null };
  const signal = second === undefined ? Number(first) & 0x7f : Number(second);
  if (signal > 0) return { exitCode: null, signal };
  return { exitCode: second === undefined ? Number(first) >> 8 : Number(first) };
}
