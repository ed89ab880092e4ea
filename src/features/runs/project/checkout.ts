// Changing a project's folder on the cluster, so that it holds a version.
import { HpcError } from '../../../base/errors';
import { eachInSlices } from '../../../base/slices';
import type { UploadFile } from '../../../remote/transfer/items';
import { asStepOf } from '../../files/progress';
import { upload } from '../../files/upload';
import type { Progress } from '../../shared/dialogs';
import { MAX_SCRIPT_BYTES } from './content';
import type { Mirror } from './mirror';
import { arrange, readStamps, Step } from './remote';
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
  const run = async (steps: readonly string[]): Promise<void> => {
    if (steps.length > 0)
      await cluster.run(arrange(folder, steps, { mode: topMode(items) }), progress.signal);
  };
  const files = filesAmong(code, send);
  await checkStillAsSeen(mirror, [...files.map(({ path }) => path), ...remove], progress.signal);

  // Apart from the rest, since either request may be sent twice.
  await run(stepsToClear(mirror, items, send, remove));
  ledger.forget(remove);
  await eachInSlices(send, (path) => {
    const item = items.get(path);
    if (item && item.kind !== 'folder') ledger.note(path, { sending: contentOf(item) });
  });
  await run([
    ...send.filter((path) => !found.has(path)).map(Step.noteSent),
    ...stepsToMake(items, send),
    ...[...modes].sort(([, a], [, b]) => a - b).map(([path, mode]) => Step.setMode(path, mode)),
    ...send.filter((path) => path.endsWith('.py') && found.has(path)).map(Step.forgetCompiled),
  ]);
  if (files.length > 0)
    await upload(cluster, folder, files, { ...asStepOf(progress), replacesLinks: true });

  await mirror.look(files.map(({ path }) => path));
  await eachInSlices([...send, ...modes.keys()], (path) => {
    const item = items.get(path);
    if (!item) return;
    const stamp = found.get(path)?.stamp ?? '';
    // A small file is read back, as one that arrived early may have been edited there since.
    const isTrusted =
      item.kind === 'file' && item.size > MAX_SCRIPT_BYTES && stamp.startsWith(`${item.size}:`);
    ledger.note(path, {
      base: item.kind === 'folder' ? undefined : contentOf(item),
      mode: item.kind === 'link' ? undefined : item.mode,
      remote: isTrusted ? { stamp, hash: item.hash } : undefined,
      sending: undefined,
      isTheirs: undefined,
    });
  });
  await mirror.hash(files.map(({ path }) => path));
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
async function checkStillAsSeen(
  { cluster, folder, found }: Mirror,
  paths: readonly string[],
  signal?: AbortSignal,
): Promise<void> {
  const seen = paths.filter((path) => found.has(path) || found.has('.'));
  if (seen.length === 0) return;
  const now = await cluster.run(readStamps(folder, seen), signal);
  const isReplaced = (path: string): boolean =>
    [...parentsOf(path)].some((parent) => found.get(parent)?.target !== undefined);
  const changed = [...now].find(
    ([path, { stamp }]) =>
      stamp !== found.get(path)?.stamp && (found.has(path) || !isReplaced(path)),
  );
  if (!changed) return;
  throw new HpcError('file-changed', `${changed[0]} has just changed on the cluster.`, {
    nextStep: 'Nothing was sent. Try again.',
  });
}
