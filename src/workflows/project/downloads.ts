import * as v from 'valibot';
import { Store } from '../../base/store';
import type { Listing } from './listing';
import type { LocalFile } from './reader';
import { parentsOf } from './version';

const download = v.object({ path: v.string(), size: v.number(), modifiedMs: v.number() });

export type Download = v.InferOutput<typeof download>;

/** The results that were brought into one workspace folder. They are no code, and are not sent back. */
export class Downloads {
  private readonly store: Store<Download>;

  constructor(file: string) {
    this.store = new Store(file, download);
  }

  /** `files` are as they are on this computer now. */
  async add(files: readonly Download[]): Promise<void> {
    const paths = new Set(files.map(({ path }) => path));
    await this.store.update((old) => [...old.filter(({ path }) => !paths.has(path)), ...files]);
  }

  /** Tells whether a file is still as it was downloaded. */
  async matcher(): Promise<(file: Pick<LocalFile, 'path' | 'size' | 'modifiedMs'>) => boolean> {
    const known = new Map((await this.store.read()).map((file) => [file.path, file]));
    return ({ path, size, modifiedMs = NaN }) => {
      const was = known.get(path);
      return was?.size === size && Math.abs(was.modifiedMs - modifiedMs) <= 1;
    };
  }

  /** Leaves out the downloads that are not `isCode`, and the folders that hold nothing else. */
  async leaveOut(listing: Listing, isCode: (file: LocalFile) => boolean): Promise<Listing> {
    const isDownload = await this.matcher();
    const results = new Set(listing.files.filter((file) => isDownload(file) && !isCode(file)));
    if (results.size === 0) return listing;
    const folders = new Map(listing.folders);
    const files = listing.files.filter((file) => !results.has(file));
    const inUse = new Set([...files, ...listing.links].flatMap(({ path }) => [...parentsOf(path)]));
    for (const { path } of results) {
      for (const parent of parentsOf(path))
        if (parent !== '.' && !inUse.has(parent)) folders.delete(parent);
    }
    return { ...listing, files, folders };
  }
}
