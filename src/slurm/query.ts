import { randomBytes } from 'node:crypto';
import { script, stdoutOf, type Output, type RemoteCommand, type Request } from '../ssh/command';
import queryScript from './query.sh';

export function slurmRequest(argv: readonly string[], label: string): Request {
  return { ...script('query', queryScript, argv), label };
}

export function slurmOutput(output: Output, summary: string): string {
  const isControllerDown = /Unable to contact slurm controller|Socket timed out/.test(
    output.stderr,
  );
  return stdoutOf(output, {
    summary: isControllerDown ? "Slurm's controller is not answering." : summary,
    nextStep: "Running jobs are not affected. Try again later, or see the site's status page.",
  });
}

export type Row<Field extends string> = Readonly<Record<Field, string>>;

/**
 * Asks squeue or sinfo for a table. Slurm escapes nothing, and a job's name may hold any
 * character, so fields are separated by a word that is random for each call.
 */
export function table<Field extends string, T>(
  argv: readonly [string, ...string[]],
  fields: readonly Field[],
  fromRows: (rows: Row<Field>[]) => T,
): RemoteCommand<T> {
  const separator = `|${randomBytes(6).toString('hex')}|`;
  const format = fields.map((field) => `${field}:${separator}`).join(',');
  return {
    ...slurmRequest([...argv, '--noheader', `--Format=${format}`], argv.join(' ')),
    parse: (output) =>
      fromRows(parseTable(slurmOutput(output, `${argv[0]} failed.`), fields, separator)),
  };
}

/** The first field must be one that never holds a line break. */
export function parseTable<Field extends string>(
  text: string,
  fields: readonly Field[],
  separator: string,
): Row<Field>[] {
  const values = text.split(separator);
  const rows: Row<Field>[] = [];
  for (let start = 0; start + fields.length < values.length; start += fields.length) {
    const cells = values.slice(start, start + fields.length);
    // This drops the previous row's line end, and any notice such as "CLUSTER: name".
    cells[0] = cells[0]?.split('\n').at(-1) ?? '';
    rows.push(Object.fromEntries(fields.map((field, i) => [field, cells[i]])) as Row<Field>);
  }
  return rows;
}

/** Undefined for each of Slurm's ways to say "nothing". */
export function present(value: string): string | undefined {
  return ['', 'N/A', 'n/a', '(null)', 'None'].includes(value) ? undefined : value;
}
