import type { Image } from '../../cluster/storage/images';
import type { Job } from '../../slurm/job';

export interface Icon {
  readonly id: string;
  /** A theme colour's id. */
  readonly color?: string;
  /** What it tells that the row's text doesn't, for screen readers. */
  readonly meaning?: string;
}

/** A row of a view as plain data. Menu commands receive it as their argument. */
export interface Row {
  /** The same from one snapshot to the next, so that selection and folding last. */
  readonly id: string;
  readonly label: string;
  readonly description?: string;
  /** For screen readers, in place of a label and description that are a picture or cut short. */
  readonly spoken?: string;
  readonly tooltip?: string;
  readonly icon?: Icon;
  /** Words that the menus in package.json look for. */
  readonly tags?: readonly string[];
  /** What a click runs, with the row as its argument. */
  readonly command?: string;
  readonly children?: readonly Row[];
  /** In place of `children`, for a row that starts closed and may hold many. Undefined if unread. */
  readonly expand?: () => readonly Row[] | undefined;
  readonly cluster?: string;
  readonly preset?: string;
  readonly job?: Job;
  /** For a workflow's row: the ids of its jobs and arrays. */
  readonly jobIds?: readonly string[];
  /** An app's id. */
  readonly app?: string;
  /** A folder or file on the cluster. */
  readonly path?: string;
  readonly image?: Image;
}

export interface ViewContent<R extends Row = Row> {
  /** Shown above the rows, wrapped. */
  readonly message?: string;
  readonly rows: readonly R[];
}

/** What a screen reader says for a row. */
export function spokenText({ label, description, spoken, icon }: Row): string {
  const parts = spoken ? [spoken, icon?.meaning] : [label, icon?.meaning, description];
  return parts.filter(Boolean).join(', ').replaceAll(' · ', ', ');
}

export function joinDetails(...details: (string | false | null | undefined)[]): string {
  return details.filter(Boolean).join(' · ');
}

export function joinLines(...lines: (string | false | null | undefined)[]): string {
  return lines.filter(Boolean).join('\n');
}

export function tagsFor(conditions: Readonly<Record<string, boolean>>): string[] {
  return Object.keys(conditions).filter((tag) => conditions[tag]);
}
