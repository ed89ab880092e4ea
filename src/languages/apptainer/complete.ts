import { choicesAt, type Completion } from '../language';
import { lineAt, type Span } from '../spans';
import {
  defaultsOf,
  headerValue,
  parseDefinition,
  stageSpan,
  wordsOf,
  type Stage,
} from './definition';
import { AGENTS, isAppSection, KEYWORDS, SECTIONS, type Keyword } from './keywords';

const BUILD_VARIABLES = {
  APPTAINER_ROOTFS: "In %setup, the image's root folder",
  APPTAINER_ENVIRONMENT: 'In %post, a file to add exports to',
  APPTAINER_LABELS: 'In %post, a file to add labels to',
};

export function complete(text: string, offset: number): Completion[] {
  const line = lineAt(text, offset);
  const typed = text.slice(line.start, offset);
  const rest = text.slice(offset, line.end);
  const { stages } = parseDefinition(text);
  const index = stages.findLastIndex((stage) => stageSpan(stage).start <= offset);
  const stage = stages[index] ?? { header: [], sections: [] };
  const word = /(?<![\w/-])[\w/-]*$/.exec(typed)?.[0] ?? '';
  const before = typed.slice(0, typed.length - word.length);
  const span = {
    start: offset - word.length,
    end: offset + (/^[\w-]*/.exec(rest)?.[0].length ?? 0),
  };
  const each = (names: readonly string[], detail: string): Completion[] =>
    [...new Set(names)].map((label) => ({ label, detail, kind: 'value', span }));

  if (/\{\{\s*$/.test(before)) return choicesAt(span, Object.fromEntries(defaultsOf(stage)));
  if (before.trimStart() === '%') return completeSections({ start: line.start, end: span.end });
  if (/^%files +$/i.test(before)) return each(['from'], 'Copy from an earlier stage');
  if (/^%files +from +$/i.test(before)) {
    return each(
      stages.slice(0, index).flatMap((earlier) => headerValue(earlier, 'Stage')?.text ?? []),
      'Stage',
    );
  }
  if (/^%(pre|setup|post) +$/i.test(before)) return each(['-c /bin/bash'], 'Run it in bash');
  if (/^%app\w+ $/.test(before)) {
    const others = stage.sections.filter(
      (section) => isAppSection(section.name) && section.line.start !== line.start,
    );
    return each(
      others.flatMap((section) => wordsOf(section).slice(0, 1)),
      'App',
    );
  }
  if (/^\s*bootstrap\s*:\s*$/i.test(before)) {
    return [...AGENTS].map(([label, { description }]) => ({
      label,
      detail: description,
      kind: 'value',
      span,
    }));
  }
  const isInHeader = offset < (stage.sections[0]?.line.start ?? Infinity);
  const hasColon = rest.includes(':');
  if (isInHeader)
    return before.trim() === ''
      ? completeKeywords(unusedKeywords(stage, line), span, hasColon)
      : [];
  if (/\$\{?$/.test(before)) return choicesAt(span, BUILD_VARIABLES);
  return before === '' && /^B/.test(word) ? completeKeywords(['Bootstrap'], span, hasColon) : [];
}

function completeSections(span: Span): Completion[] {
  return [...SECTIONS].map(([name, { description }]) => {
    const label = `%${name}`;
    const leadsOn = isAppSection(name);
    return {
      label,
      text: leadsOn ? `${label} ` : label,
      kind: 'section',
      span,
      description,
      leadsOn,
    };
  });
}

/** Those that the stage's agent reads, and that no other line has set. */
function unusedKeywords(stage: Stage, line: Span): Keyword[] {
  const taken = stage.header
    .filter((other) => other.line.start !== line.start)
    .map(({ keyword }) => keyword);
  if (!taken.includes('Bootstrap')) return ['Bootstrap'];
  const agent = AGENTS.get(headerValue(stage, 'Bootstrap')?.text ?? '');
  const read = agent
    ? [...agent.required, ...agent.optional, 'Stage' as const]
    : (Object.keys(KEYWORDS) as Keyword[]);
  return read.filter((keyword) => !taken.includes(keyword));
}

function completeKeywords(
  keywords: readonly Keyword[],
  span: Span,
  hasColon: boolean,
): Completion[] {
  return keywords.map((label) => ({
    label,
    text: hasColon ? label : `${label}: `,
    kind: 'key',
    span,
    description: KEYWORDS[label],
    leadsOn: label === 'Bootstrap' && !hasColon,
  }));
}
