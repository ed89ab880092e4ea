// A cluster's files as the source of a copy, which goes by way of this computer.
import { posix } from 'node:path';
import type * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import { entriesAt } from '../../../remote/files/look';
import { childOf, placeOf } from '../../shared/vscode/uris';
import { upload } from '../upload';
import { filesUnder, type Found } from './localFiles';

/** The editor tells no modes, so the cluster is asked: a private file has to stay private. */
export async function filesOn(
  cluster: Cluster,
  uri: vscode.Uri,
  name: string,
  signal?: AbortSignal,
): Promise<Found> {
  const sourceOf = (path: string): string => placeOf(childOf(uri, path.slice(name.length))).path;
  const found = await filesUnder(uri, name, signal);
  const folders = [...found.folderModes.keys()];
  const paths = [...found.files.map(({ path }) => path), ...folders];
  const entries = await cluster.run(entriesAt(paths.map(sourceOf)), signal);
  const modeOf = (path: string): number | undefined => entries.get(sourceOf(path))?.mode;
  return {
    ...found,
    files: found.files.map((file) => ({ ...file, mode: modeOf(file.path) ?? 0o600 })),
    folderModes: new Map(folders.map((path) => [path, modeOf(path) ?? 0o700])),
  };
}

/** The Explorer's Copy and Paste. Left to the editor, the copy would be open to all. */
export async function copyAs(
  from: Cluster,
  uri: vscode.Uri,
  to: Cluster,
  path: string,
): Promise<void> {
  const { files, folderModes, skipped } = await filesOn(from, uri, posix.basename(path));
  const copies = files.map((file) => ({ ...file, modifiedMs: undefined }));
  await upload(to, posix.dirname(path), copies, { folderModes });
  const [first] = skipped;
  if (!first) return;
  const others = skipped.length > 1 ? ` and ${skipped.length - 1} more` : '';
  throw new HpcError('bad-input', `The copy lacks ${first.path}${others}. ${first.reason}`, {
    nextStep: 'Copy the rest in a terminal on the cluster.',
  });
}
