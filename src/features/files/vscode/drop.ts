import * as vscode from 'vscode';
import { inMemory } from '../../../remote/transfer/items';
import { childOf, placeOf, remotePlace } from '../../shared/vscode/uris';
import { downloadTo } from './download';
import type { FileRow } from './fileRows';
import { moveInto } from './manage';
import { pathsByCluster } from './pickers';
import type { FileCommandContext } from './start';
import { uploadable, uploadTo, type Uploadable } from './upload';

/** Within a cluster a drop moves. Between a cluster and anywhere else it copies. */
export async function drop(
  context: FileCommandContext,
  target: FileRow | undefined,
  data: vscode.DataTransfer,
): Promise<void> {
  if (!target?.uri) return;
  const { clusters } = context.workbench;
  const folder = target.isFolder ? target.uri : childOf(target.uri, '..');
  const to = remotePlace(folder);
  const { uris, contents } = await unpack(data);
  if (!to) {
    for (const [cluster, paths] of pathsByCluster(clusters, uris)) {
      await downloadTo(context, cluster, paths, folder);
    }
    return;
  }
  const cluster = clusters.get(to.cluster);
  const moved = uris.filter((uri) => remotePlace(uri)?.cluster === to.cluster);
  const copied = uris
    .filter((uri) => !moved.includes(uri))
    .map((uri) => uploadable(uri, remotePlace(uri) && clusters.get(placeOf(uri).cluster)));
  const paths = moved.map((uri) => placeOf(uri).path);
  await moveInto(cluster, paths, to.path);
  const items = [...copied, ...contents];
  if (items.length > 0) await uploadTo(context, cluster, items, to.path);
}

/** A browser hands over a file's content, and not where it is. */
async function unpack(
  data: vscode.DataTransfer,
): Promise<{ uris: vscode.Uri[]; contents: Uploadable[] }> {
  const list = (await data.get('text/uri-list')?.asString()) ?? '';
  const listed = list.split(/\r?\n/).filter((line) => line && !line.startsWith('#'));
  const dropped = [...data].flatMap(([, item]) => item.asFile() ?? []);
  if (!dropped[0]) return { uris: listed.map((text) => vscode.Uri.parse(text)), contents: [] };
  const contents = dropped
    .filter(({ uri }) => !uri)
    .map(async (file): Promise<Uploadable> => {
      const files = [{ ...inMemory(await file.data()), path: file.name }];
      const source = { files, emptyFolders: [], folderModes: new Map(), skipped: [] };
      return { name: file.name, find: () => Promise.resolve(source) };
    });
  return { uris: dropped.flatMap(({ uri }) => uri ?? []), contents: await Promise.all(contents) };
}
