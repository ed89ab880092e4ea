import { randomBytes } from 'node:crypto';

export type Row<Field extends string> = Readonly<Record<Field, string>>;

/**
 * Slurm escapes nothing, and a job's name may hold any character, so fields end in a word that is
 * random for each command. It is short, as a long queue repeats it 300,000 times.
 */
export function newSeparator(): string {
  return `\x1f${randomBytes(3).toString('base64url')}`;
}

/** The first field must be one that never holds a line break. */
export function* rowsOf<Field extends string>(
  table: Buffer,
  fields: readonly Field[],
  separator: string,
): Generator<Row<Field>> {
  const rowEnd = Buffer.from(`${separator}\n`);
  let start = 0;
  for (let end = table.indexOf(rowEnd); end >= 0; end = table.indexOf(rowEnd, end + 1)) {
    // Row by row, as a part of a string keeps the whole in memory, and a job may be kept for days.
    const cells = table.toString('utf8', start, end).split(separator);
    // A field that starts with a line break looks like the end of its row.
    if (cells.length < fields.length) continue;
    start = end + rowEnd.length;
    // This drops any notice such as "CLUSTER: name".
    cells[0] = cells[0]?.slice(cells[0].lastIndexOf('\n') + 1) ?? '';
    yield Object.fromEntries(fields.map((field, index) => [field, cells[index]])) as Row<Field>;
  }
}
