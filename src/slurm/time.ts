/** Seconds in a duration as Slurm prints it. Null for UNLIMITED, NOT_SET and INVALID. */
export function parseDuration(text: string): number | null {
  const match = /^(?:(?:(\d+)-)?(\d+):)?(\d+):(\d+)$/.exec(text);
  if (!match) return null;
  const [, days = 0, hours = 0, minutes, seconds] = match;
  return ((Number(days) * 24 + Number(hours)) * 60 + Number(minutes)) * 60 + Number(seconds);
}

/** Milliseconds since the epoch, from a time printed under SLURM_TIME_FORMAT=%s. */
export function parseTime(text: string): number | null {
  return /^\d+$/.test(text) ? Number(text) * 1000 : null;
}
