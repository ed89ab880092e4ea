import { oneLine } from '../base/text';
import { indexAt, type Fragment, type Span } from './spans';

/** Users filter on these, so a code is never renamed. docs/languages.md explains each. */
export const CODES = [
  'ambiguous-option',
  'bad-image',
  'bad-mount',
  'bad-section',
  'bad-sweep',
  'bad-value',
  'bashism',
  'broken-continuation',
  'circular-runs',
  'command-in-header',
  'conflicting-options',
  'cut-short',
  'dockerfile-syntax',
  'empty-file',
  'encoding',
  'environment-directive',
  'file-too-large',
  'gpu-not-passed',
  'hook-conflict',
  'ignored-directive',
  'ignored-text',
  'interactive-install',
  'invisible-character',
  'late-directive',
  'line-ends',
  'misplaced-file',
  'misplaced-key',
  'misplaced-nv',
  'misplaced-parameter',
  'missing-bootstrap',
  'missing-key',
  'missing-path',
  'missing-shebang',
  'missing-value',
  'nested-container',
  'not-allowed',
  'not-expanded',
  'not-on-cluster',
  'option-syntax',
  'over-limit',
  'overridden',
  'pasted-character',
  'placeholder',
  'refused',
  'repeated-point',
  'reserved-option',
  'shared-log',
  'site-rule',
  'stray-word',
  'toml-syntax',
  'too-complex',
  'unclosed-quote',
  'undefined-variable',
  'unknown-agent',
  'unknown-key',
  'unknown-option',
  'unknown-parameter',
  'unknown-run',
  'unknown-section',
  'unknown-stage',
  'unused-parameter',
  'value-as-code',
  'wrong-type',
] as const;

export type Code = (typeof CODES)[number];

/** An error means that the real tool refuses the file. */
export type Severity = 'error' | 'warning' | 'info' | 'hint';

export interface Edit extends Span {
  readonly text: string;
}

export type Fix =
  | { readonly title: string; readonly edits: readonly Edit[] }
  /** Line ends and encodings belong to the file, and no edit of its text changes them. */
  | { readonly title: string; readonly change: 'line-ends' | 'encoding' };

export interface Finding {
  readonly severity: Severity;
  readonly code: Code;
  readonly span: Span;
  readonly message: string;
  readonly fix?: Fix | undefined;
}

export type Report = (code: Code, span: Span, message: string, fix?: Fix) => Finding;

function reporter(severity: Severity): Report {
  return (code, { start, end }, message, fix) => ({
    severity,
    code,
    span: { start, end },
    message,
    fix,
  });
}

export const error = reporter('error');
export const warning = reporter('warning');
export const info = reporter('info');
export const hint = reporter('hint');

export function edit({ start, end }: Span, text: string): Edit {
  return { start, end, text };
}

export function replaceWith(span: Span, text: string, title = `Change to ${cited(text)}`): Fix {
  return { title, edits: [edit(span, text)] };
}

const MAX_CITED_LENGTH = 60;

/** A user's own text, fit for a message. */
export function cited(source: string | Fragment): string {
  const text = typeof source === 'string' ? source : source.text;
  const short = text.length > MAX_CITED_LENGTH ? `${text.slice(0, MAX_CITED_LENGTH)}…` : text;
  return `"${oneLine(short)}"`;
}

const MAX_LISTED = 12;

export function listed(names: readonly string[]): string {
  const rest = names.length > MAX_LISTED ? ', …' : '';
  return oneLine(names.slice(0, MAX_LISTED).join(', ')) + rest;
}

/**
 * One pasted dash can make a parser complain three times, and none of it names the dash. So in a
 * region with a known cause, the cause stands in for the symptoms, as an error if one of them is.
 * A region runs up to the start of the next.
 */
export function blame(
  regions: readonly Span[],
  causes: readonly Finding[],
  symptoms: readonly Finding[],
): Finding[] {
  if (causes.length === 0) return [...symptoms];
  const regionOf = ({ span }: Finding): number => indexAt(regions, span.start);
  const explained = new Set(causes.map(regionOf));
  const refused = new Set(symptoms.filter(({ severity }) => severity === 'error').map(regionOf));
  return [
    ...causes.map((cause): Finding =>
      refused.has(regionOf(cause)) ? { ...cause, severity: 'error' } : cause,
    ),
    ...symptoms.filter((symptom) => !explained.has(regionOf(symptom))),
  ];
}
