// Reading a folder's files, wherever the window has them.
import { posix } from 'node:path';
import pMap from 'p-map';
import * as vscode from 'vscode';
import { localError } from '../../../base/errors';
import { onDisk } from '../../../remote/transfer/disk';
import type { FileSource } from '../../../remote/transfer/items';
import {
  ASSUMED_MODE,
  diskReader,
  stampOf,
  type FolderReader,
  type Found,
} from '../project/reader';
import { wslReader } from '../project/wsl';
import { wslFolderAt } from '../project/wslPaths';

export function readerOf(folder: vscode.Uri): FolderReader {
  const inWsl = wslFolderAt(folder);
  if (inWsl) return wslReader(editorReader(folder), inWsl);
  // The disk is many times faster without the editor in between.
  return folder.scheme === 'file' ? diskReader(folder.fsPath) : editorReader(folder);
}

/** The editor tells neither modes nor the targets of links. */
function editorReader(folder: vscode.Uri): FolderReader {
  const { fs } = vscode.workspace;
  const at = (path: string): vscode.Uri => folder.with({ path: posix.resolve(folder.path, path) });

  async function lookAt(path: string, followsLinks = false): Promise<Found> {
    let stat;
    try {
      stat = await fs.stat(at(path));
    } catch (error) {
      const code = error instanceof vscode.FileSystemError ? error.code : '';
      return { kind: /^FileNot(Found|ADirectory)$/.test(code) ? 'nothing' : 'unreadable' };
    }
    const { type, size, mtime } = stat;
    if (type & vscode.FileType.SymbolicLink && !followsLinks) return { kind: 'link' };
    if (type & vscode.FileType.Directory) return { kind: 'folder', mode: ASSUMED_MODE };
    if (!(type & vscode.FileType.File)) return { kind: 'nothing' };
    // The editor's ctime is when a file was made, and some file systems tell no times at all.
    const stamp = stampOf({ size, mtimeMs: mtime, ctimeMs: 0, ino: 0 });
    const file = { ...sourceOf(at(path), size), path, modifiedMs: mtime || undefined, stamp };
    return { kind: 'file', file: { ...file, mode: ASSUMED_MODE, isModeAssumed: true } };
  }

  return {
    isRemote: true,
    async list(path) {
      const entries = await fs.readDirectory(at(path));
      return entries.map(([name, type]) => ({
        name,
        isFolder: type === vscode.FileType.Directory,
      }));
    },
    async find(path) {
      const found = await lookAt(path, true);
      return found.kind === 'file' ? found.file : undefined;
    },
    look: (paths, options) =>
      pMap(paths, (path) => lookAt(path, options?.followsLinks), { concurrency: 64 }),
  };
}

/** The editor can only read a file whole, so one on this computer's disk is read without it. */
function sourceOf(uri: vscode.Uri, size: number): FileSource {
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
