import { posix } from 'node:path';
import * as vscode from 'vscode';
import { localError } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import { follow } from '../../runs/project/reader';
import { readerOf } from '../../runs/vscode/readers';
import { folderOf } from '../../shared/vscode/documents';
import { childOf, placeOf } from '../../shared/vscode/uris';
import { withRemoteModes } from '../operations';
import type { UploadSource } from '../upload';

const { Directory, SymbolicLink } = vscode.FileType;

/** The file or folder at `uri`, as it would be uploaded to `path`. */
export async function filesUnder(
  uri: vscode.Uri,
  path: string,
  signal?: AbortSignal,
): Promise<UploadSource> {
  const found: UploadSource = { files: [], emptyFolders: [], folderModes: new Map(), skipped: [] };
  const top = folderOf(uri);
  const reader = readerOf(top);

  async function visit(at: vscode.Uri, to: string): Promise<void> {
    const one = await follow(reader, posix.relative(top.path, at.path) || '.');
    if (one.kind === 'file') {
      const { file } = one;
      found.files.push({ ...file, mode: file.isModeAssumed ? 0o600 : file.mode, path: to });
    } else if (one.kind === 'folder') await visitFolder(at, to, one.mode);
    else {
      // It tells why, if the thing can't be read at all.
      await vscode.workspace.fs.stat(at);
      found.skipped.push({ path: to, reason: 'It is neither a file nor a folder.' });
    }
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

/** The same for a cluster's files, whose modes the editor doesn't tell. */
export async function filesOnCluster(
  cluster: Cluster,
  uri: vscode.Uri,
  name: string,
  signal?: AbortSignal,
): Promise<UploadSource> {
  const remotePathOf = (path: string): string =>
    placeOf(childOf(uri, path.slice(name.length))).path;
  return withRemoteModes(cluster, await filesUnder(uri, name, signal), remotePathOf, signal);
}
