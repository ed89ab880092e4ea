/** The words of a script's #SBATCH lines, split as sbatch splits them. */
export function directiveWords(script: string): string[] {
  const words: string[] = [];
  for (const line of script.split('\n')) {
    if (line.startsWith('#SBATCH')) words.push(...splitWords(line.slice('#SBATCH'.length)));
    // sbatch reads no further than the first command.
    else if (!/^\s*(#|$)/.test(line)) break;
  }
  return words;
}

/** Splits one line of options, honouring quotes, backslashes and a comment. */
export function splitWords(text: string): string[] {
  const words: string[] = [];
  let word = '';
  let quote: string | undefined;
  for (const [token] of text.matchAll(/\\.|./gsu)) {
    if (token.startsWith('\\')) word += token.slice(1);
    else if (token === quote) quote = undefined;
    else if (quote !== undefined) word += token;
    else if (token === '"' || token === "'") quote = token;
    else if (token === '#') break;
    else if (!/[ \t\r]/.test(token)) word += token;
    else if (word !== '') {
      words.push(word);
      word = '';
    }
  }
  return word === '' ? words : [...words, word];
}

/** An option's name, and how much of it sbatch needs to tell it from the others. */
const OPTIONS = {
  chdir: { short: '-D', abbreviation: '--ch' },
  error: { short: '-e', abbreviation: '--er' },
  'job-name': { short: '-J', abbreviation: '--j' },
  output: { short: '-o', abbreviation: '--ou' },
  partition: { short: '-p', abbreviation: '--part' },
  time: { short: '-t', abbreviation: '--time' },
} as const;

/** The value that an option ends up with: the last one given wins. */
export function optionValue(
  words: readonly string[],
  option: keyof typeof OPTIONS,
): string | undefined {
  const { short, abbreviation } = OPTIONS[option];
  const values = words.map((word, index) => {
    if (word.startsWith(short)) return word === short ? words[index + 1] : word.slice(2);
    const [name = '', ...value] = word.split('=');
    if (!name.startsWith(abbreviation) || !`--${option}`.startsWith(name)) return undefined;
    return value.length > 0 ? value.join('=') : words[index + 1];
  });
  return values.findLast((value) => value !== undefined);
}
