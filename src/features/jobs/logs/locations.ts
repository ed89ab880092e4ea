import type { Span } from '../../../languages/spans';

/** A line of a source file that a log names. */
export interface SourceLocation extends Span {
  readonly path: string;
  readonly line: number;
}

const PYTHON = /(?<=File ")(?<path>[^"<]{1,500})", line (?<line>\d+)/g;
/** As compilers, Julia, R and Node write it, or as bash does. */
const PLAIN =
  /(?<![^\s('"[@])(?<path>[\w./+-]{1,300}(?:\.[A-Za-z]\w{0,5}|\/slurm_script))(?::|: line |#)(?<line>\d+)/g;

/** The spans are offsets in this one line of the log. */
export function locationsIn(text: string): SourceLocation[] {
  return [...text.matchAll(PYTHON), ...text.matchAll(PLAIN)].map(({ 0: all, index, groups }) => ({
    start: index,
    end: index + all.length,
    path: groups?.path ?? '',
    line: Number(groups?.line),
  }));
}

/** Slurm runs a copy of the script, under this name. */
export function isBatchScript(path: string): boolean {
  return path.endsWith('/slurm_script');
}
