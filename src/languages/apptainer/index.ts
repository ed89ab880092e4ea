import type { Hover, Language, OutlineItem } from '../language';
import { between, lineAt, matchesIn, touches } from '../spans';
import { check } from './check';
import { complete } from './complete';
import {
  defaultsOf,
  headerValue,
  parseDefinition,
  PLACEHOLDER,
  placeholderName,
  stageSpan,
} from './definition';
import { AGENTS, KEYWORDS, SECTIONS } from './keywords';

const OWN_NAME = /(^|\/)(Singularity|Apptainer)$/;
const NAME_WITH_SUFFIX = /(^|\/)(Singularity|Apptainer)\.(?!(md|rst|html?)$)[^/]+$/;
const SECTION_LINE = `^%(${[...SECTIONS.keys()].join('|')})(\\s|$)`;
const OPENING = new RegExp(`^(bootstrap|from)[ \\t]*:|${SECTION_LINE}`, 'i');
const TELLTALE = new RegExp(
  `bootstrap[ \\t]*:[ \\t]*(${[...AGENTS.keys()].join('|')})\\b|${SECTION_LINE}`,
  'im',
);
const DOCKERFILE = /^FROM [a-z\d][^\s;]*(\r?$| AS )/m;
/** A line that is neither blank nor a comment. To C, #define is no comment. */
const CONTENT = /^[ \t]*([^#\s]|#(define|include|if|ifn?def|undef|pragma)\b).*/m;

/** .def also means a Windows export list, a C macro table, a Modula module and a TeX file. */
function recognises(path: string, text: string): boolean {
  if (OWN_NAME.test(path)) return true;
  const isDef = /\.def$/i.test(path);
  if (!isDef && !NAME_WITH_SUFFIX.test(path)) return false;
  const opening = CONTENT.exec(text)?.[0].trim();
  if (opening === undefined) return isDef;
  return OPENING.test(opening) || (isDef && (TELLTALE.test(text) || DOCKERFILE.test(text)));
}

function hover(text: string, offset: number): Hover | undefined {
  const stage = parseDefinition(text).stages.find((each) => touches(stageSpan(each), offset));
  if (!stage) return undefined;
  const use = matchesIn(lineAt(text, offset), PLACEHOLDER).find((span) => touches(span, offset));
  if (use) {
    const value = defaultsOf(stage).get(placeholderName(use));
    const meaning =
      value === undefined ? 'It has no default in this stage.' : `Its default is: ${value}`;
    return {
      span: use,
      title: placeholderName(use),
      paragraphs: ['A build argument, set with --build-arg.', meaning],
    };
  }
  const section = stage.sections.find(({ mark }) => touches(mark, offset));
  const spec = SECTIONS.get(section?.name ?? '');
  if (section && spec)
    return { span: section.mark, title: `%${section.name}`, paragraphs: [spec.description] };

  const { key, keyword, value } = stage.header.find(({ code }) => touches(code, offset)) ?? {};
  if (!key || !keyword || !value) return undefined;
  if (touches(key, offset)) return { span: key, title: keyword, paragraphs: [KEYWORDS[keyword]] };
  const agent = keyword === 'Bootstrap' ? AGENTS.get(value.text) : undefined;
  if (!agent) return undefined;
  const keywords = Object.entries({ Needs: agent.required, 'Also reads': agent.optional })
    .filter(([, names]) => names.length > 0)
    .map(([lead, names]) => `${lead} ${names.join(', ')}.`);
  return { span: value, title: value.text, paragraphs: [`${agent.description}.`, ...keywords] };
}

function outline(text: string): OutlineItem[] {
  return parseDefinition(text).stages.map((stage, index) => ({
    name: headerValue(stage, 'Stage')?.text ?? `Stage ${index + 1}`,
    detail: headerValue(stage, 'From')?.text ?? '',
    span: stageSpan(stage),
    children: stage.sections.map(({ mark, args, line, lines }) => ({
      name: mark.text,
      detail: args.text.trim(),
      span: between(line, lines.at(-1) ?? line),
    })),
  }));
}

export const apptainer: Language = { id: 'apptainer', recognises, check, complete, hover, outline };
