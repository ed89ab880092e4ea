import {
  cited,
  error,
  replaceWith,
  warning,
  type Finding,
  type Fix,
  type Report,
} from '../findings';
import { indexAt, type Span } from '../spans';
import { closest, didYouMean, isNear } from '../spelling';
import { OPTION_BY_LETTER, OPTION_BY_NAME, OPTIONS, type OptionSpec } from './options';
import { tailOf, type Word } from './words';

/** One use of an option. Its span is the name as it was written. */
export interface Option extends Span {
  readonly spec: OptionSpec;
  readonly value: Word | undefined;
}

export interface Options {
  readonly options: Option[];
  readonly findings: Finding[];
}

/**
 * Reads words as getopt_long does: one list, however many `lines` they came from. Where sbatch
 * would stop, this goes on, so that one fault hides no other.
 */
export function readOptions(words: readonly Word[], lines: readonly Span[] = []): Options {
  return new Reader(words, lines).readAll();
}

class Reader {
  private readonly options: Option[] = [];
  private readonly findings: Finding[] = [];
  private next = 0;

  constructor(
    private readonly words: readonly Word[],
    private readonly lines: readonly Span[],
  ) {}

  readAll(): Options {
    for (let word = this.words[0]; word; word = this.words[this.next]) {
      this.next++;
      if (word.text === '--') this.readEndMark(word);
      else if (word.text.startsWith('--')) this.readLong(word);
      else if (word.text.startsWith('-') && word.text !== '-') this.readLetters(word);
      else this.readStray(word);
    }
    return { options: this.options, findings: this.findings };
  }

  private readLong(word: Word): void {
    const equals = word.text.indexOf('=');
    const name = word.text.slice(2, equals < 0 ? undefined : equals);
    const attached = equals < 0 ? undefined : tailOf(word, equals + 1);
    const isPlain = attached && attached.start > word.start;
    const span = { start: word.start, end: isPlain ? attached.start - 1 : word.end };
    const spec = OPTION_BY_NAME.get(name) ?? this.abbreviated(name, span);
    if (!spec) this.skipValues(word);
    else if (attached && spec.takes === 'nothing') {
      const isYes = /^(yes|true|on|1|)$/i.test(attached.text);
      const fix = isYes ? replaceWith(word, `--${spec.name}`) : undefined;
      this.findings.push(error('bad-value', word, `--${spec.name} takes no value.`, fix));
    } else this.add(spec, span, attached);
  }

  /** Which prefixes are unique depends on the version, so only a clash in all is an error. */
  private abbreviated(prefix: string, span: Span): OptionSpec | undefined {
    const matches = OPTIONS.filter(({ name }) => name.startsWith(prefix));
    if (matches.length === 0) this.findings.push(unknownOption(prefix, span));
    if (matches.length <= 1) return matches[0];

    const everywhere = matches.filter(({ only }) => only === undefined);
    const names = matches.slice(0, 6).map(({ name }) => `--${name}`);
    const message = `${cited(`--${prefix}`)} could be ${names.join(' or ')}. Write the name in full.`;
    if (everywhere.length > 1) {
      this.findings.push(error('ambiguous-option', span, message));
      return undefined;
    }
    const [spec] = everywhere;
    // As --res may be a slip for --gres.
    const isSure = !isNear(
      prefix,
      NAMES.filter((name) => !name.startsWith(prefix)),
    );
    const fix = spec && isSure ? replaceWith(span, `--${spec.name}`) : undefined;
    this.findings.push(warning('ambiguous-option', span, `On some clusters ${message}`, fix));
    return spec;
  }

  private readLetters(word: Word): void {
    for (let index = 1; index < word.text.length; index++) {
      const letter = word.text.charAt(index);
      const spec = OPTION_BY_LETTER.get(letter);
      if (!spec) {
        const message = `sbatch has no option ${cited(`-${letter}`)}. Check its case, or write the long name.`;
        this.findings.push(error('unknown-option', word, message));
        this.skipValues(word);
        return;
      }
      const end = word.start + index + 1;
      const span = { start: index === 1 ? word.start : end - 1, end };
      const hasValue = spec.takes !== 'nothing' && index + 1 < word.text.length;
      this.add(spec, span, hasValue ? tailOf(word, index + 1) : undefined);
      if (hasValue) return;
    }
  }

  private add(spec: OptionSpec, span: Span, attached: Word | undefined): void {
    const value = attached ?? (spec.takes === 'value' ? this.takeValue(spec, span) : undefined);
    this.options.push({ spec, start: span.start, end: span.end, value });
  }

  private takeValue({ name }: OptionSpec, span: Span): Word | undefined {
    const value = this.words[this.next++];
    if (!value) this.findings.push(error('missing-value', span, `--${name} needs a value.`));
    else if (!this.shareLine(span, value) || /^--\w/.test(value.raw)) {
      const message = `--${name} has no value, so sbatch takes ${cited(value)} for it. Give it one.`;
      this.findings.push(warning('missing-value', span, message));
    }
    return value;
  }

  private readEndMark(word: Word): void {
    if (this.next === this.words.length) return;
    const message = 'sbatch refuses every word after "--". Remove it, or join it to its option.';
    this.findings.push(error('stray-word', word, message));
    this.skipValues(word);
  }

  private readStray(word: Word): void {
    const span = { start: word.start, end: this.skipValues(word).end };
    const last = this.options.at(-1);
    const before = last && this.shareLine(last.value ?? last, word) ? last : undefined;
    const fault = `${cited(word)} is not an option, so sbatch refuses the script.`;
    if (before?.spec.takes === 'optional-value' && !before.value) {
      const joined = `--${before.spec.name}=${word.raw}`;
      const fix = replaceWith({ start: before.start, end: word.end }, joined);
      this.findings.push(error('stray-word', span, `${fault} Attach this value with "=".`, fix));
    } else {
      const advice = 'Quote a value that holds spaces, and start a comment with #.';
      this.findings.push(error('stray-word', span, `${fault} ${advice}`));
    }
  }

  /** Passes over the plain words that follow on a line, and returns the last word read. */
  private skipValues(from: Word): Word {
    let last = from;
    for (let word = this.words[this.next]; word; word = this.words[++this.next]) {
      if (word.text.startsWith('-') || !this.shareLine(from, word)) break;
      last = word;
    }
    return last;
  }

  private shareLine(a: Span, b: Span): boolean {
    return indexAt(this.lines, a.start) === indexAt(this.lines, b.start);
  }
}

/** Names that people expect, often from another scheduler, and what Slurm calls them. */
const EXPECTED_NAMES = new Map(
  Object.entries({
    cores: 'cpus-per-task',
    'cpus-per-node': 'mincpus',
    cwd: 'chdir',
    email: 'mail-user',
    include: 'nodelist',
    'mem-per-node': 'mem',
    memory: 'mem',
    name: 'job-name',
    ncpus: 'cpus-per-task',
    ngpus: 'gpus',
    queue: 'partition',
    stderr: 'error',
    stdout: 'output',
    'time-limit': 'time',
    timelimit: 'time',
    walltime: 'time',
    workdir: 'chdir',
  }),
);

const SRUN_ONLY = new Set(
  'cpu-bind exact kill-on-bad-exit label mpi multi-prog overlap pty unbuffered'.split(' '),
);

const NAMES = OPTIONS.map(({ name }) => name);

/** A site's plugin may add any option, but none would pick a name this close to Slurm's own. */
function unknownOption(name: string, span: Span): Finding {
  const saying = (report: Report, advice: string, fix?: Fix): Finding =>
    report('unknown-option', span, `sbatch has no option ${cited(`--${name}`)}. ${advice}`, fix);
  if (SRUN_ONLY.has(name)) return saying(error, 'Put it on the srun command.');
  const plain = name.replaceAll('_', '-');
  const meant = EXPECTED_NAMES.get(plain) ?? closest(plain, NAMES);
  if (meant !== undefined) {
    const { advice, fix } = didYouMean(span, `--${meant}`);
    return saying(error, advice, fix);
  }
  if (plain === 'mem-per-task') return saying(error, 'Use --mem-per-cpu or --mem.');
  if (isNear(plain, NAMES)) return saying(error, 'Check its spelling.');
  if (!/^\w[\w.-]*$/.test(name)) return saying(error, 'Put "=" between a name and its value.');
  return saying(warning, 'The job is refused unless a plugin of your site adds it.');
}
