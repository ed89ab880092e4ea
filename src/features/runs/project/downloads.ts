import * as v from 'valibot';
import { Store } from '../../../base/store';
import type { Listing, LocalFile } from './reader';
import { parentsOf } from './version';

const download = v.object({
  path: v.string(),
  /** Its path on the cluster. */
  source: v.string(),
  jobId: v.string(),
  size: v.number(),
  modifiedMs: v.number(),
});

export type Download = v.InferOutput<typeof download>;

interface Dated {
  readonly size: number;
  readonly modifiedMs?: number;
}

/** To the millisecond, since the jobs of a sweep write files of one size within a second. */
export function isSameCopy(one: Dated, other: Dated | undefined): boolean {
  return (
    one.size === other?.size && Math.abs((one.modifiedMs ?? NaN) - (other.modifiedMs ?? NaN)) <= 1
  );
}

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

  async byPath(): Promise<Map<string, Download>> {
    return new Map((await this.store.read()).map((file) => [file.path, file]));
  }

  /** Leaves out the downloads that are unchanged and not `isCode`, and folders with nothing else. */
  async leaveOut(listing: Listing, isCode: (file: LocalFile) => boolean): Promise<Listing> {
    const known = await this.byPath();
    if (known.size === 0) return listing;
    const isDownload = (file: LocalFile): boolean => isSameCopy(file, known.get(file.path));
    const results = new Set(listing.files.filter((file) => isDownload(file) && !isCode(file)));
    const folders = new Map(listing.folders);
    const files = listing.files.filter((file) => !results.has(file));
    const inUse = new Set([...files, ...listing.links].flatMap(({ path }) => [...parentsOf(path)]));
    for (const path of known.keys()) {
      for (const parent of parentsOf(path))
        if (parent !== '.' && !inUse.has(parent)) folders.delete(parent);
    }
    return { ...listing, files, folders };
  }
}
