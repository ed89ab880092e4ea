const PREFIXES = 'KMGTPE';

/** For patterns: a number, perhaps with a unit, in brackets or starred. */
export const AMOUNT = String.raw`\[?\d[\d.]*[a-zA-Z]*\]?[*+]?`;

/** `GB` is decimal, while `GiB` and a bare `G` are binary. A bare number counts `unit`s. */
export function parseSize(text: string | undefined, unit = 1): number | null {
  const amount = parseAmount(text);
  if (!amount) return null;
  const { number, power, suffix } = amount;
  if (power === 0) return Math.round(number * (suffix ? 1 : unit));
  return Math.round(number * (suffix === 'B' ? 1000 : 1024) ** power);
}

export function parseCount(text: string | undefined): number | null {
  const amount = parseAmount(text);
  return amount ? Math.round(amount.number * 1000 ** amount.power) : null;
}

function parseAmount(text = ''): { number: number; power: number; suffix?: string } | undefined {
  const match = /^\[?(\d+(?:\.\d+)?) *([KMGTPE])?(I?B)?\]?[*+]?$/.exec(text.trim().toUpperCase());
  if (!match) return undefined;
  const [, number, prefix, suffix] = match;
  return { number: Number(number), power: prefix ? PREFIXES.indexOf(prefix) + 1 : 0, suffix };
}
