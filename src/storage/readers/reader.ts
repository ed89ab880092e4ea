import type { Quota, Scope } from '../usage';

/** What the cluster says about the folder whose quota was asked for. */
export interface Place {
  readonly device: string;
  readonly group: string;
  /** On GPFS. */
  readonly fileset: string;
}

/** Reads a file system's own command. Undefined if the text is not in a form that it knows. */
export type PathReader = (text: string, place: Place) => Quota[] | undefined;

export interface ReportRow {
  /** `~` for the home folder, which a report may know by another path than its users do. */
  readonly path: string;
  readonly scope: Scope;
  /** Or the row itself, if it holds no figures. */
  readonly quota: Quota | string;
}

/** Reads a site's report on all its areas. It gives no rows for a text that it doesn't know. */
export type ReportReader = (text: string) => ReportRow[];

/** With no quota found, a text is understood only if each of its lines is `expected`. */
export function understood(quotas: Quota[], text: string, expected: RegExp): Quota[] | undefined {
  const isOdd = (line: string): boolean => line.trim() !== '' && !expected.test(line);
  return quotas.length === 0 && text.split('\n').some(isOdd) ? undefined : quotas;
}

/** The rows that match, or all of them if none does. */
export function preferring<Row>(rows: Row[], matches: (row: Row) => boolean): Row[] {
  return rows.some(matches) ? rows.filter(matches) : rows;
}
