import { choicesAt, type Completion, type Context } from '../language';
import { at, fragment, slice, touches, type Fragment, type Span } from '../spans';
import { mountFields } from './checkValues';
import { keysOf, KEYS, MOUNT_FLAGS, specOf, type KeySpec } from './keys';
import { scanEdf, type ScannedLine } from './scan';

const COMMON_VARIABLES = {
  '${HOME}': 'Your home folder',
  '${SCRATCH}': 'Your scratch folder',
  '${USER}': 'Your user name',
};
const PATH_KEY = /^(image|mounts|workdir|base_environment)$|authorize_ssh_key$/;
const OPENINGS = {
  string: [' = "', '"'],
  'string-or-list': [' = "', '"'],
  list: [' = ["', '"]'],
  boolean: [' = ', ''],
  table: ['', ''],
} as const;

interface CursorContext {
  readonly here: ScannedLine;
  /** The open string that the cursor is in, up to the cursor. */
  readonly content: Fragment | undefined;
  readonly isComment: boolean;
}

function placeAt(lines: readonly ScannedLine[], offset: number): CursorContext | undefined {
  const here = lines.find(({ line }) => touches(line, offset));
  if (!here) return undefined;
  const typed = here.line.text.slice(0, offset - here.line.start);
  const last = [...typed.matchAll(/"[^"]*"?|'[^']*'?|#.*/g)].at(-1)?.[0] ?? '';
  const isOpen = /^("[^"]*|'[^']*)$/.test(last);
  const content = isOpen ? fragment(last.slice(1), offset - last.length + 1) : undefined;
  return { here, content, isComment: last.startsWith('#') };
}

/** The host's path that is being typed. */
function pathAt({ here: { name = '' }, content }: CursorContext): Fragment | undefined {
  if (!content || !PATH_KEY.test(name) || !/^(\/|\$\{\w+\}\/)/.test(content.text)) return undefined;
  return name === 'mounts' && mountFields(content).length > 1 ? undefined : content;
}

export function remoteFolderAt(text: string, offset: number): string | undefined {
  const place = placeAt(scanEdf(text), offset);
  const path = place && pathAt(place)?.text;
  return path?.slice(0, path.lastIndexOf('/') + 1);
}

export function complete(text: string, offset: number, context: Context): Completion[] {
  const lines = scanEdf(text);
  const place = placeAt(lines, offset);
  if (!place || place.isComment) return [];
  const { here, content } = place;
  if (here.value && offset >= here.value.start) {
    if (content) return completeString(place, content, context);
    return completeBare(specOf(here.name ?? ''), slice(here.value, 0, offset - here.value.start));
  }

  const [, indent, bracket, typed = ''] =
    /^(\s*)(\[?)([\w.-]*)$/.exec(text.slice(here.line.start, offset)) ?? [];
  if (indent === undefined) return [];
  const rest = /^[\w.-]*\]?/.exec(text.slice(offset, here.line.end))?.[0] ?? '';
  const span = { start: here.line.start + indent.length, end: offset + rest.length };
  const taken = new Set(
    lines.flatMap((line) => (line === here ? [] : [line.name, line.header?.text])),
  );
  const headers = [...KEYS]
    .filter(([name, { type }]) => type === 'table' && !taken.has(name))
    .map(([name, { description }]): Completion => ({
      label: `[${name}]`,
      kind: 'section',
      span,
      description,
    }));
  if (bracket) return headers;
  return [...completeKeys(here, span, taken), ...(typed === '' ? headers : [])];
}

function completeKeys(here: ScannedLine, span: Span, taken: ReadonlySet<unknown>): Completion[] {
  const [root = ''] = here.table.split('.');
  const prefix = here.table === '' ? '' : `${here.table}.`;
  return [...(keysOf(root) ?? [])].flatMap(([key, { type, description, choices }]) => {
    const name = root === '' ? key : `${root}.${key}`;
    if (type === 'table' || taken.has(name) || !name.startsWith(prefix)) return [];
    const label = name.slice(prefix.length);
    const [opening, closing] = here.key ? ['', ''] : OPENINGS[type];
    const leadsOn = !here.key && (type === 'boolean' || choices !== undefined);
    return { label, kind: 'key', span, text: label + opening, closing, description, leadsOn };
  });
}

function completeBare(spec: KeySpec | undefined, typed: Fragment): Completion[] {
  if (!spec || !/^\w*$/.test(typed.text)) return [];
  if (spec.type === 'boolean') return choicesAt(typed, { true: 'Yes', false: 'No' });
  return choicesAt(typed, spec.choices ?? {}).map((item) => ({ ...item, text: `"${item.label}"` }));
}

function completeString(place: CursorContext, content: Fragment, context: Context): Completion[] {
  const tail = (length: number): Span => ({ start: content.end - length, end: content.end });
  const variable = /\$\{?\w*$/.exec(content.text)?.[0];
  if (variable !== undefined) {
    const { line } = place.here;
    const rest = /^\w*\}/.exec(line.text.slice(content.end - line.start))?.[0] ?? '';
    const span = { ...tail(variable.length), end: content.end + rest.length };
    return choicesAt(span, COMMON_VARIABLES);
  }

  const path = pathAt(place)?.text;
  if (path !== undefined) {
    const span = tail(path.length - path.lastIndexOf('/') - 1);
    // Other names would need escapes, or would end the string or the mount's field.
    const entries = (context.folderEntries ?? []).filter((name) => !/["'\\:$\p{Cc}]/u.test(name));
    return entries.map((label) => {
      const isFolder = label.endsWith('/');
      return { label, kind: isFolder ? 'folder' : 'file', span, leadsOn: isFolder };
    });
  }
  const { name = '' } = place.here;
  if (name === 'mounts') {
    const flags = mountFields(content)[2]?.text;
    if (flags === undefined)
      return content.text === '' ? choicesAt(at(content.end), COMMON_VARIABLES) : [];
    return choicesAt(tail(flags.length - flags.lastIndexOf('+') - 1), MOUNT_FLAGS);
  }
  if (name !== 'base_environment') return choicesAt(content, specOf(name)?.choices ?? {});
  const names = context.cluster?.facts.edfNames ?? [];
  return names.map((label) => ({ label, kind: 'value', span: content, detail: 'EDF' }));
}
