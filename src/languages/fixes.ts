import { lint } from '.';
import type { Finding, Fix } from './findings';
import type { Context, Language, Source } from './language';
import { applyEdits, type Span } from './spans';

/** Until these are mended, the text is not read far enough to show its other faults. */
const BLOCKING = new Set(['toml-syntax', 'line-ends', 'invisible-character', 'pasted-character']);

/**
 * A finding's fix, if a trial shows that it clears the finding and brings no error of its own.
 * `findings` are all of the source's. A trial checks the whole text, so try only what is on offer.
 */
export function provenFix(
  language: Language,
  source: Source,
  context: Context,
  findings: readonly Finding[],
  { fix, code, message }: Finding,
): Fix | undefined {
  if (!fix || !('edits' in fix)) return fix;
  const after = lint(language, { ...source, text: applyEdits(source.text, fix.edits) }, context);
  const change = (test: (finding: Finding) => boolean): number =>
    after.filter(test).length - findings.filter(test).length;
  const isCleared = change((other) => other.code === code && other.message === message) < 0;
  const [only, ...others] = fix.edits;
  const isInEdit = ({ start, end }: Span): boolean =>
    only !== undefined && !others[0] && start >= only.start && end <= only.start + only.text.length;
  const harms =
    !BLOCKING.has(code) &&
    (change(({ severity }) => severity === 'error') > 0 ||
      after.some(({ severity, span }) => severity === 'error' && isInEdit(span)));
  return isCleared && !harms ? fix : undefined;
}
