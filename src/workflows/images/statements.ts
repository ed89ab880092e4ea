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
