// Each of these finds the line of a file that a failed build's log points to.
import { bodyOf, headerValue, parseDefinition } from '../../languages/apptainer/definition';
import { inputsOf } from './definition';
import { lineNumberAt, type Blame } from './fault';
import { statementsOf, type Statement } from './statements';

export function blameDefinition(text: string, log: string): Blame | undefined {
  const fatal = log.match(/^FATAL: .*/gm)?.at(-1) ?? '';
  const { stages } = parseDefinition(text);
  const copied = /while copying \[(.*?)\]/.exec(fatal)?.[1];
  const input = inputsOf(text).find(({ path }) => path === copied);
  if (input) return { line: input.line, section: '%files' };

  if (/conveyor failed|packer failed/.test(fatal)) {
    const bases = stages.flatMap((stage) => headerValue(stage, 'From') ?? []);
    const base = bases.find((from) => fatal.includes(from.text)) ?? bases[0];
    return base && { line: lineNumberAt(text, base.start) };
  }
  const name = /%(\w+) (?:section|script)/.exec(fatal)?.[1] ?? (copied && 'files');
  const sections = stages.flatMap((stage) => stage.sections).filter((each) => each.name === name);
  const [first] = sections;
  if (!first) return undefined;
  const statements = sections
    .map((section) => bodyOf(text, section))
    .flatMap((body) => statementsOf(body.text, lineNumberAt(text, body.start)));
  const line = lastTraced(statements, log.slice(log.lastIndexOf(`Running ${first.name}`)))?.line;
  return { line: line ?? lineNumberAt(text, first.line.start), section: `%${first.name}` };
}

/** Sections run under `sh -x`, which prints each command with its variables filled in. */
function lastTraced(statements: readonly Statement[], log: string): Statement | undefined {
  const traces = log.match(/(?<=^\++ ).*/gm) ?? [];
  const wordsIn = (text: string): string[] => text.match(/[^\s'"`;&|()]+/g) ?? [];
  const last = traces.at(-1);
  const words = wordsIn(last ?? '');
  const scores = statements.map(({ text }) => {
    const own = wordsIn(text);
    if (!own.includes(words[0] ?? '')) return 0;
    return words.filter((word) => own.includes(word)).length;
  });
  const best = Math.max(...scores, 1);
  const matches = statements.filter((_, index) => scores[index] === best);
  // Of like commands, the one that failed is as far down as the number of times that it ran.
  return matches[traces.filter((trace) => trace === last).length - 1] ?? matches.at(-1);
}

export function blameDockerfile(text: string, log: string): Blame | undefined {
  const numbered = [...log.matchAll(/^\S*(?:Docker|Container)file\S*:(\d+)$/gim)].at(-1)?.[1];
  if (numbered !== undefined) return { line: Number(numbered) - 1 };
  // Podman and Docker's old builder name each step, and finish with a line of their own.
  const steps = [...log.matchAll(/^(?:\[\d+\/\d+\] )?STEP \d+\/\d+ ?: (.*)|^(COMMIT|Successf)/gim)];
  const bare = (instruction = ''): string => instruction.replace(/\s/g, '').toLowerCase();
  const step = bare(steps.at(-1)?.[1]);
  const statement = statementsOf(text).find((each) => bare(each.text) === step);
  return statement && { line: statement.line };
}

const MISSING_PACKAGE = [
  /No matching distribution found for ([\w.-]+)/,
  /Invalid requirement: '(.+?)'/,
  /Failed (?:building wheel for|to build) '?([\w.-]+)/,
  /nothing provides requested ([\w.-]+)/,
  /─ ([\w.-]+) .*(?:does not exist|is not installable)/,
  /(?:PackagesNotFoundError|ResolvePackageNotFound):.*\s+- ([\w.-]+)/,
];

/** For requirements.txt and environment.yml. */
export function blamePackages(text: string, log: string): Blame | undefined {
  const plain = (name: string): string => name.toLowerCase().replace(/[_.]/g, '-');
  const [name] = MISSING_PACKAGE.flatMap((pattern) => pattern.exec(log)?.[1] ?? []).map(plain);
  const statement = statementsOf(text).find((each) => {
    const entry = plain(each.text.replace(/^- +["']?(\S+::)?/, ''));
    return name !== undefined && entry.startsWith(name) && !/^[\w-]/.test(entry.slice(name.length));
  });
  return statement && { line: statement.line };
}
