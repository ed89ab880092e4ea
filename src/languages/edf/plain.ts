// Nearly every EDF is headers, strings, booleans and lists of strings. Reading just those takes a
// fraction of the full parser's time, which is paid on every keystroke.
import type { EdfDocument, Entry, Header, Value } from './document';

/* eslint-disable no-control-regex -- TOML forbids these in strings and comments. */
const STRING = /"[^"\\\0-\x08\n-\x1f\x7f]*"/y;
const GAP = /(?:[ \t\n]+|\r\n|#[^\0-\x08\n-\x1f\x7f]*(?=\r?\n|$)){0,1000}/y;
const LINE_END = /[ \t]*(?=#|\r?\n|$)/y;
const HEADER = /\[[\w-]+\]/y;
const KEY = /[\w-]+(?:\.[\w-]+){0,30}/y;
const EQUALS = /[ \t]*=[ \t]*/y;
const BOOLEAN = /true|false/y;
const OPEN = /\[/y;
const COMMA = /,/y;
const CLOSE = /\]/y;

/** The names that are taken in a table. */
type Table = Map<string, Table | 'value'>;

/** False if the key is taken, or lies under a value. */
function define(table: Table, path: readonly string[], depth = 0): boolean {
  const name = path[depth] ?? '';
  const isLast = depth === path.length - 1;
  const known = table.get(name);
  if (known) return !isLast && known !== 'value' && define(known, path, depth + 1);
  table.set(name, isLast ? 'value' : new Map());
  return isLast || define(table, path, depth);
}

/** Undefined for anything else, valid or not: the full parser decides those. */
export function parsePlain(text: string): EdfDocument | undefined {
  let offset = 0;
  const skip = (pattern: RegExp): boolean => {
    pattern.lastIndex = offset;
    const isMatch = pattern.test(text);
    if (isMatch) offset = pattern.lastIndex;
    return isMatch;
  };

  function readString(): Value | undefined {
    const start = offset;
    if (!skip(STRING)) return undefined;
    const value = text.slice(start + 1, offset - 1);
    return { type: 'TOMLValue', kind: 'string', value, multiline: false, range: [start, offset] };
  }

  function readValue(): Value | undefined {
    const start = offset;
    if (skip(BOOLEAN)) {
      return {
        type: 'TOMLValue',
        kind: 'boolean',
        value: text[start] === 't',
        range: [start, offset],
      };
    }
    if (!skip(OPEN)) return readString();
    const elements: Value[] = [];
    do {
      skip(GAP);
      const element = readString();
      if (!element) break;
      elements.push(element);
    } while (skip(GAP) && skip(COMMA));
    return skip(CLOSE) ? { type: 'TOMLArray', elements, range: [start, offset] } : undefined;
  }

  const entries: Entry[] = [];
  const headers: Header[] = [];
  const root: Table = new Map();
  let header: string | undefined;
  while (skip(GAP) && offset < text.length) {
    const start = offset;
    if (skip(HEADER)) {
      header = text.slice(start + 1, offset - 1);
      if (root.has(header)) return undefined;
      root.set(header, new Map());
      headers.push({ start: start + 1, end: offset - 1, path: [header], isArray: false });
    } else {
      const key = skip(KEY) && { start, end: offset };
      const written = text.slice(start, offset);
      const name = header === undefined ? written : `${header}.${written}`;
      const path =
        header === undefined || written.includes('.') ? name.split('.') : [header, written];
      const value = key && skip(EQUALS) && readValue();
      if (!value || !define(root, path)) return undefined;
      entries.push({ path, name, key, value });
    }
    if (!skip(LINE_END)) return undefined;
  }
  return { text, entries, headers };
}
