import { hasKind } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { concatenate, inMemory } from '../../remote/transfer/items';
import { cleaned, hashOf, hashSource } from '../runs/project/content';
import type { Ledger } from '../runs/project/ledger';
import type { FileItem } from '../runs/project/version';
import type { EditContext } from './context';
import { formsOf, inFormOf, isSameText } from './forms';
import { MAX_EDIT_BYTES } from './kinds';
import type { Here, ProjectFolder } from './laptopFolder';
import { folderAt } from './projectFolders';
import { isUnsaved } from './unsaved';
import type { Workplace } from './workplaces';

/** How a file on the cluster differs from what the laptop last sent there or took from there. */
export interface Edit {
  readonly path: string;
  readonly kind: 'changed' | 'new' | 'deleted' | 'renamed';
  /** Its old name. */
  readonly from?: string;
  /** Of the cluster's file. */
  readonly hash?: string;
  readonly mode?: number;
  /** The laptop's file has changed too. */
  readonly isConflict: boolean;
  /** Why it can't come home. */
  readonly obstacle?: string;
}

export type Stored = Pick<FileItem, 'hash' | 'size'>;

export const UNSAVED = 'A window on this computer has unsaved changes to it.';

/** A laptop's folder and a workplace, for the length of one turn. It runs nothing on the cluster. */
export class Pair {
  readonly laptop: ProjectFolder;

  private constructor(
    private readonly context: EditContext,
    readonly place: Workplace,
    readonly ledger: Ledger,
  ) {
    this.laptop = folderAt(place.uri);
  }

  /** It takes turns with submits, which read and write the same ledger. */
  static use<T>(
    context: EditContext,
    cluster: Cluster,
    place: Workplace,
    work: (pair: Pair) => Promise<T>,
    signal?: AbortSignal,
  ): Promise<T> {
    const { projects } = context;
    async function use(): Promise<T> {
      const ledger = await projects.ledgerOf(cluster, place.uri, place.folder);
      // No send keeps a ledger for an own folder, so its version starts one.
      if (place.version !== undefined && ledger.get('.').mode === undefined) {
        const items = await projects.versions.load(place.version).catch((error: unknown) => {
          // With no base, nothing there can be told from the code that it was given.
          if (hasKind(error, 'local-file')) return [];
          throw error;
        });
        for (const [path, item] of items)
          if (item.kind === 'file') ledger.note(path, { base: item.hash });
        ledger.note('.', { mode: 0 });
      }
      try {
        return await work(new Pair(context, place, ledger));
      } finally {
        await ledger.save();
      }
    }
    return projects.inTurn(cluster, place.project, use, signal);
  }

  /** Undefined if the cluster's file, which has this hash or is gone, holds nothing new. */
  async judge(path: string, hash: string | undefined): Promise<Edit | undefined> {
    const { base, sending } = this.ledger.get(path);
    if (hash === base || (hash !== undefined && hash === sending)) return undefined;
    const here = await this.laptop.read(path);
    if (hash === undefined && !here.bytes) return undefined;
    for (const model of hash === undefined ? [] : [here.bytes, await this.baseOf(path)]) {
      const theirs = model && formsOf(model).find((form) => hashOf(form) === hash);
      if (!theirs) continue;
      // With no base it may be a result that was downloaded, which must not become code.
      if (base !== undefined) await this.settle(path, theirs);
      return undefined;
    }
    const kind = hash === undefined ? 'deleted' : base === undefined ? 'new' : 'changed';
    const { obstacle } = here;
    return { path, kind, hash, obstacle, isConflict: !obstacle && !this.isAsSent(path, here) };
  }

  /** What both sides started from, if this computer still has it. */
  async baseOf(path: string): Promise<Buffer | undefined> {
    const { versions } = this.context.projects;
    const { base: hash = '' } = this.ledger.get(path);
    const size = /^[\da-f]+$/.test(hash) ? await versions.sizeOf(hash) : undefined;
    if (size === undefined || size > MAX_EDIT_BYTES) return undefined;
    return concatenate(versions.source({ hash, size }).read(0));
  }

  /** Makes the edit on the laptop. Returns why not, if it can't or if that would lose a change. */
  async take(edit: Edit, theirs?: Buffer, { overwrites = false } = {}): Promise<Edit | undefined> {
    const { path, from } = edit;
    const here = await this.laptop.read(path, from);
    const obstacle = here.obstacle ?? (await this.findUnsaved([path, from ?? path]));
    if (obstacle !== undefined) return { ...edit, obstacle };
    const isConflict = !this.isAsSent(path, here);
    if (isConflict && (!overwrites || from !== undefined)) return { ...edit, isConflict };

    if (from !== undefined) {
      await this.laptop.rename(from, path);
      const { base, mode, twin } = this.ledger.get(from);
      this.ledger.note(path, { base, mode, twin });
      this.ledger.forget([from]);
    } else if (theirs) {
      await this.replace(path, here, theirs, edit.mode);
      await this.settle(path, theirs);
    } else {
      await this.keepCopy(path, here);
      await this.laptop.remove(path, here);
      this.ledger.forget([path]);
    }
    return undefined;
  }

  async findUnsaved(paths: readonly string[]): Promise<string | undefined> {
    for (const path of new Set(paths))
      if (await isUnsaved(this.context.storageFolder, this.laptop.fileAt(path))) return UNSAVED;
    return undefined;
  }

  async replace(path: string, here: Here, bytes: Buffer, mode?: number): Promise<void> {
    await this.keepCopy(path, here);
    await this.laptop.write(path, inFormOf(here.bytes, bytes), here, mode);
  }

  /** Notes that the laptop's file has taken in `theirs`, so that a send finds no conflict there. */
  async settle(path: string, theirs: Buffer): Promise<void> {
    const { hash, size } = await this.store(theirs);
    const { bytes = Buffer.of(), mode } = await this.laptop.read(path);
    const sent = await cleaned({ ...inMemory(bytes), path, mode });
    const local = await hashSource(sent);
    // A script with CRLF would not run, so that one is sent again.
    const canStay = (await hashSource(await cleaned({ ...inMemory(theirs), path }))) === hash;
    const isTwin = local !== hash && canStay && isSameText(bytes, theirs);
    this.ledger.note(path, {
      base: hash,
      twin: isTwin ? { local, hash, size } : undefined,
      mode: this.ledger.get(path).mode ?? sent.mode,
      local: undefined,
      // The login node may still tell the old stamp of a file that a compute node has written.
      remote: undefined,
      sending: undefined,
      isTheirs: undefined,
      isRestored: undefined,
      left: undefined,
    });
  }

  store(bytes: Buffer): Promise<Stored> {
    return this.context.projects.versions.add({ ...inMemory(bytes), path: 'an edit' });
  }

  private isAsSent(path: string, { bytes }: Here): boolean {
    const { base, isTheirs, twin } = this.ledger.get(path);
    if (!bytes || base === undefined) return !bytes && base === undefined;
    // The user has kept the cluster's file there, so the base is one that it may never have had.
    if (isTheirs) return false;
    const hashes = formsOf(bytes).map(hashOf);
    return hashes.includes(base) || (twin?.hash === base && hashes.includes(twin.local));
  }

  private async keepCopy(path: string, here: Here): Promise<void> {
    const { bytes, mode } = here;
    const facts = { uri: this.place.uri, path, mode, wasSent: this.isAsSent(path, here) };
    if (bytes) await this.context.replaced.keep(facts, bytes);
  }
}
