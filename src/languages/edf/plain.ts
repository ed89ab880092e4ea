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
  const isTable = new Map<string, boolean>();
  /** False if the name is taken, or lies under a value. */
  function define(name: string, asTable: boolean): boolean {
    if (isTable.has(name)) return false;
    isTable.set(name, asTable);
    const dot = name.lastIndexOf('.');
    return dot < 0 || (isTable.get(name.slice(0, dot)) ?? define(name.slice(0, dot), true));
  }

  let prefix = '';
  while (skip(GAP) && offset < text.length) {
    const start = offset;
    if (skip(HEADER)) {
      const name = text.slice(start + 1, offset - 1);
      if (!define(name, true)) return undefined;
      headers.push({ start: start + 1, end: offset - 1, path: [name], isArray: false });
      prefix = `${name}.`;
    } else {
      const key = skip(KEY) && { start, end: offset };
      const name = prefix + text.slice(start, offset);
      const value = key && skip(EQUALS) && readValue();
      if (!value || !define(name, false)) return undefined;
      entries.push({ path: name.split('.'), name, key, value });
    }
    if (!skip(LINE_END)) return undefined;
  }
  return { text, entries, headers };
}
