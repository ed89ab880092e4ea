// The values of --begin and --deadline.

const WORD = 'today|tomorrow|midnight|noon|elevenses|fika|teatime';
const UNIT = '(second|minute|hour|day|week)s?';
const CLOCK = String.raw`([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d)?\s*([ap]m)?`;
const [MONTH, DAY] = [
  String.raw`(0[1-9]|1[0-2]|[1-9](?!\d))`,
  String.raw`(0[1-9]|[12]\d|3[01]|[1-9](?!\d))`,
];
const DATE = String.raw`\d{4}-${MONTH}-${DAY}|${MONTH}[./]?${DAY}[./]?(\d\d)?`;
const NOW = String.raw`now(\s*[+-]\s*\d+\s*(${UNIT})?)?`;
const PART = new RegExp(String.raw`[\sT-]*(${WORD}|${NOW}|${CLOCK}|${DATE})`, 'iy');

/** What any version of Slurm reads: a row of days and times of day. */
export function isMoment(text: string): boolean {
  if (/^uts\d+$/i.test(text)) return true;
  let end = 0;
  for (PART.lastIndex = 0; PART.test(text);) end = PART.lastIndex;
  return end > 0 && /^[\sT-]*$/.test(text.slice(end));
}

const UNITS: Readonly<Record<string, readonly [name: string, minutes: number]>> = {
  s: ['seconds', 1 / 60],
  m: ['minutes', 1],
  h: ['hours', 60],
  d: ['days', 1440],
  w: ['weeks', 10_080],
};

export function correctMoment(text: string): string | undefined {
  const [, amount, unit = ''] =
    /^(?:now)?\+(\d+)(s|secs?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)$/i.exec(text) ?? [];
  const [name] = UNITS[unit.charAt(0).toLowerCase()] ?? [];
  if (amount && name) return `now+${amount}${name}`;
  if (/^(0?\d|1[0-2]) ?[ap]m$/i.test(text)) return text.replace(/\d+/, '$&:00');
  return /^\d{4}\/\d\d\/\d\d$/.test(text) ? text.replaceAll('/', '-') : undefined;
}

const DAY_MS = 86_400_000;

/** For a job that needs these minutes. A date gets a day's grace, as the cluster's zone is unknown. */
export function deadlineFault(text: string, minutes: number): string | undefined {
  if (!isMoment(text)) return undefined;
  const date = /^\d{4}-\d\d-\d\d/.exec(text)?.[0];
  if (date && Date.parse(date) + 2 * DAY_MS < Date.now())
    return 'This deadline has passed. Set a later one.';
  const [, amount, unit = 's'] = /^now\+(\d+)([a-z])?/.exec(text) ?? [];
  const isTooSoon = Number(amount) * (UNITS[unit]?.[1] ?? NaN) < minutes && minutes !== Infinity;
  return isTooSoon ? "The job's time limit ends after this deadline. Set a later one." : undefined;
}
