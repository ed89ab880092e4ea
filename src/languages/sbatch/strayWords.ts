// Words in a directive that belong to no option, and what their writer meant.
import { cited, error, replaceWith, type Finding } from '../findings';
import { at, between, type Span } from '../spans';
import type { OptionSpec } from './options';
import { valueTypeOf } from './values';
import type { Word } from './words';

type Option = Span & { readonly spec: OptionSpec; readonly value: Word | undefined };

/** Their values are free text, so more words can only be more of it. */
const PHRASES = new Set(['job-name', 'comment']);

/** `strays` follow each other on one line, and `before` is the option in front of them there. */
export function explainStrays(strays: readonly [Word, ...Word[]], before?: Option): Finding {
  const [word] = strays;
  const span = between(word, strays.at(-1) ?? word);
  const saying = (advice: string, fix?: Finding['fix']): Finding =>
    error(
      'stray-word',
      span,
      `${cited(word)} is not an option, so sbatch refuses the script. ${advice}`,
      fix,
    );
  if (/^(\/\/|\/\*|[(%;!])/.test(word.raw))
    return saying(
      'A comment starts with #.',
      replaceWith(at(word.start), '# ', 'Make it a comment'),
    );
  if (before?.spec.takes === 'optional-value' && !before.value) {
    const fix = replaceWith(between(before, word), `--${before.spec.name}=${word.raw}`);
    return saying('Attach this value with "=".', fix);
  }
  if (before?.value) {
    const parts = [before.value, ...strays].map(({ raw }) => raw);
    const whole = between(before.value, span);
    const joined = joinedValue(before, parts);
    if (joined !== undefined)
      return saying(`Write the value as ${cited(joined)}.`, replaceWith(whole, joined));
    if (PHRASES.has(before.spec.name) && !/["'\\=]/.test(parts.join(''))) {
      const fix = replaceWith(whole, `"${parts.join(' ')}"`, 'Put the value in quotes');
      return saying('A value with spaces needs quotes.', fix);
    }
  }
  return saying('Quote a value that holds spaces, and start a comment with #.');
}

/** The one value that spaces have split, as in `16 GB` or `BEGIN, END`. */
function joinedValue({ spec }: Option, parts: readonly string[]): string | undefined {
  const spaced = parts.join(' ');
  const list = spaced.replace(/ ?([,:&|]) ?/g, '$1');
  if (!list.includes(' ') && !PHRASES.has(spec.name)) return list;
  return /^[\d.]+ [a-z]+$/i.test(spaced) ? valueTypeOf(spec).correct?.(spaced) : undefined;
}
