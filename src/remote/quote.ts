/** Joins words so that sh, bash and zsh read each back unchanged. */
export function quoteForShell(words: readonly string[]): string {
  return words
    .map((word) => (/^[\w@+:,./-][\w@%+=:,./-]*$/.test(word) ? word : quoteWord(word)))
    .join(' ');
}

function quoteWord(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}
