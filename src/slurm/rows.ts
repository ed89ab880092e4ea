import { randomBytes } from 'node:crypto';

const BLOCK_BYTES = 16 * 1024;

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
  for (const block of parseRows(table, separator, rowParser(fields, separator))) yield* block;
}

/** Gives the rows in blocks, each of which is quick to decode and to parse. */
export function* parseRows<T>(
  table: Buffer,
  separator: string,
  parse: (text: string) => T | undefined,
): Generator<T[]> {
  const rowEnd = `${separator}\n`;
  const tableEnd = table.lastIndexOf(rowEnd);
  let unfinished = '';
  for (let start = 0, end; start <= tableEnd; start = end + Buffer.byteLength(rowEnd)) {
    end = table.indexOf(rowEnd, Math.min(start + BLOCK_BYTES, tableEnd));
    const block: T[] = [];
    for (const text of table.toString('utf8', start, end).split(rowEnd)) {
      const parsed = parse(unfinished + text);
      // A field that starts with a line break looks like the end of its row.
      unfinished = parsed === undefined ? unfinished + text + rowEnd : '';
      if (parsed !== undefined) block.push(parsed);
    }
    yield block;
  }
}

/** Its parser gives undefined for a text that is short of a whole row. */
export function rowParser<Field extends string>(
  fields: readonly Field[],
  separator: string,
): (text: string) => Row<Field> | undefined {
  // Rows of one ready shape are much quicker to fill and to read.
  const blank = Object.fromEntries(fields.map((field) => [field, ''])) as Record<Field, string>;
  return (text) => {
    const cells = text.split(separator);
    if (cells.length < fields.length) return undefined;
    // This drops any notice such as "CLUSTER: name".
    cells[0] = cells[0]?.slice(cells[0].lastIndexOf('\n') + 1) ?? '';
    const row = { ...blank };
    fields.forEach((field, index) => (row[field] = cells[index] ?? ''));
    return row;
  };
}
