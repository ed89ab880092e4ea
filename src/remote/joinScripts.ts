/** Puts each part in the place of its `source` line, since a node may share no files with us. */
export function joinScripts(main: string, parts: Readonly<Record<string, string>>): string {
  return main.replace(/^ *source \.\S*\/([^\s/]+)$/gm, (line, name: string) => {
    const part = parts[name];
    return part === undefined ? line : joinScripts(part, parts);
  });
}
