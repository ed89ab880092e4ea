import { HpcError, type ErrorDetails } from '../../base/errors';
import type { Language, Source } from '../../languages/language';

/** A place in the file that a build started from. */
export interface Blame {
  /** Counted from 0. */
  readonly line: number;
  /** Such as `%post`. */
  readonly section?: string;
}

/** Finds what a failed build's log points to. */
export type Blamer = (log: string) => Blame | undefined;

/** An error that can be shown at a line. */
export class BuildFault extends HpcError {
  constructor(
    summary: string,
    details: ErrorDetails,
    readonly blame: Blame | undefined,
  ) {
    super('build-failed', summary, details);
  }
}

/** Refuses a file that the real tool would, which spares a job its wait in the queue. */
export function checkRecipe(language: Language, name: string, source: Source): void {
  const finding = language.check(source, {}).find(({ severity }) => severity === 'error');
  if (!finding) return;
  const line = lineNumberAt(source.text, finding.span.start);
  const summary = `${name}, line ${line + 1}: ${finding.message}`;
  throw new BuildFault(summary, { nextStep: 'Nothing was sent to the cluster.' }, { line });
}

export function lineNumberAt(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length - 1;
}

export function describeBlame({ line, section }: Blame): string {
  return `line ${line + 1}${section === undefined ? '' : `, in ${section}`}`;
}

const COMPLAINT = /^(FATAL:|ERROR:|Error:|error\b|critical\b|\[ERROR\]|\w+Error\b)/;

/** The few lines of a log that say why it failed: the last complaint, and what led to it. */
export function lastWords(log: string): string {
  const lines = log.split('\n').filter((line) => line.trim() && !/^(INFO|WARNING):/.test(line));
  const end = lines.findLastIndex((line) => COMPLAINT.test(line)) + 1 || lines.length;
  const [cause = '', complaint = ''] = lines.slice(Math.max(end - 2, 0), end);
  // Of a failed script, Apptainer says only that it failed.
  return /^FATAL:.*exit status \d+$/.test(complaint) ? cause : `${cause}\n${complaint}`;
}
