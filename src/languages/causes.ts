import type { Finding } from './findings';
import { indexAt, type Span } from './spans';

/**
 * One pasted dash can make a parser complain three times, and none of it names the dash. So on a
 * line with a known cause, the cause stands in for the symptoms, as an error if one of them is.
 */
export function blame(
  lines: readonly Span[],
  causes: readonly Finding[],
  symptoms: readonly Finding[],
): Finding[] {
  if (causes.length === 0) return [...symptoms];
  const lineOf = ({ span }: Finding): number => indexAt(lines, span.start);
  const explained = new Set(causes.map(lineOf));
  const refused = new Set(symptoms.filter(({ severity }) => severity === 'error').map(lineOf));
  return [
    ...causes.map((cause): Finding =>
      refused.has(lineOf(cause)) ? { ...cause, severity: 'error' } : cause,
    ),
    ...symptoms.filter((symptom) => !explained.has(lineOf(symptom))),
  ];
}
