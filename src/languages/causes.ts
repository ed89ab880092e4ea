import type { Finding } from './findings';
import { indexAt, type Span } from './spans';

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
