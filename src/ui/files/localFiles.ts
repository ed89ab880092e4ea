import * as fs from 'node:fs/promises';
import * as vscode from 'vscode';
import { localError } from '../../base/errors';
import { modeOnDisk, onDisk } from '../../transfer/disk';
import type { FileSource, Skipped, UploadFile } from '../../transfer/items';
import { childOf } from './uris';

const { Directory, File, SymbolicLink } = vscode.FileType;

/** What an upload of some files and folders is made of. */
export interface Found {
  readonly files: UploadFile[];
  readonly emptyFolders: string[];
  /** Of all its folders. One that has no mode is taken to be open to all. */
  readonly folderModes: Map<string, number>;
  readonly skipped: Skipped[];
}

/** The editor can only read a file whole, so one on this computer's disk is read without it. */
export function sourceOf(uri: vscode.Uri, size: number): FileSource {
  if (uri.scheme === 'file') return onDisk(uri.fsPath, size);
  return {
    size,
    async *read(start) {
      const content = await vscode.workspace.fs.readFile(uri).then(undefined, (cause: unknown) => {
        throw localError(`read ${uri.path}`, cause);
      });
      yield content.subarray(start);
    },
  };
}

/** The file or folder at `uri`, as it would be uploaded to `path`. */
export async function filesUnder(
  uri: vscode.Uri,
  path: string,
  signal?: AbortSignal,
): Promise<Found> {
  const found: Found = { files: [], emptyFolders: [], folderModes: new Map(), skipped: [] };

  async function visit(at: vscode.Uri, to: string): Promise<void> {
    const { type, mode, ...version } = await look(at);
    if (type & File) {
      found.files.push({ ...sourceOf(at, version.size), ...version, mode, path: to });
    } else if (type & Directory) await visitFolder(at, to, mode);
    else found.skipped.push({ path: to, reason: 'It is neither a file nor a folder.' });
  }

  async function visitFolder(at: vscode.Uri, to: string, mode = 0o777): Promise<void> {
    signal?.throwIfAborted();
    const entries = await vscode.workspace.fs.readDirectory(at);
    found.folderModes.set(to, mode);
    if (entries.length === 0) found.emptyFolders.push(to);
    const visits = entries.map(async ([name, type]) => {
      const inner = `${to}/${name}`;
      const skip = (reason: string): void => void found.skipped.push({ path: inner, reason });
      if (type & Directory && type & SymbolicLink) skip('It is a link to a folder.');
      else await visit(childOf(at, name), inner).catch(() => skip("It can't be read."));
    });
    await Promise.all(visits);
  }

  await visit(uri, path).catch((cause: unknown) => {
    signal?.throwIfAborted();
    throw localError(`read ${uri.path}`, cause);
  });
  signal?.throwIfAborted();
  found.files.sort((one, other) => (one.path < other.path ? -1 : 1));
  return found;
}

interface Look {
  readonly type: vscode.FileType;
  readonly size: number;
  readonly modifiedMs: number;
  readonly mode?: number;
}

/** The editor tells no modes. */
async function look(uri: vscode.Uri): Promise<Look> {
  if (uri.scheme !== 'file') {
    const { type, size, mtime } = await vscode.workspace.fs.stat(uri);
    return { type, size, modifiedMs: mtime };
  }
  const stat = await fs.stat(uri.fsPath);
  const type = stat.isFile() ? File : stat.isDirectory() ? Directory : vscode.FileType.Unknown;
  return { type, size: stat.size, modifiedMs: stat.mtimeMs, mode: modeOnDisk(stat) };
}
