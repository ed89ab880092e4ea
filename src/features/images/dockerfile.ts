import { posix } from 'node:path';
import { concatenate } from '../../remote/transfer/items';
import {
  gather,
  hasMatch,
  joinContexts,
  leavesRoot,
  type BuildContext,
  type SourceTree,
} from './buildContext';
import { BuildFault } from './fault';
import { statementsOf, type Statement } from './statements';

/** The paths in its context that a Dockerfile reads. Where that is unclear, the whole of it. */
export function copiedPaths(text: string): string[] {
  const paths = statementsOf(text).flatMap(sourcesOf);
  return paths.includes('.') ? ['.'] : paths;
}

function sourcesOf({ text: instruction }: Statement): string[] {
  if (/^RUN .*--mount=(?!\S*(type=(cache|tmpfs|secret|ssh)|from=))/i.test(instruction))
    return ['.'];
  const [, flags = '', rest] = /^(?:COPY|ADD)\s+((?:--\S+\s+)*)(.*)/i.exec(instruction) ?? [];
  if (rest === undefined || flags.includes('--from=')) return [];
  const words = rest.startsWith('[') ? rest.match(/"[^"]*"/g) : rest.match(/"[^"]*"|\S+/g);
  return (words ?? [])
    .slice(0, -1)
    .map((word) => word.replaceAll('"', ''))
    .filter((word) => !/^(<<|\w+:\/\/|git@)/.test(word))
    .map((word) => (word.includes('$') || leavesRoot(word) ? '.' : posix.join('.', word)));
}

export interface DockerRoot {
  readonly folder: string;
  /** For a source that is not there. */
  readonly fault?: BuildFault;
}

/** The folder that is a Dockerfile's context: its own, unless the root has more of its sources. */
export async function findDockerRoot(
  tree: SourceTree,
  file: string,
  text: string,
): Promise<DockerRoot> {
  const statements = statementsOf(text);
  const sources = statements.flatMap((each) =>
    sourcesOf(each).map((path) => ({ path, line: each.line })),
  );
  const missingIn = async (folder: string): Promise<typeof sources> => {
    const found = await Promise.all(
      sources.map(({ path }) => hasMatch(tree, posix.join(folder, path))),
    );
    return sources.filter((_, index) => !found[index]);
  };
  const [beside, atRoot] = await Promise.all([missingIn(posix.dirname(file)), missingIn('.')]);
  const [folder, missing] =
    atRoot.length < beside.length ? ['.', atRoot] : [posix.dirname(file), beside];

  // A wildcard may match nothing, and the lines of a here-document only look like instructions.
  const sureUntil = statements.find((each) => each.text.includes('<<'))?.line ?? Infinity;
  const lost = missing.find(({ path, line }) => line < sureUntil && !/[*?['\\]/.test(path));
  if (!lost) return { folder };
  const summary = `${posix.basename(file)}, line ${lost.line + 1}: there is no ${lost.path}.`;
  const nextStep = 'Put all that it copies beside it, or all in the workspace folder.';
  return { folder, fault: new BuildFault(summary, { nextStep }, { line: lost.line }) };
}

/** What a build would read of a tree that is its context. `name` is the Dockerfile's path in it. */
export async function dockerContext(
  tree: SourceTree,
  name: string,
  text: string,
): Promise<BuildContext> {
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
