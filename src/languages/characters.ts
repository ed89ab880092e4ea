import { edit, warning, type Finding } from './findings';
import { between, matchesIn, type Fragment } from './spans';

const ODD_SPACES = '\\u00a0\\u2000-\\u200a\\u202f\\u3000';
const NO_WIDTH = '\\u00ad\\u200b\\u200e\\u200f\\u202a-\\u202e\\u2060\\ufeff';
const DASHES = '\\u2010-\\u2015\\u2212';

const INVISIBLE = new RegExp(`[${ODD_SPACES}${NO_WIDTH}]+`, 'g');
const ODD_SPACE = new RegExp(`[${ODD_SPACES}]`);
const ODD_DASH = new RegExp(`[${DASHES}]`);
/** An option's opening dashes, when one of them is typographic, and typographic quotes. */
const TYPOGRAPHIC = new RegExp(
  `(?<=\\s)-?[${DASHES}][-${DASHES}]?[A-Za-z][\\w${DASHES}-]*|(?<=[\\s=])[“„‘][^“„‘”’]*[”“’]`,
  'g',
);

/** Characters that look like a space or like nothing. One fix replaces all of a line's. */
export function checkInvisible(code: Fragment): Finding[] {
  const runs = matchesIn(code, INVISIBLE);
  const [first] = runs;
  if (!first) return [];
  const point = first.text.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
  const message = ODD_SPACE.test(first.text)
    ? `This looks like a space but is U+${point}, as pasted from a web page. Type a plain space.`
    : `There is an invisible character here, U+${point}. Delete it.`;
  const edits = runs.map((run) => edit(run, ODD_SPACE.test(run.text) ? ' ' : ''));
  const fix = { title: 'Replace the invisible characters', edits };
  return [warning('invisible-character', between(first, runs.at(-1) ?? first), message, fix)];
}

/** Dashes and quotes as a word processor or a web page prints them. */
export function checkTypography(code: Fragment): Finding[] {
  return matchesIn(code, TYPOGRAPHIC).map((pasted) => {
    const isOption = ODD_DASH.test(pasted.text.slice(0, 2));
    const plain = isOption ? plainOption(pasted.text) : plainQuotes(pasted.text);
    const message = isOption
      ? 'This is a typographic dash, so it starts no option. Type plain hyphens.'
      : 'These are typographic quotes, which quote nothing. Type straight ones.';
    const title = isOption ? 'Use plain hyphens' : 'Use straight quotes';
    return warning('pasted-character', pasted, message, { title, edits: [edit(pasted, plain)] });
  });
}

/** A single long dash stands for two hyphens before a name, and for one before a letter. */
function plainOption(pasted: string): string {
  const name = pasted.split(ODD_DASH).join('-').replace(/^-+/, '');
  return /^[a-z][a-z]/.test(name) ? `--${name}` : `-${name}`;
}

function plainQuotes(pasted: string): string {
  const quote = pasted.startsWith('‘') ? "'" : '"';
  return quote + pasted.slice(1, -1) + quote;
}
