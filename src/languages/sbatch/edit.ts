import { at, lineAt, type Fragment } from '../spans';
import { optionSpan, parseScript } from './script';

/** The text that is to replace a span. */
export type Edit = Fragment;

/** Sets an option where the first component gives it last, or adds it. With no value, it is a flag. */
export function setOption(script: string, name: string, value?: string): Edit[] {
  const [{ final, directives }, nextComponent] = parseScript(script).components;
  const text = value === undefined ? `--${name}` : `--${name}=${quoted(value)}`;
  const option = final.get(name);
  if (option) {
    // As the c of -Hc4, it has to become a word of its own.
    const isBundled = /\w/.test(script.charAt(option.start));
    return [{ ...optionSpan(option), text: isBundled ? ` ${text}` : text }];
  }
  // In a heterogeneous job, the last of them is the line that starts the next component.
  const last = directives.at(nextComponent ? -2 : -1);
  const previous = last ?? (script.startsWith('#!') ? lineAt(script, 0) : undefined);
  if (!previous) return [{ ...at(0), text: `#SBATCH ${text}\n` }];
  return [{ ...at(previous.end), text: `\n#SBATCH ${text}` }];
}

/**
 * The script with the directives of so many components emptied, and all else in its place. Edits
 * that are worked out on it go to the next component of the real one.
 */
export function skipComponents(script: string, count: number): string {
  const { components } = parseScript(script);
  return components
    .slice(0, Math.min(count, components.length - 1))
    .flatMap(({ directives }) => directives)
    .reduce(
      (text, { code, end }) =>
        text.slice(0, code.start) + ' '.repeat(end - code.start) + text.slice(end),
      script,
    );
}

/** Puts a line before the first command, so that no directive is cut off. */
export function addCommand(script: string, line: string): Edit[] {
  const { start } = parseScript(script).body;
  const isOnNewLine = start === 0 || script[start - 1] === '\n';
  return [{ ...at(start), text: `${isOnNewLine ? '' : '\n'}${line}\n` }];
}

/** Replaces each use of a whole word or path in the script's commands and directives. */
export function replaceWord(script: string, word: string, text: string): Edit[] {
  const escaped = word.replace(/[^\w]/g, '\\$&');
  const uses = script.matchAll(new RegExp(`(?<![\\w./-])${escaped}(?![\\w./-])`, 'g'));
  return [...uses]
    .filter(({ index }) => !/^\s*#(?!SBATCH)/.test(lineAt(script, index).text))
    .map(({ index }) => ({ start: index, end: index + word.length, text }));
}

/** As a word of a directive. */
export function quoted(value: string): string {
  return /[\s#'"\\]/.test(value) ? `"${value.replace(/["\\]/g, '\\$&')}"` : value;
}
