import * as fs from 'node:fs/promises';
import * as path from 'node:path';
import { modeOnDisk, onDisk } from '../../transfer/disk';
import { concatenate, type UploadFile } from '../../transfer/items';

export interface LocalFile extends UploadFile {
  /** Differs whenever the content or the mode may have. Without it, only the content can tell. */
  readonly stamp?: string;
  readonly isTracked?: boolean;
}

export interface Entry {
  readonly name: string;
  /** Not so for a link to one, which may lead to a data set or in a circle. */
  readonly isFolder: boolean;
}

/** A folder that need not be on this computer's disk. Paths start at it, and may lead out of it. */
export interface FolderReader {
  /** Its own path on this computer's disk, if it has one. */
  readonly diskPath?: string;
  list(folder: string): Promise<Entry[]>;
  /** Undefined if nothing is there, or something other than a file. */
  find(file: string): Promise<LocalFile | undefined>;
}

export function diskReader(diskPath: string): FolderReader {
  return {
    diskPath,
    async list(folder) {
      const entries = await fs.readdir(path.resolve(diskPath, folder), { withFileTypes: true });
      return entries.map((entry) => ({ name: entry.name, isFolder: entry.isDirectory() }));
    },
    async find(file) {
      const place = path.resolve(diskPath, file);
      const stat = await fs.stat(place).catch(() => undefined);
      if (!stat?.isFile()) return undefined;
      const mode = modeOnDisk(stat);
      return { ...onDisk(place, stat.size), path: file, modifiedMs: stat.mtimeMs, mode };
    },
  };
}

export async function readText(reader: FolderReader, file: string): Promise<string | undefined> {
  const found = await reader.find(file);
  return found && (await concatenate(found.read(0))).toString();
}
