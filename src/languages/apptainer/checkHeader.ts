import {
  cited,
  edit,
  error,
  info,
  replaceWith,
  warning,
  type Finding,
  type Fix,
} from '../findings';
import { checkPlaceholders } from '../placeholders';
import { at, slice, wholeLine, type Fragment } from '../spans';
import { suggest } from '../spelling';
import { headerValue, type HeaderLine, type Stage } from './definition';
import { instructionIn } from './dockerfile';
import { AGENTS, keywordOf, KEYWORDS, type Keyword } from './keywords';

const SLE_KEYWORDS = ['Product', 'User', 'Regcode'] as const;

export function checkHeader(text: string, stage: Stage): Finding[] {
  const commands = stage.header.filter(isCommand);
  const moveCommands = commands.length > 0 ? moveToPost(text, stage, commands) : undefined;
  const last = new Map(stage.header.map((line) => [line.key?.text.toLowerCase(), line]));
  return [
    ...stage.header.flatMap((line, index) => [
      ...checkContinuation(line, index === stage.header.length - 1),
      ...(line.keyword
        ? checkValue(line, last.get(line.key?.text.toLowerCase()))
        : [badLine(line, moveCommands)]),
    ]),
    ...checkAgent(text, stage),
  ];
}

/** Shell, or a Dockerfile line that shell can replace. */
function isCommand({ keyword, key, code }: HeaderLine): boolean {
  if (keyword) return false;
  const instruction = instructionIn(code);
  if (instruction) return instruction.fix !== undefined;
  const [first = ''] = code.text.split(/\s/);
  return !keywordOf(first) && /^[\w./]/.test(first) && !/^\w+$/.test(key?.text ?? '');
}

function badLine(line: HeaderLine, moveCommands: Fix | undefined): Finding {
  const { key, code } = line;
  const [lead = '', first = ''] = /^(\w+)\s*=?\s*/.exec(code.text) ?? [];
  const instruction = instructionIn(code);
  const keyword = keywordOf(first);
  if (keyword && keyword !== 'User') {
    const fix = replaceWith(slice(code, 0, lead.length), `${keyword}: `);
    if (instruction) return error('dockerfile-syntax', code, instruction.message, fix);
    return error('unknown-key', code, `${keyword} needs a colon after it.`, fix);
  }
  const fix = isCommand(line) ? moveCommands : undefined;
  if (instruction) return error('dockerfile-syntax', code, instruction.message, fix);
  if (fix || !key) {
    const message = 'A header holds only "Keyword: value" lines. Commands go in %post.';
    return error('command-in-header', code, message, fix);
  }
  const { advice, fix: respell } = suggest(key.text, key, Object.keys(KEYWORDS));
  return error('unknown-key', key, `A header has no keyword ${cited(key)}. ${advice}`, respell);
}

function moveToPost(text: string, stage: Stage, commands: readonly HeaderLine[]): Fix {
  const spans = commands.map(({ line, continuation }) =>
    wholeLine(text, { start: line.start, end: (continuation.at(-1) ?? line).end }),
  );
  const shell = commands.map(({ code }, index) => {
    const fix = instructionIn(code)?.fix;
    const change = fix && 'edits' in fix ? fix.edits[0] : undefined;
    const rest = text.slice(change?.end ?? code.start, spans[index]?.end);
    return `    ${change?.text ?? ''}${rest.trimEnd()}\n`;
  });
  const post = stage.sections.find(({ name }) => name === 'post');
  const anchor =
    post?.line ?? stage.header.at(-1)?.continuation.at(-1) ?? stage.header.at(-1)?.line;
  const place = wholeLine(text, anchor ?? at(0)).end;
  const lead = post ? (place === post.line.end ? '\n' : '') : '\n%post\n';
  const edits = [...spans.map((span) => edit(span, '')), edit(at(place), lead + shell.join(''))];
  return { title: 'Move the commands to %post', edits };
}

/** Blank lines at the very end of a header are trimmed away before they can do harm. */
function checkContinuation({ code, continuation }: HeaderLine, isLast: boolean): Finding[] {
  if (continuation.at(-1)?.text !== '') return [];
  const line = continuation.at(-2) ?? code;
  const backslash = slice(line, line.text.length - 1);
  const message =
    'A blank line or a comment after this backslash can crash Apptainer. Remove the backslash.';
  const report = isLast ? warning : error;
  return [
    report('broken-continuation', backslash, message, replaceWith(backslash, '', 'Remove it')),
  ];
}

function checkValue(line: HeaderLine, last: HeaderLine | undefined): Finding[] {
  const { keyword = '', code, value } = line;
  if (last !== line) {
    return [warning('overridden', code, `This has no effect: ${keyword} is set again below.`)];
  }
  const placeholders = checkPlaceholders(value).filter(
    ({ span }) => value.text[span.start - value.start] !== '{',
  );
  if (keyword !== 'Fingerprints' || /^([\s,]|[\da-f]{40})*$|\{\{|\\$/i.test(value.text))
    return placeholders;
  return [
    warning(
      'bad-value',
      value,
      'A fingerprint is 40 hexadecimal digits. Separate several with commas.',
    ),
  ];
}

function checkAgent(text: string, stage: Stage): Finding[] {
  const bootstrap = stage.header.findLast(({ keyword }) => keyword === 'Bootstrap');
  if (!bootstrap || /\{\{|\\$/.test(bootstrap.value.text)) return [];
  const { value: name, code, line } = bootstrap;
  const agent = AGENTS.get(name.text);
  if (!agent) {
    const { advice, fix } = suggest(name.text, name, [...AGENTS.keys()]);
    // Other versions, and SingularityCE, have agents of their own.
    const report = fix || !/^[a-z-]+$/.test(name.text) ? error : warning;
    return [
      report(
        'unknown-agent',
        name.text ? name : code,
        `${cited(name)} is not a bootstrap agent. ${advice}`,
        fix,
      ),
    ];
  }

  const isWellFormed = stage.header.every(({ keyword }) => keyword);
  const missing = requiredKeywords(stage, name.text, agent.required)
    .filter((keyword) => isWellFormed && !headerValue(stage, keyword)?.text)
    .map((keyword) => {
      const fix = replaceWith(at(line.end), `\n${keyword}: `, `Add ${keyword}`);
      // With no From, localimage takes the current folder. Package agents differ by version.
      const report = keyword === 'From' && name.text !== 'localimage' ? error : warning;
      const message = `The ${name.text} agent needs a value for ${keyword}.`;
      return report('missing-key', code, message, headerValue(stage, keyword) ? undefined : fix);
    });
  const read = ['Bootstrap', 'Stage', 'IncludeCmd', ...agent.required, ...agent.optional];
  const unread = stage.header
    .filter(({ keyword }) => keyword && !read.includes(keyword))
    .map((unused) => {
      const fix = replaceWith(wholeLine(text, unused.line), '', 'Remove the line');
      const message = `The ${name.text} agent doesn't read ${unused.keyword ?? ''}.`;
      return info('ignored-text', unused.code, message, unused.continuation[0] ? undefined : fix);
    });
  const from = headerValue(stage, 'From');
  return [...missing, ...unread, ...(from ? checkFrom(name.text, from) : [])];
}

function requiredKeywords(stage: Stage, agent: string, always: readonly Keyword[]): Keyword[] {
  const required = new Set(always);
  if (agent === 'zypper') {
    const isSle = SLE_KEYWORDS.some((keyword) => headerValue(stage, keyword));
    for (const keyword of isSle ? [...SLE_KEYWORDS, 'OSVersion' as const] : ['MirrorURL' as const])
      required.add(keyword);
  }
  const addresses = [headerValue(stage, 'MirrorURL'), headerValue(stage, 'UpdateURL')];
  const usesVersion = addresses.some((url) => /%\{OSVERSION\}/i.test(url?.text ?? ''));
  if (usesVersion && /^(yum|dnf|zypper)$/.test(agent)) required.add('OSVersion');
  return [...required];
}

function checkFrom(agent: string, from: Fragment): Finding[] {
  const { text } = from;
  if (/^$|\{\{|[<$\\]/.test(text)) return [];
  if (agent === 'docker' && text.startsWith('docker://')) {
    const fix = replaceWith(from, text.slice('docker://'.length));
    return [warning('bad-image', from, 'Apptainer adds docker:// itself. Leave it out.', fix)];
  }
  if (agent === 'docker' && text.endsWith('.sif')) {
    return [warning('bad-image', from, 'For an image file, use "Bootstrap: localimage".')];
  }
  if (agent === 'docker' && /^[^:@]*[A-Z]/.test(text.replace(/^[^/.:]*[.:][^/]*\//, ''))) {
    return [warning('bad-image', from, "An image's name is in lower case.")];
  }
  if (agent !== 'docker-daemon' || text.includes(':')) return [];
  return [
    warning('bad-image', from, 'This agent needs a tag.', replaceWith(from, `${text}:latest`)),
  ];
}
