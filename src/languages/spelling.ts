import { distance } from 'fastest-levenshtein';
import { cited, listed, replaceWith, type Fix } from './findings';
import type { Span } from './spans';

const SHORT_WORD = 5;
const MAX_SLIPS = 2;

/** The parts in which one other letter or digit names another thing: gpu and cpu, a100 and h100. */
const TELLING = /[cgt]pu|(?<![a-z])[a-z]{1,2}\d+[a-z]?(?![a-z])|\d+/g;

/** The names that differ least from a word, if that is by its case or by a letter or two. */
function nearest(word: string, names: Iterable<string>): string[] {
  let best: string[] = [];
  let allowed = word.length <= SHORT_WORD ? 1 : MAX_SLIPS;
  for (const name of new Set(names)) {
    if (Math.abs(name.length - word.length) > allowed) continue;
    const slips = slipsBetween(word.toLowerCase(), name.toLowerCase());
    if (slips > allowed) continue;
    best = slips < allowed ? [name] : [...best, name];
    allowed = slips;
  }
  return best;
}

export function isNear(word: string, names: Iterable<string>): boolean {
  return nearest(word, names).length > 0;
}

/** The name that a word is a slip for. There is none if it may as well mean something else. */
export function closest(word: string, names: Iterable<string>): string | undefined {
  const [name, ...others] = nearest(word, names).filter((one) => !meansOther(word, one));
  return others.length === 0 ? name : undefined;
}

function meansOther(word: string, name: string): boolean {
  const partsOf = (text: string): string[] => text.toLowerCase().match(TELLING) ?? [];
  const [written, known] = [partsOf(word), partsOf(name)];
  // A slip may spoil such a part, as in "gup", but it doesn't turn it into another.
  return written.some((part) => !known.includes(part)) || /\d/.test(word) !== /\d/.test(name);
}

/** Two letters that changed places are one slip. */
function slipsBetween(a: string, b: string): number {
  const edits = distance(a, b);
  return edits === 2 && sorted(a) === sorted(b) ? 1 : edits;
}

function sorted(word: string): string {
  return word.split('').sort().join('');
}

export interface Suggestion {
  readonly advice: string;
  readonly fix?: Fix;
}

export function didYouMean(span: Span, name: string): Suggestion {
  return { advice: `Did you mean ${cited(name)}?`, fix: replaceWith(span, name) };
}

/** What to tell someone whose word, written at `span`, is none of `names`. */
export function suggest(word: string, span: Span, names: readonly string[]): Suggestion {
  const name = closest(word, names);
  return name === undefined ? { advice: `Use one of: ${listed(names)}.` } : didYouMean(span, name);
}
