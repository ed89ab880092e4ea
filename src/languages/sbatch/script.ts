import { replaceWith, warning, type Finding } from '../findings';
import { lineAt, slice, type Fragment, type Span } from '../spans';
import { readOptions, type Option } from './getopt';
import { splitLine, type Word } from './words';

export interface Directive extends Fragment {
  /** What follows #SBATCH, up to any comment. */
  readonly code: Fragment;
  readonly words: readonly Word[];
}

/** One request for resources. A heterogeneous job has several. */
export interface Component {
  readonly directives: readonly Directive[];
  readonly words: readonly Word[];
  readonly options: readonly Option[];
  /** The use of each option that counts, which is its last. */
  readonly final: ReadonlyMap<string, Option>;
}

export interface Script {
  readonly text: string;
  /** The lines that sbatch reads, in order. */
  readonly directives: readonly Directive[];
  readonly components: readonly [Component, ...Component[]];
  /** The other lines before the first command. */
  readonly comments: readonly Fragment[];
  /** From the first command on. */
  readonly body: Fragment;
  readonly findings: readonly Finding[];
}

export const DIRECTIVE_MARK = /^#(SBATCH|SLURM)/;
const BLANK_OR_COMMENT = /^[ \t\r\v\f]*(#|$)/;
const SEPARATOR = /^(het|pack)job$/i;
const SYNONYMS = new Map([
  ['cluster', 'clusters'],
  ['tasks-per-node', 'ntasks-per-node'],
]);

export function canonicalName({ spec }: Option): string {
  return SYNONYMS.get(spec.name) ?? spec.name;
}

export function parseScript(text: string): Script {
  const groups: Directive[][] = [[]];
  const comments: Fragment[] = [];
  const findings: Finding[][] = [];

  let offset = 0;
  while (offset < text.length) {
    const line = lineAt(text, offset);
    if (!BLANK_OR_COMMENT.test(line.text)) break;
    offset = text.indexOf('\n', line.end) + 1 || text.length;
    if (!DIRECTIVE_MARK.test(line.text)) {
      comments.push(line);
      continue;
    }
    const mark = line.text.startsWith('#SBATCH') ? '#SBATCH' : '#SLURM';
    const { words, code, findings: faults } = splitLine(slice(line, mark.length));
    const cut = words.findIndex((word) => SEPARATOR.test(word.text));
    const kept = words.slice(0, cut < 0 ? undefined : cut);
    groups.at(-1)?.push({ ...line, code, words: kept });
    if (cut >= 0) {
      groups.push([]);
      findings.push(checkSeparator(words, cut, faults));
    } else findings.push(faults);
    if (mark === '#SLURM') findings.push([oldMark(slice(line, 0, mark.length))]);
  }

  const [first = [], ...others] = groups;
  const read = (directives: Directive[]): Component => {
    const words = directives.flatMap((directive) => directive.words);
    const { options, findings: faults } = readOptions(words, directives);
    findings.push(faults);
    const final = new Map<string, Option>();
    for (const option of options) final.set(canonicalName(option), option);
    return { directives, words, options, final };
  };
  const components = [read(first), ...others.map(read)] as const;
  const body = { text: text.slice(offset), start: offset, end: text.length };
  return { text, directives: groups.flat(), components, comments, body, findings: findings.flat() };
}

/** sbatch reads no further on the line, so faults after the separator are none. */
function checkSeparator(words: readonly Word[], cut: number, faults: Finding[]): Finding[] {
  const separator = words[cut];
  if (!separator || words.length === 1) return faults;
  const message = 'This word starts the next part of a heterogeneous job. Give it its own line.';
  const earlier = faults.filter(({ span }) => span.start < separator.end);
  return [...earlier, warning('cut-short', separator, message)];
}

function oldMark(mark: Span): Finding {
  const message = '#SLURM is an old spelling that sbatch complains of. Write #SBATCH.';
  return warning('option-syntax', mark, message, replaceWith(mark, '#SBATCH'));
}

/** What a later part of a heterogeneous job keeps from an earlier one, and a check depends on. */
const HANDED_ON = ['account', 'qos', 'time', 'time-min', 'mem', 'exclude', 'clusters'];

/** Each part with all that holds for it. */
export function withInherited(components: readonly Component[]): Component[] {
  const kept = new Map<string, Option>();
  return components.map((component) => {
    const final = new Map([...kept, ...component.final]);
    for (const [name, option] of final) if (HANDED_ON.includes(name)) kept.set(name, option);
    return { ...component, final };
  });
}

export function valueOf(component: Component, name: string): Word | undefined {
  return component.final.get(name)?.value;
}

export function optionSpan(option: Option): Span {
  return { start: option.start, end: option.value?.end ?? option.end };
}
