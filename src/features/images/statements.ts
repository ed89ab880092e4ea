const FILE_OPTION = /^(-[rcef]|--(requirement|constraint|editable|find-links))\b/;
const PATH = /^(\.|[\w-]+\/|\S+\.(whl|tar\.gz|zip)\b)/;

export interface Statement {
  readonly line: number;
  readonly text: string;
}

/** Lines with those that a backslash joins to them, but for comments and blank ones. */
export function statementsOf(text: string, firstLine = 0): Statement[] {
  const statements: Statement[] = [];
  text.split(/\r?\n/).forEach((raw, index) => {
    const code = raw.trim();
    if (code === '' || code.startsWith('#')) return;
    const open = statements.at(-1)?.text.endsWith('\\') ? statements.pop() : undefined;
    statements.push(
      open
        ? { line: open.line, text: `${open.text.slice(0, -1).trimEnd()} ${code}` }
        : { line: firstLine + index, text: code },
    );
  });
  return statements;
}

/** Whether a requirements.txt or an environment.yml names a file: `-r base.txt`, `-e .`, `./a`. */
export function namesFiles(text: string): boolean {
  return statementsOf(text)
    .map((statement) => statement.text.replace(/^- +["']?/, ''))
    .some((entry) => !/:\/\/|::/.test(entry) && (FILE_OPTION.test(entry) || PATH.test(entry)));
}

/** The name that an environment.yml gives itself. */
export function declaredName(text: string): string | undefined {
  return /^name: *["']?(\w[\w.-]*)/m.exec(text)?.[1];
}
