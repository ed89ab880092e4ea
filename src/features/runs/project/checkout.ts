// Changing a project's folder on the cluster, so that it holds a version.
import { eachInSlices } from '../../../base/slices';
import { after, optional, type Step as Command } from '../../../remote/sequence';
import type { UploadFile } from '../../../remote/transfer/items';
import { asStepOf } from '../../files/progress';
import { uploadAfter } from '../../files/upload';
import type { Progress } from '../../shared/dialogs';
import { MAX_SCRIPT_BYTES } from './content';
import type { Mirror } from './mirror';
import { arrange, checkUnchanged, readHashes, readStamps, Step } from './remote';
import { contentOf, parentsOf, type FileItem, type Items } from './version';

/** A version, and the way to its files' contents. */
export interface Code {
  readonly items: Items;
  readonly open: (path: string, item: FileItem) => UploadFile;
}

export interface Changes {
  /** Files, links and folders of the version. */
  readonly send: readonly string[];
  readonly remove: readonly string[];
  readonly modes: ReadonlyMap<string, number>;
}

/** The steps that make the folders and links among `paths`. */
export function stepsToMake(items: Items, paths: readonly string[]): string[] {
  const made = paths.toSorted().map((path) => ({ path, item: items.get(path) }));
  return [
    ...made.flatMap(({ path, item }) =>
      item?.kind === 'folder' ? Step.makeFolder(path, item.mode) : [],
    ),
    ...made.flatMap(({ path, item }) =>
      item?.kind === 'link' ? Step.link(path, item.target) : [],
    ),
  ];
}

export function filesAmong({ items, open }: Code, paths: readonly string[]): UploadFile[] {
  return paths.flatMap((path) => {
    const item = items.get(path);
    return item?.kind === 'file' ? open(path, item) : [];
  });
}

export function topMode(items: Items): number | undefined {
  const top = items.get('.');
  return top?.kind === 'folder' ? top.mode : undefined;
}

export async function checkOut(
  mirror: Mirror,
  code: Code,
  { send, remove, modes }: Changes,
  progress: Progress,
): Promise<void> {
  const { cluster, folder, ledger, found } = mirror;
  const { items } = code;
  const arranging = (steps: readonly string[]): Command[] =>
    steps.length > 0 ? [arrange(folder, steps, { mode: topMode(items) })] : [];
  const files = filesAmong(code, send);
  const paths = files.map(({ path }) => path);
  const check = checkStillAsSeen(mirror, items, [...paths, ...remove]);

  // Apart from the rest, since a request may be sent twice.
  const clearing = arranging(stepsToClear(mirror, items, send, remove));
  for (const command of clearing[0] ? [...check, ...clearing] : [])
    await cluster.run(command, progress.signal);
  ledger.forget(remove);
  await eachInSlices(send, (path) => {
    const item = items.get(path);
    if (item && item.kind !== 'folder') ledger.note(path, { sending: contentOf(item) });
  });
  const making = arranging([
    ...send.filter((path) => !found.has(path)).map(Step.noteSent),
    ...stepsToMake(items, send),
    ...[...modes].sort(([, a], [, b]) => a - b).map(([path, mode]) => Step.setMode(path, mode)),
    ...send.filter((path) => path.endsWith('.py') && found.has(path)).map(Step.forgetCompiled),
  ]);
  const before = clearing[0] ? making : [...check, ...making];
  const sending = await uploadAfter(cluster, before, folder, files, asStepOf(progress));

  // A small file is read back, as one that arrived early may have been edited there since.
  const small = files.filter(({ size }) => size <= MAX_SCRIPT_BYTES).map(({ path }) => path);
  const [stamps, hashes] =
    sending[0] || paths[0]
      ? await cluster.run(
          after(sending, [readStamps(folder, paths), optional(readHashes(folder, small))]),
          progress.signal,
        )
      : [];
  for (const path of paths) found.delete(path);
  for (const [path, entry] of (await stamps) ?? []) found.set(path, entry);
  await eachInSlices([...send, ...modes.keys()], (path) => {
    const item = items.get(path);
    if (!item) return;
    const stamp = found.get(path)?.stamp ?? '';
    const isTrusted =
      item.kind === 'file' && item.size > MAX_SCRIPT_BYTES && stamp.startsWith(`${item.size}:`);
    const hash = isTrusted ? item.hash : hashes?.get(path);
    ledger.note(path, {
      base: item.kind === 'folder' ? undefined : contentOf(item),
      mode: item.kind === 'link' ? undefined : item.mode,
      remote: hash === undefined ? undefined : { stamp, hash },
      sending: undefined,
      isTheirs: undefined,
    });
  });
  await mirror.hash(paths);
}

/** Whatever stands where a thing of another kind is to go is kept under a new name, unless it is ours. */
function stepsToClear(
  mirror: Mirror,
  items: Items,
  send: readonly string[],
  remove: readonly string[],
): string[] {
  const inTheWay = send.filter((path) => {
    const [found, item] = [mirror.found.get(path), items.get(path)];
    return found && (found.type === 'folder' || item?.kind !== 'file');
  });
  const ours = inTheWay.filter((path) => {
    const { base } = mirror.ledger.get(path);
    return base !== undefined && mirror.contentAt(path) === base;
  });
  const emptied = new Set([...inTheWay, ...remove.flatMap((path) => [...parentsOf(path)])]);
  const suffix = `.before-${new Date().toISOString().slice(0, 19).replaceAll(':', '')}`;
  return [
    ...[...remove, ...ours].map(Step.remove),
    ...[...emptied]
      .filter((path) => path !== '.' && items.get(path)?.kind !== 'folder')
      .filter((path) => mirror.found.get(path)?.target === undefined)
      .sort((a, b) => b.length - a.length)
      .map(Step.removeIfEmpty),
    ...inTheWay.map((path) => Step.moveAside(path, suffix)),
  ];
}

/** A question may have stood open for long, and the answer holds only for what we saw. */
function checkStillAsSeen(
  { folder, found }: Mirror,
  items: Items,
  paths: readonly string[],
): Command[] {
  const isReplaced = (path: string): boolean =>
    [...parentsOf(path)].some((parent) => found.get(parent)?.target !== undefined);
  const files = paths
    .filter((path) => found.has(path) || (found.has('.') && !isReplaced(path)))
    .map((path) => {
      const item = items.get(path);
      const hash = item?.kind === 'file' ? item.hash : undefined;
      return { path, stamp: found.get(path)?.stamp, hash };
    });
  return files[0] ? [checkUnchanged(folder, files)] : [];
}
