import { error, warning, type Finding } from '../findings';
import { fragment, matchesIn, slice, type Fragment } from '../spans';

/** `text` has lost its quotes and backslashes, which `raw` and the span still have. */
export interface Word extends Fragment {
  readonly raw: string;
}

export interface SplitLine {
  readonly words: Word[];
  /** The line up to its comment. */
  readonly code: Fragment;
  readonly findings: Finding[];
}

const SPACES = ' \t\r\v\f';

/** Splits one line of options as sbatch does, honouring quotes, backslashes and a comment. */
export function splitLine(line: Fragment): SplitLine {
  const { text } = line;
  const words: Word[] = [];
  const findings: Finding[] = [];

  let index = 0;
  for (;;) {
    while (index < text.length && SPACES.includes(text.charAt(index))) index++;
    if (index >= text.length || text[index] === '#') break;
    const from = index;
    const { word, end, openQuote } = readWord(text, from);
    const raw = slice(line, from, end);
    index = end;

    if (text[from] === ':') {
      const advice =
        word === ':'
          ? 'Remove it. The parts of a heterogeneous job have a line "#SBATCH hetjob" between them.'
          : 'Remove it, or quote it.';
      const message = `sbatch refuses a word that starts with a colon. ${advice}`;
      findings.push(error('stray-word', raw, message));
    } else if (openQuote !== undefined) {
      const message = 'This quote is never closed. A directive has to end on its own line.';
      findings.push(error('unclosed-quote', slice(line, openQuote), message));
    } else if (word === '') {
      const message = 'sbatch takes an empty word for the end of the line. Remove it.';
      findings.push(warning('cut-short', slice(line, from), message));
      break;
    } else if (text[end] === '#' && /\S/.test(text.charAt(end + 1))) {
      const message = 'sbatch ends the line at this #, even inside a word. Quote the value.';
      findings.push(warning('cut-short', slice(line, end), message));
    } else if (/^[^'"]*\\ /.test(raw.text)) {
      const message = 'Slurm 22.05 ends a word at a space even after a backslash. Use quotes.';
      findings.push(warning('cut-short', raw, message));
    }
    if (text[from] !== ':')
      words.push({ text: word, raw: raw.text, start: raw.start, end: raw.end });
  }
  return { words, code: slice(line, 0, index), findings };
}

function readWord(text: string, from: number): { word: string; end: number; openQuote?: number } {
  let word = '';
  let copied = from;
  let openQuote: number | undefined;
  let index = from;
  for (; index < text.length; index++) {
    const char = text.charAt(index);
    const isQuote = openQuote === undefined ? '"\''.includes(char) : char === text[openQuote];
    if (char === '\\' || isQuote) {
      word += text.slice(copied, index);
      copied = index + 1;
      if (isQuote) openQuote = openQuote === undefined ? index : undefined;
      else index++;
    } else if (openQuote === undefined && (char === '#' || SPACES.includes(char))) break;
  }
  const end = Math.min(index, text.length);
  return { word: word + text.slice(copied, end), end, openQuote };
}

/** The end of a word, from an index into its `text`. */
export function tailOf(word: Word, index: number): Word {
  const text = word.text.slice(index);
  const skipped = word.raw.startsWith(word.text.slice(0, index)) ? index : 0;
  const raw = word.raw.slice(skipped);
  return { text, raw, start: word.start + skipped, end: word.end };
}

/** The parts of a list, each with its own place. */
export function itemsOf({ raw, start }: Word, item = /[^,"']+/g): Fragment[] {
  return matchesIn(fragment(raw, start), item);
}
