import * as vscode from 'vscode';
import { inMemory } from '../../../remote/transfer/items';
import type { Services } from '../../shared/vscode/command';
import { childOf, remotePlace } from '../../shared/vscode/uris';
import { copyable } from './copy';
import { downloadTo } from './download';
import type { FileRow } from './fileRows';
import { moveInto } from './manage';
import { uploadable, uploadTo, type Uploadable } from './upload';

/** Within a cluster a drop moves. Between a cluster and anywhere else it copies. */
export async function drop(
  services: Services,
  target: FileRow | undefined,
  data: vscode.DataTransfer,
): Promise<void> {
  if (!target?.uri) return;
  const { clusters } = services.workbench;
  const folder = target.isFolder ? target.uri : childOf(target.uri, '..');
  const to = remotePlace(folder);
  const { uris, unnamed } = await unpack(data);

  if (to) {
    const isHere = (uri: vscode.Uri): boolean => remotePlace(uri)?.cluster === to.cluster;
    const sourceAt = (uri: vscode.Uri): Uploadable => {
      const from = remotePlace(uri);
      return from ? copyable(clusters.get(from.cluster), uri) : uploadable(uri);
    };
    const items = [...uris.filter((uri) => !isHere(uri)).map(sourceAt), ...unnamed];
    await moveInto(services, uris.filter(isHere), folder);
    if (items.length > 0) await uploadTo(services, clusters.get(to.cluster), items, to.path);
    return;
  }
  const places = uris.flatMap((uri) => remotePlace(uri) ?? []);
  for (const name of new Set(places.map(({ cluster }) => cluster))) {
    const paths = places.filter(({ cluster }) => cluster === name).map(({ path }) => path);
    await downloadTo(services, clusters.get(name), paths, folder);
  }
}

/** A browser hands over a file's content, and not where it is. */
async function unpack(
  data: vscode.DataTransfer,
): Promise<{ uris: vscode.Uri[]; unnamed: Uploadable[] }> {
  const list = (await data.get('text/uri-list')?.asString()) ?? '';
  const listed = list.split(/\r?\n/).filter((line) => line && !line.startsWith('#'));
  const files = [...data].flatMap(([, item]) => item.asFile() ?? []);
  if (files.length === 0)
    return { uris: listed.map((text) => vscode.Uri.parse(text)), unnamed: [] };
  const unnamed = files
    .filter(({ uri }) => !uri)
    .map(async (file): Promise<Uploadable> => {
      const source = { ...inMemory(await file.data()), path: file.name };
      return {
        name: file.name,
        find: () =>
          Promise.resolve({
            files: [source],
            emptyFolders: [],
            folderModes: new Map(),
            skipped: [],
          }),
      };
    });
  return { uris: files.flatMap(({ uri }) => uri ?? []), unnamed: await Promise.all(unnamed) };
}
