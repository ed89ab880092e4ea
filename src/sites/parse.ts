import * as v from 'valibot';
import { isMap, isNode, isScalar, LineCounter, parseDocument, type Document } from 'yaml';
import { HpcError, messageOf } from '../base/errors';
import { describeIssue } from '../base/validation';
import { profileSchema, type SiteProfile } from './profile';

/** Reads a profile, or throws an error that names the line at fault. */
export function parseProfile(text: string, fileName: string): SiteProfile {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false });
  const fail = (offset: number, fault: string): never => {
    const { line } = lineCounter.linePos(offset);
    throw new HpcError('bad-input', `${fileName}, line ${line}: ${fault}.`, {
      nextStep: 'Correct the profile, or ask whoever shared it.',
    });
  };

  const [syntaxError] = document.errors;
  if (syntaxError) fail(syntaxError.pos[0], syntaxError.message);
  let value: unknown;
  try {
    value = document.toJS();
  } catch (error) {
    fail(0, messageOf(error));
  }
  const parsed = v.safeParse(profileSchema, value);
  if (parsed.success) return parsed.output;
  const located = parsed.issues.map((issue) => ({
    issue,
    offset: offsetOf(document, issue.path?.map(({ key }) => key) ?? []),
  }));
  // A misspelt key also makes the right one missing, and the misspelling is the better clue.
  const { issue, offset } = located.find((found) => found.issue.expected === 'never') ??
    located[0] ?? { issue: parsed.issues[0], offset: 0 };
  return fail(offset, describeIssue(issue));
}

/** Where a key is written, or else the nearest thing that should have held it. */
function offsetOf(document: Document, path: readonly unknown[]): number {
  if (path.length === 0) return 0;
  const parentPath = path.slice(0, -1);
  const parent = document.getIn(parentPath, true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1))?.key
    : document.getIn(path, true);
  return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(document, parentPath);
}
