import { posix } from 'node:path';
import { concatenate } from '../../transfer/items';
import { gather, joinContexts, leavesRoot, type Context, type SourceTree } from './context';
import { statementsOf } from './fault';

/** The paths in its context that a Dockerfile reads. Where that is unclear, the whole of it. */
export function copiedPaths(text: string): string[] {
  const paths = statementsOf(text).flatMap(({ text: instruction }) => {
    if (/^RUN .*--mount=(?!\S*(type=(cache|tmpfs|secret|ssh)|from=))/i.test(instruction))
      return '.';
    const [, flags = '', rest] = /^(?:COPY|ADD)\s+((?:--\S+\s+)*)(.*)/i.exec(instruction) ?? [];
    if (rest === undefined || flags.includes('--from=')) return [];
    const words = rest.startsWith('[') ? rest.match(/"[^"]*"/g) : rest.match(/"[^"]*"|\S+/g);
    return (words ?? [])
      .slice(0, -1)
      .map((word) => word.replaceAll('"', ''))
      .filter((word) => !/^(<<|\w+:\/\/|git@)/.test(word))
      .map((word) => (word.includes('$') || leavesRoot(word) ? '.' : posix.join('.', word)));
  });
  return paths.includes('.') ? ['.'] : paths;
}

/** What a build would read of a tree that has the Dockerfile at its root. */
export async function dockerContext(
  tree: SourceTree,
  name: string,
  text: string,
): Promise<Context> {
  const own = await tree.contentsOf(name);
  const lists = [`${name}.dockerignore`, '.containerignore', '.dockerignore'];
  const [list] = (await Promise.all(lists.map((each) => tree.contentsOf(each)))).filter(Boolean);
  const patterns = list?.files[0] && (await concatenate(list.files[0].read(0))).toString();
  const isKept = await keptBy(patterns ?? '');

  const found = await Promise.all(copiedPaths(text).map((path) => gather(tree, path)));
  const { files, emptyFolders, skipped } = joinContexts(found.flatMap((each) => each ?? []));
  const kept = {
    files: files.filter(({ path }) => isKept(path)),
    emptyFolders: emptyFolders.filter(isKept),
    skipped: skipped.filter(({ path }) => isKept(path)),
  };
  return joinContexts([own ?? {}, list ?? {}, kept]);
}

/** Unlike git's, these patterns start at the root, and `!` works inside an ignored folder. */
async function keptBy(patterns: string): Promise<(path: string) => boolean> {
  const { default: picomatch } = await import('picomatch');
  const rules = statementsOf(patterns).map(({ text }) => {
    const pattern = posix.join('.', text.replace(/^!\s*/, '')).replace(/\/$/, '');
    const matches = picomatch([pattern, `${pattern}/**`], { dot: true });
    return { keeps: text.startsWith('!'), matches };
  });
  return (path) => rules.findLast(({ matches }) => matches(path))?.keeps ?? true;
}
