import { distance } from 'fastest-levenshtein';
import { changeTo, cited, listed, replaceWith, type Fix } from './findings';
import type { Span } from './spans';

const SHORT_WORD = 5;
const MAX_SLIPS = 2;

/** Finds the name that a word is a slip for: the same but for its case, or a letter or two. */
export type Speller = (word: string) => string | undefined;

/** For many words to be looked up among the same names. */
export function spellerOf(names: Iterable<string>): Speller {
  const known = Array.from(names, spellingOf);
  const byLength: Spelling[][] = [];
  const aboutAsLong = (length: number): Spelling[] =>
    (byLength[length] ??= known.filter(({ text }) => Math.abs(text.length - length) <= MAX_SLIPS));
  return (word) => {
    const typed = spellingOf(word);
    let best: string | undefined;
    let allowed = typed.text.length <= SHORT_WORD ? 1 : MAX_SLIPS;
    for (const name of aboutAsLong(typed.text.length)) {
      if (isFar(typed, name)) continue;
      const slips = slipsBetween(typed, name);
      if (slips > allowed) continue;
      best = name.written;
      allowed = slips - 1;
    }
    return best;
  };
}

export function closest(word: string, names: Iterable<string>): string | undefined {
  return spellerOf(names)(word);
}

interface Spelling {
  readonly written: string;
  /** In lower case. */
  readonly text: string;
  /** A bit for each letter that it holds. Other characters share those bits. */
  readonly letters: number;
}

function spellingOf(written: string): Spelling {
  const text = written.toLowerCase();
  let letters = 0;
  for (let index = 0; index < text.length; index++) letters |= 1 << (text.charCodeAt(index) % 30);
  return { written, text, letters };
}

/** Rules out most names cheaply: a slip gains one letter at most, and loses one at most. */
function isFar(a: Spelling, b: Spelling): boolean {
  return hasThreeBits(a.letters & ~b.letters) || hasThreeBits(b.letters & ~a.letters);
}

function hasThreeBits(bits: number): boolean {
  return withoutLowestBit(withoutLowestBit(bits)) !== 0;
}

function withoutLowestBit(bits: number): number {
  return bits & (bits - 1);
}

/** Two letters that changed places are one slip. */
function slipsBetween(a: Spelling, b: Spelling): number {
  const edits = distance(a.text, b.text);
  return edits === 2 && a.letters === b.letters && sorted(a.text) === sorted(b.text) ? 1 : edits;
}

function sorted(word: string): string {
  return word.split('').sort().join('');
}

export interface Suggestion {
  readonly advice: string;
  readonly fix?: Fix;
}

/** For a name that may be suggested in many places, which then share its wording. */
export function suggestionOf(name: string): { advice: string; fixAt: (span: Span) => Fix } {
  const title = changeTo(name);
  return {
    advice: `Did you mean ${cited(name)}?`,
    fixAt: (span) => replaceWith(span, name, title),
  };
}

export function didYouMean(span: Span, name: string): Suggestion {
  const { advice, fixAt } = suggestionOf(name);
  return { advice, fix: fixAt(span) };
}

/** What to tell someone whose word, written at `span`, is none of `names`. */
export function suggest(word: string, span: Span, names: readonly string[]): Suggestion {
  const name = closest(word, names);
  return name === undefined ? { advice: `Use one of: ${listed(names)}.` } : didYouMean(span, name);
}
