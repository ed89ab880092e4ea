import { fragment, linesOf, slice, trim, type Fragment, type Span } from '../spans';
import { keywordOf, type Keyword } from './keywords';

/** A line of a header that is more than a comment. */
export interface HeaderLine {
  readonly line: Fragment;
  /** The line with no comment and no space around it. */
  readonly code: Fragment;
  /** Undefined if the line has no colon. */
  readonly key: Fragment | undefined;
  readonly keyword: Keyword | undefined;
  /** Its first line, where it is continued. */
  readonly value: Fragment;
  /** The lines that a backslash joins to it. */
  readonly continuation: Fragment[];
}

export interface Section {
  readonly line: Fragment;
  /** From the % to the first space. */
  readonly mark: Fragment;
  /** In lower case, with no %. */
  readonly name: string;
  /** The rest of its line. */
  readonly args: Fragment;
  readonly lines: Fragment[];
}

export interface Stage {
  readonly header: HeaderLine[];
  readonly sections: Section[];
}

export interface Definition {
  readonly text: string;
  readonly lines: readonly Fragment[];
  /** The first is whatever stands before any Bootstrap, if anything does. */
  readonly stages: readonly Stage[];
}

/** Apptainer knows no shell here: a % or a Bootstrap counts even inside a here-document. */
export function parseDefinition(text: string): Definition {
  const lines = linesOf(text);
  let stage: Stage = { header: [], sections: [] };
  const stages = [stage];
  let isContinued = false;

  for (const line of lines) {
    if (/^bootstrap:/i.test(line.text)) {
      stages.push((stage = { header: [], sections: [] }));
      isContinued = false;
    }
    const section = stage.sections.at(-1);
    if (/^\s*%/.test(line.text)) stage.sections.push(readSectionLine(line));
    else if (section) section.lines.push(line);
    else {
      const code = trim(beforeComment(line));
      if (isContinued) stage.header.at(-1)?.continuation.push(code);
      else if (code.text !== '') stage.header.push(readHeaderLine(line, code));
      isContinued = code.text.endsWith('\\');
    }
  }
  return { text, lines, stages: stages.filter(({ header, sections }) => header[0] ?? sections[0]) };
}

export function beforeComment(line: Fragment): Fragment {
  const hash = line.text.indexOf('#');
  return hash < 0 ? line : slice(line, 0, hash);
}

function readHeaderLine(line: Fragment, code: Fragment): HeaderLine {
  const colon = code.text.indexOf(':');
  const key = colon < 0 ? undefined : trim(slice(code, 0, colon));
  const value = trim(slice(code, colon + 1));
  return { line, code, key, keyword: key && keywordOf(key.text), value, continuation: [] };
}

function readSectionLine(line: Fragment): Section {
  const percent = line.text.indexOf('%');
  const space = line.text.indexOf(' ', percent);
  const mark = slice(line, percent, space < 0 ? undefined : space);
  const name = mark.text.replace(/^%+/, '').toLowerCase();
  return { line, mark, name, args: slice(line, mark.end - line.start), lines: [] };
}

/** Of a repeated keyword, the last counts. */
export function headerValue({ header }: Stage, keyword: Keyword): Fragment | undefined {
  return header.findLast((line) => line.keyword === keyword)?.value;
}

export function bodyOf(text: string, { line, lines }: Section): Fragment {
  const start = lines[0]?.start ?? line.end;
  return fragment(text.slice(start, lines.at(-1)?.end ?? start), start);
}

export function stageSpan({ header, sections }: Stage): Span {
  const last = sections.at(-1);
  const start = (header[0] ?? sections[0])?.line.start ?? 0;
  return { start, end: (last?.lines.at(-1) ?? last?.line ?? header.at(-1)?.line)?.end ?? start };
}

export function wordsOf({ args }: Section): string[] {
  return beforeComment(args).text.match(/\S+/g) ?? [];
}

export const PLACEHOLDER = /\{\{\s*\w+\s*\}\}/g;

export function placeholderName({ text }: Fragment): string {
  return text.slice(2, -2).trim();
}

/** The lines of a stage's %arguments that are neither blank nor comments. */
export function argumentLines({ sections }: Stage): Fragment[] {
  return sections
    .filter(({ name }) => name === 'arguments')
    .flatMap(({ lines }) => lines.map(trim))
    .filter(({ text }) => text !== '' && !text.startsWith('#'));
}

export function defaultsOf(stage: Stage): Map<string, string> {
  const pairs = argumentLines(stage).map(({ text }) => text.split(/=(.*)/s));
  return new Map(
    pairs.flatMap(([name = '', value]) =>
      value === undefined ? [] : [[name.trim(), value.trim()]],
    ),
  );
}
