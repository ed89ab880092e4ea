// A TOML file with the place of each key and value, or what keeps it from being read.
import { ParseError, parseTOML, type AST } from 'toml-eslint-parser';
import { checkInvisible, checkTypography } from '../characters';
import { blame, error, replaceWith, warning, type Finding } from '../findings';
import { at, fragment, lineAt, linesOf, wholeLine, type Fragment, type Span } from '../spans';
import { closest, didYouMean } from '../spelling';

export type Value = AST.TOMLContentNode;

/** A value, however its key was split between headers, dots and inline tables. */
export interface Entry {
  readonly path: readonly string[];
  readonly name: string;
  readonly key: Span;
  readonly value: Value;
}

export interface TomlDocument {
  readonly text: string;
  readonly entries: readonly Entry[];
  readonly headers: readonly Header[];
  readonly top: AST.TOMLTopLevelTable;
}

export interface Header extends Span {
  readonly path: readonly string[];
  readonly isArray: boolean;
}

/** Far more than any file of ours needs. The parser takes gigabytes for a file that only nests. */
const MAX_DEPTH = 32;
/** It takes as much for one that lists millions of values. */
const MAX_PARTS = 100_000;
/** Each key in a table repeats its name. */
export const MAX_TABLE_NAME = 250;

/** A comment, or a string that may be left open. */
export const COMMENT_OR_STRING = [
  /#.*/,
  /"""[^"\\]*(?:(?:\\[^]|"(?!""))[^"\\]*)*"{0,5}|"[^"\\\n]*(?:\\.[^"\\\n]*)*"?/,
  /'{3}[^]*?(?:'{3,5}|$)|'[^'\n]*'?/,
]
  .map(({ source }) => source)
  .join('|');

/** What opens, closes or parts a level, and the comments and strings in which none of it counts. */
const NESTING = new RegExp(`[[\\]{}.,=\\n]|${COMMENT_OR_STRING}`, 'g');

export function spanOf({ range: [start, end] }: Pick<Value, 'range'>): Span {
  // The parser gives no length to a 0 that ends the file.
  return { start, end: Math.max(end, start + 1) };
}

/** The document, or why there is none. */
export function parseToml(
  text: string,
  tomlVersion: '1.0' | '1.1' = '1.0',
): TomlDocument | Finding {
  try {
    return checkComplexity(text) ?? documentOf(text, parseTOML(text, { tomlVersion }));
  } catch (cause) {
    if (cause instanceof ParseError) return syntaxError(text, cause);
    // The parser runs out of stack on a string of some hundred thousand characters.
    return warning('file-too-large', at(0), 'A value is too long to check. Move it to a file.');
  }
}

/** A level is a bracket that is open, or a part of the key at hand. */
export function checkComplexity(text: string): Finding | undefined {
  let [brackets, dots, parts] = [0, 0, 0];
  for (const { 0: token, index } of text.matchAll(NESTING)) {
    if (token === '[' || token === '{') brackets++;
    else if (token === ']' || token === '}') brackets = Math.max(0, brackets - 1);
    else if (token === '.') dots++;
    else if (token === '=' || token === ',' || token === '\n') dots = 0;
    if (brackets > MAX_DEPTH || dots >= MAX_DEPTH) {
      const message = `This nests more than ${MAX_DEPTH} levels deep, so the file is not checked. Close the brackets before it, or flatten it.`;
      return warning('too-complex', fragment(token, index), message);
    }
    if ('[{.,='.includes(token) && ++parts > MAX_PARTS) {
      const message = `This file has over ${MAX_PARTS.toLocaleString('en')} keys and values, so it is not checked. Keep data in a file of its own.`;
      return warning('too-complex', fragment(token, index), message);
    }
  }
  return undefined;
}

function documentOf(text: string, { body: [top] }: AST.TOMLProgram): TomlDocument | Finding {
  const entries: Entry[] = [];
  const headers: Header[] = [];
  let longName: Span | undefined;

  function add(parent: readonly string[], node: AST.TOMLKeyValue | AST.TOMLTable): void {
    const parts = node.key.keys.map((part) => (part.type === 'TOMLBare' ? part.name : part.value));
    const path = [...parent, ...parts];
    const [name, key] = [path.join('.'), spanOf(node.key)];
    const value = node.type === 'TOMLTable' ? node : node.value;
    if (value.type === 'TOMLTable') headers.push({ ...key, path, isArray: value.kind === 'array' });
    if (value.type === 'TOMLValue' || value.type === 'TOMLArray') {
      entries.push({ path, name, key, value });
    } else if (name.length > MAX_TABLE_NAME) longName ??= key;
    else for (const inner of value.body) add(path, inner);
  }

  for (const node of top.body) add([], node);
  if (!longName) return { text, entries, headers, top };
  const message = `This table's name is over ${MAX_TABLE_NAME} characters long, so the file is not checked. Shorten it.`;
  return warning('too-complex', longName, message);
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
  const boolean = closest(value.text, ['true', 'false']);
  if (boolean !== undefined) {
    const { advice, fix } = didYouMean(value, boolean);
    return error('toml-syntax', value, `This is not valid TOML. ${advice}`, fix);
  }
  const fix = replaceWith(value, JSON.stringify(value.text));
  return error('toml-syntax', value, 'TOML needs quotes around text.', fix);
}

/** A pasted character on the line is the likelier cause. */
export function explainSyntax(text: string, fault: Finding): Finding[] {
  if (fault.code !== 'toml-syntax') return [fault];
  const line = lineAt(text, fault.span.start);
  return blame(linesOf(text), [...checkInvisible(line), ...checkTypography(line)], [fault]);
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
