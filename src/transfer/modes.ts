const [READ, WRITE, RUN] = [4, 2, 1];

/**
 * The mode of a file once another has replaced it. It stays, except that the execute bits follow
 * the source, and that those who can't read the source lose the file. place.sh has the same rule.
 */
export function replacedMode(old: number, source: number | undefined): number {
  if (source === undefined) return old & 0o777;
  let mode = (old & 0o600) | (source & 0o100);
  for (const shift of [3, 0]) {
    const [had, given] = [old >> shift, source >> shift];
    if (had & READ && !(given & READ)) continue;
    mode |= ((had & (READ | WRITE)) | (had & (READ | RUN) ? given & RUN : 0)) << shift;
  }
  return mode;
}
