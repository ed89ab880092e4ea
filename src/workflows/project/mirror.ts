import pMap from 'p-map';
import { HpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { asStepOf } from '../files/progress';
import type { Progress } from '../progress';
import { upload } from '../files/upload';
import { readContent, type Content } from './content';
import type { Ledger } from './ledger';
import type { LocalFile } from './reader';
import { readHashes, readStamps, removeFiles } from './remote';

const FILES_READ_AT_ONCE = 16;

/** A larger file is not read back after its upload. */
const MAX_READ_BACK_BYTES = 4 * 1024 * 1024;

/** A file this young could change again without its time changing. */
const SETTLED_AFTER_MS = 2000;

/** `edited` changed here alone, `theirs` on the cluster alone, and `conflict` on both or who knows where. */
export type State = 'same' | 'missing' | 'edited' | 'theirs' | 'conflict' | 'unreadable';

export type Comparison = Readonly<Record<State, LocalFile[]>>;

export function stateOf(
  local: string,
  remote: string | undefined,
  base: string | undefined,
): State {
  if (local === remote) return 'same';
  if (base !== undefined && remote === base) return 'edited';
  return local === base ? 'theirs' : 'conflict';
}

/** A project's folder on the cluster, for the length of one send. It keeps the ledger true. */
export class Mirror {
  private stamps = new Map<string, string>();
  private readonly contents = new Map<string, Content>();
  private readonly startedAt = Date.now();

  constructor(
    private readonly cluster: Cluster,
    readonly folder: string,
    private readonly ledger: Ledger,
    private readonly progress: Progress,
  ) {}

  /** Finds out which of these the cluster has. The other methods go by that. */
  async look(paths: readonly string[]): Promise<void> {
    const { signal } = this.progress;
    this.stamps = await this.cluster.run(readStamps(this.folder, paths), signal);
  }

  has(path: string): boolean {
    return this.stamps.has(path);
  }

  /** Of the cluster's file, once it has been compared. */
  remoteHash(path: string): string | undefined {
    return this.ledger.get(path).remote?.hash;
  }

  /** Reads only the files whose stamp has changed, on either side. */
  async compare(files: readonly LocalFile[]): Promise<Comparison> {
    const present = files.filter(({ path }) => this.has(path));
    await Promise.all([
      this.load(present.filter((file) => this.localHash(file) === undefined)),
      this.hashRemote(present.map(({ path }) => path)),
    ]);
    const missing = files.filter(({ path }) => !this.has(path));
    const found: Comparison = {
      missing,
      same: [],
      edited: [],
      theirs: [],
      conflict: [],
      unreadable: [],
    };
    for (const file of present) {
      const { base, remote } = this.ledger.get(file.path);
      const hash = this.localHash(file);
      const state = hash === undefined ? 'unreadable' : stateOf(hash, remote?.hash, base);
      if (state === 'same' && base !== hash) this.ledger.note(file.path, { base: hash });
      found[state].push(file);
    }
    return found;
  }

  /** Those of the paths whose file on the cluster is still as we sent it. */
  async untouched(paths: readonly string[]): Promise<string[]> {
    const present = paths.filter((path) => this.has(path));
    await this.hashRemote(present);
    return present.filter((path) => {
      const { base, remote } = this.ledger.get(path);
      return remote?.hash === base;
    });
  }

  /** Those of the files that can be read. */
  async load(files: readonly LocalFile[]): Promise<Content[]> {
    const { signal } = this.progress;
    const read = async (file: LocalFile): Promise<Content | undefined> => {
      const known = this.contents.get(file.path);
      const content = known ?? (await readContent(file, signal).catch(() => undefined));
      if (known || !content) return content;
      this.contents.set(file.path, content);
      if (this.startedAt - (file.modifiedMs ?? Infinity) > SETTLED_AFTER_MS) {
        this.ledger.note(file.path, { local: { stamp: stampOf(file), hash: content.hash } });
      }
      return content;
    };
    const contents = await pMap(files, read, { concurrency: FILES_READ_AT_ONCE, signal });
    return contents.filter((content) => content !== undefined);
  }

  /** From now on these count as changed on the cluster alone, until they are edited here again. */
  keepTheirs(files: readonly LocalFile[]): void {
    for (const file of files) this.ledger.note(file.path, { base: this.localHash(file) });
  }

  /** A question may have stood open for long, and the answer holds only for what we saw. */
  async checkStillAsSeen(paths: readonly string[]): Promise<void> {
    if (paths.length === 0) return;
    const stamps = await this.cluster.run(readStamps(this.folder, paths), this.progress.signal);
    const changed = [...stamps].find(([path, stamp]) => stamp !== this.stamps.get(path));
    if (!changed) return;
    throw new HpcError('file-changed', `${changed[0]} has just changed on the cluster.`, {
      nextStep: 'Nothing was sent. Try again.',
    });
  }

  async send(contents: readonly Content[]): Promise<void> {
    if (contents.length === 0) return;
    await this.sendTo(this.folder, contents);
    const paths = contents.map(({ path }) => path);
    const stamps = await this.cluster.run(readStamps(this.folder, paths));
    for (const [path, stamp] of stamps) this.stamps.set(path, stamp);
    // A file that arrived early in a long upload may have been edited there since.
    for (const { hash, path, size } of contents) {
      const stamp = stamps.get(path) ?? '';
      const isTrusted = size > MAX_READ_BACK_BYTES && stamp.startsWith(`${size}:`);
      this.ledger.note(path, { base: hash, remote: isTrusted ? { stamp, hash } : undefined });
    }
    await this.hashRemote(paths);
  }

  async sendTo(folder: string, contents: readonly Content[]): Promise<void> {
    if (contents.length === 0) return;
    await upload(this.cluster, folder, contents, asStepOf(this.progress));
  }

  async remove(paths: readonly string[]): Promise<void> {
    if (paths.length === 0) return;
    await this.cluster.run(removeFiles(this.folder, paths), this.progress.signal);
    this.ledger.forget(paths);
  }

  private localHash(file: LocalFile): string | undefined {
    const { local } = this.ledger.get(file.path);
    return local?.stamp === stampOf(file) ? local.hash : this.contents.get(file.path)?.hash;
  }

  private async hashRemote(paths: readonly string[]): Promise<void> {
    const changed = paths.filter(
      (path) => this.ledger.get(path).remote?.stamp !== this.stamps.get(path),
    );
    if (changed.length === 0) return;
    const hashes = await this.cluster.run(readHashes(this.folder, changed), this.progress.signal);
    for (const path of changed) {
      const [stamp = '', hash] = [this.stamps.get(path), hashes.get(path)];
      this.ledger.note(path, { remote: hash === undefined ? undefined : { stamp, hash } });
    }
  }
}

function stampOf({ size, modifiedMs }: LocalFile): string {
  return `${size}:${modifiedMs ?? ''}`;
}
