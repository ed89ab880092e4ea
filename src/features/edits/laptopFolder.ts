import * as fs from 'node:fs/promises';
import * as path from 'node:path';
import { dependsOnAccessList } from '../../base/accessLists';
import { HpcError, localError } from '../../base/errors';
import { ifExists, renameWithRetries, withRetries, writeAtomically } from '../../base/files';
import { modeOnDisk } from '../../remote/transfer/disk';
import { nameChecker } from '../../remote/transfer/laptopNames';
import { diskReader, type FileFinder } from '../runs/project/reader';
import { parentsOf } from '../runs/project/version';
import { MAX_EDIT_BYTES } from './kinds';

/** With neither content nor an obstacle, the path is free. */
export interface Here {
  readonly bytes?: Buffer;
  readonly mode?: number;
  /** Why nothing may be written at this path. */
  readonly obstacle?: string;
}

/** Also as Windows shortens it, and with the characters that macOS passes over. */
function isRepository(name: string): boolean {
  return /^(\.(git|hg|svn|jj)|git~\d+)$/i.test(name.replace(/\p{Cf}/gu, ''));
}

export const OBSTACLES = {
  odd: 'On this computer it is not a plain file.',
  large: 'On this computer it is too large.',
  taken: 'Here another file answers to that name.',
  gone: (top: string) => `${top} is gone.`,
  link: (way: string) => `On this computer ${way} is a link.`,
  noFolder: (way: string) => `On this computer ${way} is not a folder.`,
};

export function faultOfPath(names: readonly string[]): string | undefined {
  if (names.some((name) => /^\.{0,2}$/.test(name))) return 'Its path leaves the project.';
  return names.some(isRepository) ? "It is among a repository's own files." : undefined;
}

export function withMode(bytes: Buffer, mode: number): Here {
  const file = { bytes, mode: mode & 0o777 };
  return mode & 0o200 ? file : { ...file, obstacle: 'On this computer it is read-only.' };
}

export function hasJustChanged(at: string): HpcError {
  return new HpcError('file-changed', `${at} has just changed on this computer.`, {
    nextStep: 'It was left as it is. Try again.',
  });
}

/** A project on the laptop. No path that a cluster names leads out of it, or into `.git`. */
export interface ProjectFolder {
  readonly finder: FileFinder;
  fileAt(at: string): string;
  /** `leaving` is a file that is about to take this name, so the two may differ in case alone. */
  read(at: string, leaving?: string): Promise<Here>;
  /** Fails unless the file is still as it was `seen`. Only a new one gets `mode`. */
  write(at: string, bytes: Buffer, seen: Here, mode?: number): Promise<void>;
  remove(at: string, seen: Here): Promise<void>;
  rename(from: string, to: string): Promise<void>;
}

/** One on the laptop's own disk. */
export class LaptopFolder implements ProjectFolder {
  constructor(
    private readonly top: string,
    private readonly platform = process.platform,
  ) {}

  get finder(): FileFinder {
    return diskReader(this.top);
  }

  fileAt(at: string): string {
    return path.join(this.top, ...at.split('/'));
  }

  async read(at: string, leaving?: string): Promise<Here> {
    try {
      const obstacle = await this.findObstacle(at.split('/'), leaving);
      if (obstacle !== undefined) return { obstacle };
      const isLeaving = leaving !== undefined && !(await this.hasExactly(at));
      const stat = isLeaving ? undefined : await ifExists(fs.lstat(this.fileAt(at)));
      if (!stat) return {};
      if (!stat.isFile()) return { obstacle: OBSTACLES.odd };
      if (stat.size > MAX_EDIT_BYTES) return { obstacle: OBSTACLES.large };
      return { ...withMode(await fs.readFile(this.fileAt(at)), stat.mode), mode: modeOnDisk(stat) };
    } catch (cause) {
      return { obstacle: localError(`read ${at}`, cause).message };
    }
  }

  async write(at: string, bytes: Buffer, seen: Here, mode = 0o666): Promise<void> {
    const file = this.fileAt(at);
    try {
      if (seen.bytes) {
        const inPlace = await dependsOnAccessList(file);
        await writeAtomically(file, bytes, { check: () => this.check(at, seen), inPlace });
        return;
      }
      await fs.mkdir(path.dirname(file), { recursive: true });
      await fs.writeFile(file, bytes, { flag: 'wx', mode: (mode & 0o777) | 0o600, flush: true });
    } catch (cause) {
      throw localError(`write ${file}`, cause);
    }
  }

  async remove(at: string, seen: Here): Promise<void> {
    await this.check(at, seen);
    await withRetries(() => fs.rm(this.fileAt(at))).catch((cause: unknown) => {
      throw localError(`delete ${this.fileAt(at)}`, cause);
    });
    await this.removeEmptied(at);
  }

  async rename(from: string, to: string): Promise<void> {
    try {
      await fs.mkdir(path.dirname(this.fileAt(to)), { recursive: true });
      await renameWithRetries(this.fileAt(from), this.fileAt(to));
    } catch (cause) {
      throw localError(`rename ${this.fileAt(from)}`, cause);
    }
    await this.removeEmptied(from);
  }

  /** Or the next send would make a renamed folder again. */
  private async removeEmptied(at: string): Promise<void> {
    for (const folder of parentsOf(at))
      if (folder !== '.') await fs.rmdir(this.fileAt(folder)).catch(() => undefined);
  }

  private async check(at: string, seen: Here): Promise<void> {
    const { bytes } = await this.read(at);
    if (!bytes || !seen.bytes?.equals(bytes)) throw hasJustChanged(at);
  }

  private async hasExactly(at: string): Promise<boolean> {
    const { dir, base } = path.parse(this.fileAt(at));
    return (await ifExists(fs.readdir(dir)))?.includes(base) ?? false;
  }

  private async findObstacle(names: string[], leaving?: string): Promise<string | undefined> {
    const fault =
      faultOfPath(names) ?? names.map((name) => nameChecker(this.platform)(name)).find(Boolean);
    if (fault) return fault;
    if (!(await ifExists(fs.stat(this.top)))) return OBSTACLES.gone(this.top);

    let folder = this.top;
    for (const [index, name] of names.entries()) {
      const entries = await fs.readdir(folder);
      // macOS may list a name with its accents apart.
      const isIt = (entry: string): boolean =>
        this.platform === 'darwin' ? entry.normalize() === name.normalize() : entry === name;
      const step = path.join(folder, name);
      const stat = await ifExists(fs.lstat(step));
      if (!entries.some(isIt)) {
        const isLast = index === names.length - 1;
        const others = entries.filter(
          (entry) => !(isLast && leaving && path.join(folder, entry) === this.fileAt(leaving)),
        );
        const findFault = nameChecker(this.platform);
        for (const entry of others) findFault(entry);
        // The disk knows best: it may ignore case where its system does not, or have short names.
        const isTaken = stat && others.length === entries.length;
        return findFault(name) ?? (isTaken ? OBSTACLES.taken : undefined);
      }
      const way = names.slice(0, index + 1).join('/');
      if (stat?.isSymbolicLink()) return OBSTACLES.link(way);
      if (index < names.length - 1 && !stat?.isDirectory()) return OBSTACLES.noFolder(way);
      folder = step;
    }
    return undefined;
  }
}
