/** Offsets in a document's text. The end is exclusive. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export interface Fragment extends Span {
  readonly text: string;
}

export function fragment(text: string, start: number): Fragment {
  return { text, start, end: start + text.length };
}

export function slice(whole: Fragment, from: number, to?: number): Fragment {
  return fragment(whole.text.slice(from, to), whole.start + from);
}

export function trim(whole: Fragment): Fragment {
  const text = whole.text.trim();
  return fragment(text, whole.start + whole.text.indexOf(text));
}

/** The matches of a global pattern, placed in the document. */
export function matchesIn({ text, start }: Fragment, pattern: RegExp): Fragment[] {
  return Array.from(text.matchAll(pattern), (match) => fragment(match[0], start + match.index));
}

export function at(offset: number): Span {
  return { start: offset, end: offset };
}

export function between(first: Span, last: Span): Span {
  return { start: first.start, end: last.end };
}

export function touches(span: Span, offset: number): boolean {
  return span.start <= offset && offset <= span.end;
}

/** Without their LF or CRLF. */
export function linesOf(text: string): Fragment[] {
  let start = 0;
  return text.split('\n').map((raw) => {
    const line = lineOf(raw, start);
    start += raw.length + 1;
    return line;
  });
}

export function lineAt(text: string, offset: number): Fragment {
  const start = offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;
  const end = text.indexOf('\n', offset);
  return lineOf(text.slice(start, end < 0 ? undefined : end), start);
}

function lineOf(raw: string, start: number): Fragment {
  return fragment(raw.endsWith('\r') ? raw.slice(0, -1) : raw, start);
}

/** The index of the last span that starts at or before an offset, or -1. They must be in order. */
export function indexAt(spans: readonly Span[], offset: number): number {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((spans[middle]?.start ?? 0) <= offset) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** A line together with its line end. */
export function wholeLine(text: string, line: Span): Span {
  return { start: line.start, end: text.indexOf('\n', line.end) + 1 || text.length };
}

export function applyEdits(text: string, edits: readonly (Span & { text: string })[]): string {
  return [...edits]
    .sort((a, b) => b.start - a.start || b.end - a.end)
    .reduce(
      (result, edit) => result.slice(0, edit.start) + edit.text + result.slice(edit.end),
      text,
    );
}
