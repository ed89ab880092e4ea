import { fragment, type Fragment } from './spans';

export interface ShellCommand {
  /** As written, with their quotes. */
  readonly words: readonly Fragment[];
  /** Whether a pipe feeds it. */
  readonly isPiped: boolean;
}

const HERE_DOCUMENT = /<<-?[ \t]*['"\\]?([^\s'";&|()<>]+)['"]?/y;
const PLAIN_TEXT = /[^ \t\r\n;&|()`<$'"\\]*/y;

/**
 * Finds the simple commands in shell text, which may be half typed. It knows enough to tell a
 * command from a comment, a string or a here-document, and leaves the rest to ShellCheck.
 *
 * Returns the comments. Commands are handed over one by one, since keeping every word of a long
 * script costs more than finding it.
 */
export function scanShell(
  { text, start: base }: Fragment,
  onCommand: (command: ShellCommand) => void,
): Fragment[] {
  const comments: Fragment[] = [];
  /** Commands that go on once a substitution inside them has closed. */
  const outer: { words: Fragment[]; isPiped: boolean; closer: string; wordStart: number }[] = [];
  let words: Fragment[] = [];
  let delimiters: string[] = [];
  let isPiped = false;
  let index = 0;

  const endCommand = (): void => {
    if (words.length === 0) return;
    onCommand({ words, isPiped });
    [words, isPiped] = [[], false];
  };
  const readWord = (wordStart: number, from: number): void => {
    index = endOfWord(text, from);
    const isSubstitution = text[index] === '(' && /[$<=]/.test(text.charAt(index - 1));
    if (isSubstitution || (text[index] === '`' && outer.at(-1)?.closer !== '`')) {
      outer.push({ words, isPiped, closer: isSubstitution ? ')' : '`', wordStart });
      [words, isPiped] = [[], false];
      index++;
    } else words.push(fragment(text.slice(wordStart, index), base + wordStart));
  };

  while (index < text.length) {
    const char = text.charAt(index);
    const from = index++;
    if (char === ' ' || char === '\t' || char === '\r') continue;
    const closed = char === outer.at(-1)?.closer ? outer.pop() : undefined;
    HERE_DOCUMENT.lastIndex = from;
    const delimiter = char === '<' ? HERE_DOCUMENT.exec(text)?.[1] : undefined;
    if (closed) {
      endCommand();
      ({ words, isPiped } = closed);
      readWord(closed.wordStart, index);
    } else if (delimiter !== undefined) {
      delimiters.push(delimiter);
      index = HERE_DOCUMENT.lastIndex;
      words.push(fragment(text.slice(from, index), base + from));
    } else if (char === '\n') {
      endCommand();
      for (const pending of delimiters) index = afterHereDocument(text, index, pending);
      delimiters = [];
    } else if (char === '#') {
      index = endOf(text, '\n', from);
      comments.push(fragment(text.slice(from, index).trimEnd(), base + from));
    } else if (char === '\\' && continuationAt(text, from)) {
      index = endOf(text, '\n', from) + 1;
    } else if (';&|()'.includes(char) && !text.startsWith('((', from)) {
      endCommand();
      if (char === '|') isPiped = text[from - 1] !== '|';
    } else readWord(from, from);
  }
  endCommand();
  return comments;
}

function endOf(text: string, mark: string, from: number): number {
  const index = text.indexOf(mark, from);
  return index < 0 ? text.length : index;
}

function continuationAt(text: string, index: number): boolean {
  return text.startsWith('\\\n', index) || text.startsWith('\\\r\n', index);
}

function afterHereDocument(text: string, from: number, delimiter: string): number {
  for (let start = from; start < text.length;) {
    const end = endOf(text, '\n', start);
    if (text.slice(start, end).trim() === delimiter) return end + 1;
    start = end + 1;
  }
  return text.length;
}

function endOfWord(text: string, from: number): number {
  let index = from;
  while (text[index] === '<') index++;
  while (index < text.length) {
    PLAIN_TEXT.lastIndex = index;
    PLAIN_TEXT.test(text);
    index = PLAIN_TEXT.lastIndex;
    const char = text[index];
    if (char === "'") index = endOf(text, "'", index + 1) + 1;
    else if (char === '"') index = afterDoubleQuotes(text, index + 1);
    else if (char === '\\' && !continuationAt(text, index)) index += 2;
    else if (char === '$') index = text[index + 1] === '{' ? endOf(text, '}', index) : index + 1;
    else if (char === '&' && text[index - 1] === '>') index++;
    // In arithmetic, << is a shift.
    else if (text.startsWith('((', index)) index = endOf(text, '))', index) + 2;
    else break;
  }
  return Math.min(index, text.length);
}

function afterDoubleQuotes(text: string, from: number): number {
  let index = from;
  while (index < text.length && text[index] !== '"') index += text[index] === '\\' ? 2 : 1;
  return index + 1;
}

/** Words that stand before a command's name without being it. */
const PRELUDE = /^(\w+=|(if|then|else|elif|while|until|do|!|\{|sudo|env|time|exec|RUN)$)/;

/** A command from its name on. */
export function invocationOf({ words }: ShellCommand): readonly Fragment[] {
  const index = words.findIndex(({ text }) => !PRELUDE.test(text));
  return words.slice(index < 0 ? words.length : index);
}

export function programName(word: Fragment | undefined): string {
  return word?.text.slice(word.text.lastIndexOf('/') + 1) ?? '';
}
