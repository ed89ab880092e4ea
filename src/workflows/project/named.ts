import { posix } from 'node:path';
import ignore from 'ignore';
import type { Listing } from './listing';
import type { FolderReader } from './reader';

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

/** The ignored files and folders that `paths` name. */
export async function findUnlisted(
  reader: FolderReader,
  paths: readonly string[],
  listing: Listing,
  exclude: readonly string[] = [],
): Promise<{ path: string; isFolder: boolean }[]> {
  // In any case, or a file would be found again under another spelling on Windows and macOS.
  const known = new Set(listing.files.map(({ path }) => path.toLowerCase()));
  const folders = ignore().add(exclude.filter((line) => line.endsWith('/')));
  const unlisted = paths.filter((path) => !known.has(path.toLowerCase()) && !folders.ignores(path));
  const files = await Promise.all(unlisted.map((path) => reader.find(path)));
  return files.flatMap((file) => (file ? { path: file.path, isFolder: false } : []));
}
