import { eachInSlices } from '../../../base/slices';
import type { Cluster } from '../../../cluster/cluster';
import type { Ledger, Line } from './ledger';
import { readContents, readHashes, readStamps, type Found } from './remote';
import { contentOf, parentsOf, type Item, type Items } from './version';

/** `edited` changed here alone, `theirs` on the cluster alone, and `conflict` on both or who knows where. */
export type State = 'same' | 'missing' | 'edited' | 'theirs' | 'conflict';

/** How a project's folder differs from a version, by path. */
export interface Comparison extends Readonly<Record<Exclude<State, 'same'>, readonly string[]>> {
  /** The modes that a chmod on the laptop calls for. */
  readonly modes: ReadonlyMap<string, number>;
  /** What we sent, the version lacks, and nobody has changed there. */
  readonly deleted: readonly string[];
}

export function stateOf(
  local: string,
  remote: string | undefined,
  { base, sending }: Pick<Line, 'base' | 'sending'>,
): State {
  if (local === remote) return 'same';
  if (remote !== undefined && (remote === base || remote === sending)) return 'edited';
  return local === base ? 'theirs' : 'conflict';
}

/**
 * The cluster's mode, after the laptop's has gone from `before` to `after`. Others lose what they
 * lost there, and gain no more than the right to run what they can read.
 */
export function modeAfter(remote: number, before: number | undefined, after: number): number {
  const [lost, gained] = [(before ?? 0o155) & ~after, after & ~(before ?? 0)];
  // To write or run a file is of no use to those who may no longer read it.
  const kept = remote & ~lost & ~(lost & 0o040 ? 0o070 : 0) & ~(lost & 0o004 ? 0o007 : 0);
  return kept | (gained & 0o700) | (gained & ((kept & 0o044) >> 2));
}

/** As `contentOf` would say. A link of the user's stands for what it leads to. */
function contentFound(
  { type, target }: Found,
  { base, remote }: Line,
  item?: Item,
): string | undefined {
  if (target !== undefined && (item?.kind === 'link' || base?.startsWith('link:')))
    return `link:${target}`;
  return type === 'folder' ? 'folder' : type === 'file' ? remote?.hash : undefined;
}

/** What a project's folder on the cluster holds, for the length of one send. */
export class Mirror {
  readonly found = new Map<string, Found>();

  constructor(
    readonly cluster: Cluster,
    readonly folder: string,
    readonly ledger: Ledger,
    private readonly signal?: AbortSignal,
  ) {}

  /** Finds out which of these the cluster has. The other methods go by that. */
  async look(paths: readonly string[]): Promise<void> {
    if (paths.length === 0) return;
    if (this.found.size > 0) for (const path of paths) this.found.delete(path);
    await this.cluster.run(readStamps(this.folder, paths, this.found), this.signal);
  }

  /** Of the cluster's file, once `hash` has read it. */
  hashOf(path: string): string | undefined {
    return this.found.get(path)?.type === 'file' ? this.ledger.get(path).remote?.hash : undefined;
  }

  /** Reads only the files whose stamp has changed. A link's says nothing of its target. */
  async hash(paths?: readonly string[]): Promise<void> {
    const changed: string[] = [];
    const entries = paths?.map((path) => [path, this.found.get(path)] as const) ?? this.found;
    await eachInSlices(entries, ([path, found]) => {
      const { remote, base } = this.ledger.get(path);
      if (found?.type !== 'file' || base?.startsWith('link:')) return;
      if (found.target !== undefined || remote?.stamp !== found.stamp) changed.push(path);
    });
    if (changed.length === 0) return;
    const hashes = await this.cluster.run(readHashes(this.folder, changed), this.signal);
    await eachInSlices(changed, (path) => {
      const [stamp = '', hash] = [this.found.get(path)?.stamp, hashes.get(path)];
      this.ledger.note(path, { remote: hash === undefined ? undefined : { stamp, hash } });
    });
  }

  /** `stale` are the paths that were sent and that `items` lacks. Look at all of them first. */
  async compare(items: Items, stale: readonly string[]): Promise<Comparison> {
    this.hideBehindOurLinks(items);
    await this.hash();
    const deleted = stale.filter((path) => this.isUntouched(path));
    // What was changed or deleted on the cluster is the user's own from now on.
    this.ledger.forget(stale.filter((path) => !this.isUntouched(path)));
    const replaceable = await this.findReplaceable(items, deleted);

    const states: Record<State, string[]> = {
      same: [],
      missing: [],
      edited: [],
      theirs: [],
      conflict: [],
    };
    const modes = new Map<string, number>();
    await eachInSlices(items, ([path, item]) => {
      const found = this.found.get(path);
      const line = this.ledger.get(path);
      if (!found) return void states.missing.push(path);
      const content = contentOf(item);
      const remote = contentFound(found, line, item);
      const state = replaceable.has(path) ? 'edited' : stateOf(content, remote, line);
      states[state].push(path);
      // It arrived before a send broke off, and the next one may break off before it is replaced.
      if (state === 'edited' && remote !== undefined && remote === line.sending)
        this.ledger.note(path, { base: remote });
      if (state !== 'same') return;
      const base = item.kind === 'folder' ? undefined : content;
      // A version may have the cluster's file in the place of the laptop's.
      const isTheirs = line.isTheirs === true && line.local?.hash !== content;
      if (isTheirs) return;
      if (line.base !== base || line.isTheirs)
        this.ledger.note(path, { base, isTheirs: undefined });
      if (item.kind === 'link' || item.mode === undefined || item.mode === line.mode) return;
      // A folder that was there before us may be a group's, and is the user's to set.
      const isAdopted = item.kind === 'folder' && line.mode === undefined;
      const mode = modeAfter(found.mode, line.mode, item.mode) | (base ? 0o400 : 0o700);
      if (isAdopted || found.target !== undefined || mode === found.mode)
        this.ledger.note(path, { mode: item.mode });
      else modes.set(path, mode);
    });
    // The user is shown these, and a project's files are read in no fixed order.
    for (const paths of [states.theirs, states.conflict, deleted]) paths.sort();
    return { ...states, modes, deleted };
  }

  contentAt(path: string, item?: Item): string | undefined {
    const found = this.found.get(path);
    return found && contentFound(found, this.ledger.get(path), item);
  }

  private isUntouched(path: string): boolean {
    const { base, sending } = this.ledger.get(path);
    const content = this.contentAt(path);
    return content !== undefined && (content === base || content === sending);
  }

  /** Where a link has become a folder, what is seen through the old link is not in that folder. */
  private hideBehindOurLinks(items: Items): void {
    const links = new Set<string>();
    for (const [path, { target }] of this.found) {
      if (target === undefined) continue;
      if (items.get(path)?.kind !== 'folder' || this.isUntouched(path)) links.add(path);
    }
    if (links.size === 0) return;
    for (const path of this.found.keys()) {
      if (path.includes('/') && [...parentsOf(path)].some((parent) => links.has(parent)))
        this.found.delete(path);
    }
  }

  /** The folders that have become something else, and hold nothing but what we sent. */
  private async findReplaceable(items: Items, deleted: readonly string[]): Promise<Set<string>> {
    const folders: string[] = [];
    for (const [path, { type, target }] of this.found) {
      const isReplaced = type === 'folder' && (items.get(path)?.kind ?? 'folder') !== 'folder';
      if (isReplaced && target === undefined) folders.push(path);
    }
    if (folders.length === 0) return new Set();
    const ours = new Set(deleted);
    const contents = readContents(this.folder, folders, ours.size + 1);
    const others = (await this.cluster.run(contents, this.signal)).filter((one) => !ours.has(one));
    return new Set(folders.filter((folder) => !others.some((one) => one.startsWith(`${folder}/`))));
  }
}
