import { checkInvisible } from '../characters';
import { cited, edit, error, hint, replaceWith, warning, type Finding } from '../findings';
import type { Source } from '../language';
import { checkEncoding } from '../source';
import { at, lineAt, slice, trim, wholeLine, type Fragment } from '../spans';
import type { Script } from './script';

/** What makes sbatch refuse a file before it reads any directive. */
export function checkFile(source: Source): Finding[] {
  const { text } = source;
  const findings = checkEncoding(source, 'sbatch');
  if (text.trim() === '') {
    return [...findings, error('empty-file', at(0), 'sbatch refuses an empty script.')];
  }
  if (!text.startsWith('#!')) findings.push(missingShebang(text));
  const nul = text.indexOf('\0');
  if (nul >= 0) {
    const span = { start: nul, end: nul + 1 };
    const message = 'sbatch refuses a script that holds a NUL character. Delete it.';
    findings.push(error('invisible-character', span, message, replaceWith(span, '', 'Delete it')));
  }
  const crlf = text.indexOf('\r\n');
  if (crlf >= 0) {
    const message = 'sbatch refuses Windows line endings (CRLF). Save the file with LF.';
    const fix = { title: 'Use LF line endings', change: 'line-ends' } as const;
    findings.push(error('line-ends', lineAt(text, crlf), message, fix));
  }
  return findings;
}

function missingShebang(text: string): Finding {
  const message = 'The very first characters must be #! and an interpreter, as in #!/bin/bash.';
  const offset = text.indexOf('#!');
  const line = offset < 0 ? undefined : lineAt(text, offset);
  const fix = line?.text.trimStart().startsWith('#!')
    ? {
        title: 'Move the #! line to the top',
        edits: [edit(at(0), `${line.text.trim()}\n`), edit(wholeLine(text, line), '')],
      }
    : replaceWith(at(0), '#!/bin/bash\n', 'Add #!/bin/bash');
  return error('missing-shebang', lineAt(text, 0), message, fix);
}

/** Comments that were meant as directives. ##SBATCH is how people switch one off. */
export function checkLookalikes({ comments }: Script): Finding[] {
  return comments.flatMap((line) => {
    const [, written] = /^(\s*#\s*(?:SBATCH|SBTACH|SBACTH|SBATH|BATCH))\s+-/i.exec(line.text) ?? [];
    if (written === undefined) return [];
    const mark = slice(line, 0, written.length);
    const message =
      'sbatch takes this line for a comment. A directive starts with exactly #SBATCH.';
    // Editors comment a line out with "# ", so that one may be meant.
    const report = /#\s/.test(written) ? hint : warning;
    return report('ignored-directive', mark, message, replaceWith(mark, '#SBATCH'));
  });
}

export function lateDirectives(comments: readonly Fragment[], text: string): Fragment[] {
  return comments.filter(
    (comment) => /^#SBATCH\s+\S/.test(comment.text) && text[comment.start - 1] === '\n',
  );
}

export function checkLateDirectives(
  { text, body, directives }: Script,
  comments: readonly Fragment[],
): Finding[] {
  const late = lateDirectives(comments, text);
  if (late.length === 0) return [];
  const firstCommand = lineAt(text, body.start);
  const last = directives.at(-1);
  const home = at(last ? wholeLine(text, last).end : body.start);
  const fix = {
    title: 'Move the directives above the first command',
    edits: [
      edit(home, late.map((line) => `${line.text}\n`).join('')),
      ...late.map((line) => edit(wholeLine(text, line), '')),
    ],
  };
  const message = `sbatch ignores this line: it stopped reading at the first command, ${cited(trim(firstCommand))}. Move it up.`;
  return [
    ...checkInvisible(firstCommand),
    ...late.map((line) => warning('late-directive', line, message, fix)),
  ];
}
