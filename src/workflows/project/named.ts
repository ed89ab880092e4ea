import { posix } from 'node:path';
import type { FolderReader, LocalFile } from './reader';

const MAX_NAMES = 500;

export function withoutComments(text: string): string {
  return text.replace(/^\s*#(?!SBATCH).*/gm, '');
}

/** Whether a script's commands reach a folder by its full path, which leads past a frozen copy. */
export function namesInFull(text: string, folder: string, home: string): boolean {
  const code = text
    .replace(/^\s*#.*/gm, '')
    .replace(/["']/g, '')
    .replace(/(~|\$HOME|\$\{HOME\})(?=\/)/g, () => home);
  const [, ...rests] = code.split(folder);
  return rests.some((rest) => !/^[\w.-]/.test(rest));
}

/** The words of a script that could be paths in its project, from its top or from the script. */
export function pathsNamedIn(text: string, scriptPath: string): string[] {
  const code = withoutComments(text);
  // A variable before a slash most often stands for one of those two folders.
  const bare = code.replace(/\$(\w+|\{[^}\n]*\}|\([^)\n]*\))"?\//g, '');
  const quoted = [...bare.matchAll(/"([^"\n]+)"|'([^'\n]+)'/g)].flatMap(
    ([, double, single]) => double ?? single ?? [],
  );
  const paths = [...quoted, ...(bare.match(/[^\s"'`=:,;|&<>(){}]+/g) ?? [])]
    .filter((word) => /[./]/.test(word) && !/^[/~-]|[\\$:]/.test(word))
    .flatMap((word) => [posix.normalize(word), posix.join(posix.dirname(scriptPath), word)])
    .filter((path) => !/^\.\.?(\/|$)|\/$/.test(path));
  return [...new Set(paths)].slice(0, MAX_NAMES);
}

/** Those of `paths` that are files, and yet are not listed. */
export async function findUnlisted(
  reader: FolderReader,
  paths: readonly string[],
  listed: readonly LocalFile[],
): Promise<LocalFile[]> {
  // In any case, or a file would be found again under another spelling on Windows and macOS.
  const known = new Set(listed.map(({ path }) => path.toLowerCase()));
  const unlisted = paths.filter((path) => !known.has(path.toLowerCase()));
  const files = await Promise.all(unlisted.map((path) => reader.find(path)));
  return files.filter((file) => file !== undefined);
}
