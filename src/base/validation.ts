import * as v from 'valibot';

/** Says what is wrong with a value in terms of its keys: `"host" must be text`. */
export function describeIssue(issue: v.BaseIssue<unknown>): string {
  const path = v.getDotPath(issue);
  const subject = path === null ? 'it' : `"${path}"`;
  if (issue.expected === 'never') return `${subject} is not a known key`;
  if (path !== null && issue.input === undefined) return `${subject} is missing`;
  return `${subject} ${issue.message}`;
}

/** A string that can be a program's argument, which ends at a NUL. */
export const text = v.pipe(
  v.string('must be text'),
  v.excludes('\0', 'must not hold a NUL character'),
);

export const nonEmptyText = v.pipe(text, v.nonEmpty('must not be empty'));
