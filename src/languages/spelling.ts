import { distance } from 'fastest-levenshtein';
import { cited, listed, replaceWith, type Fix } from './findings';
import type { Span } from './spans';

const SHORT_WORD = 5;
const MAX_SLIPS = 2;

/** The name that a word is a slip for: the same but for its case, or a letter or two. */
export function closest(word: string, names: Iterable<string>): string | undefined {
  let best: string | undefined;
  let allowed = word.length <= SHORT_WORD ? 1 : MAX_SLIPS;
  for (const name of names) {
    if (Math.abs(name.length - word.length) > allowed) continue;
    const slips = slipsBetween(word.toLowerCase(), name.toLowerCase());
    if (slips > allowed) continue;
    best = name;
    allowed = slips - 1;
  }
  return best;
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
