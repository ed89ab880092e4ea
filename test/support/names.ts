/** Names that would run something, split a field or be lost if they were ever more than text. */
export const AWKWARD_NAMES = [
  'two words',
  `it's "quoted"`,
  'a|b,c;d',
  '$(touch pwned) `touch pwned` $HOME',
  'line one\nline two',
  '-leading hyphen',
  '实验 تجربة 🚀',
  '[click](command:hpc.cancel) $(rocket)',
];
