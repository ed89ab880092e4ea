import { ParseError, parseTOML, type AST } from 'toml-eslint-parser';
import { error, replaceWith, warning, type Finding } from '../findings';
import { at, fragment, lineAt, wholeLine, type Fragment, type Span } from '../spans';
import { parsePlain } from './plain';

/** As much of the parser's nodes as we use. */
export type Value = { readonly range: [number, number] } & (
  | { type: 'TOMLValue'; kind: string; value: unknown; multiline?: boolean }
  | { type: 'TOMLArray'; elements: readonly Value[] }
  | { type: 'TOMLInlineTable' }
);

/** A value, however its key was split between headers, dots and inline tables. */
export interface Entry {
  readonly path: readonly string[];
  readonly name: string;
  readonly key: Span;
  readonly value: Value;
}

export interface EdfDocument {
  readonly text: string;
  readonly entries: readonly Entry[];
  readonly headers: readonly Header[];
}

export interface Header extends Span {
  readonly path: readonly string[];
  readonly isArray: boolean;
}

/** Deeper than any annotation, and far from the stack's limit. */
const MAX_DEPTH = 32;

export function spanOf({ range: [start, end] }: Pick<Value, 'range'>): Span {
  return { start, end };
}

/** The document, or why there is none. */
export function parseEdf(text: string): EdfDocument | Finding {
  return parsePlain(text) ?? parseFully(text);
}

export function parseFully(text: string): EdfDocument | Finding {
  const entries: Entry[] = [];
  const headers: Header[] = [];
  const pathOf = (key: AST.TOMLKey): string[] =>
    key.keys.map((part) => (part.type === 'TOMLBare' ? part.name : part.value));
  const add = (parent: readonly string[], { key, value }: AST.TOMLKeyValue): void => {
    const path = parent.concat(pathOf(key));
    if (value.type === 'TOMLInlineTable' && path.length < MAX_DEPTH) {
      for (const inner of value.body) add(path, inner);
    } else entries.push({ path, name: path.join('.'), key: spanOf(key), value });
  };

  try {
    for (const node of parseTOML(text, { tomlVersion: '1.0' }).body[0].body) {
      if (node.type === 'TOMLKeyValue') add([], node);
      else {
        const path = pathOf(node.key);
        headers.push({ ...spanOf(node.key), path, isArray: node.kind === 'array' });
        for (const inner of node.body) add(path, inner);
      }
    }
    return { text, entries, headers };
  } catch (cause) {
    if (cause instanceof ParseError) return syntaxError(text, cause);
    // The parser runs out of stack on a string of some hundred thousand characters.
    return warning('file-too-large', at(0), 'A value is too long to check. Move it to a file.');
  }
}

function syntaxError(text: string, { index, message }: ParseError): Finding {
  const offset = Math.min(index, text.length);
  const line = lineAt(text, offset);
  const span = { start: Math.min(offset, line.end), end: line.end };
  if (line.text.startsWith('```')) {
    const fix = replaceWith(wholeLine(text, line), '', 'Remove the line');
    return error(
      'toml-syntax',
      line,
      'This is a Markdown fence, pasted with the text. Remove it.',
      fix,
    );
  }
  const before = text.slice(0, offset).trimEnd();
  if (message.includes('comma') && /["']$/.test(before)) {
    const fix = replaceWith(at(before.length), ',', 'Add the comma');
    return error('toml-syntax', span, 'A comma is missing before this.', fix);
  }
  const [, key, bare] = /^([^=#]*=\s*)([^\s"'[{#][^"'#]*)/.exec(line.text) ?? [];
  if (key === undefined || bare === undefined || offset < line.start + key.length) {
    return error('toml-syntax', span, `This is not valid TOML. ${message}.`);
  }
  const value = fragment(bare.trimEnd(), line.start + key.length);
  const fix = replaceWith(value, JSON.stringify(value.text));
  return error('toml-syntax', value, 'TOML needs quotes around text.', fix);
}

/** A string between its quotes. With escapes, it is as written and not as meant. */
export function contentOf(text: string, node: Value): Fragment | undefined {
  if (node.type !== 'TOMLValue' || node.kind !== 'string') return undefined;
  const quotes = node.multiline ? 3 : 1;
  const [start, end] = node.range;
  return fragment(text.slice(start + quotes, end - quotes), start + quotes);
}

export function stringsOf(text: string, { value }: Entry): Fragment[] {
  const strings: Fragment[] = [];
  for (const node of value.type === 'TOMLArray' ? value.elements : [value]) {
    const content = contentOf(text, node);
    if (content) strings.push(content);
  }
  return strings;
}
