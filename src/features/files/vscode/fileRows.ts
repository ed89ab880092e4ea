import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { Snapshot } from '../../../cluster/cluster';
import { areasOf, HOME, type Area } from '../../../cluster/storage/areas';
import { tagsFor, type Row } from '../../shared/row';
import { childOf, remotePlace, remoteUri } from '../../shared/vscode/uris';

const BY_NAME = new Intl.Collator(undefined, { numeric: true });
/** More make the view slow to open. */
const FIRST_ROWS = 2000;

export interface FileRow extends Row {
  /** On a cluster or in the workspace. */
  readonly uri?: vscode.Uri;
  readonly isFolder?: boolean;
  readonly children?: readonly FileRow[];
}

/** Home is known from the login on, and the other areas once their quotas have been read. */
function knownAreas({ connection, storage }: Snapshot): Area[] {
  if (storage.last?.value.length) return areasOf(storage.last.value);
  return 'account' in connection ? [{ name: HOME, path: connection.account.home }] : [];
}

/** The folders that a cluster's files are shown under: its areas, and those that the user added. */
export function topRows(snapshot: Snapshot, added: readonly string[]): FileRow[] {
  const cluster = snapshot.config.name;
  const { status } = snapshot.connection;
  if (status !== 'connected') {
    const row = { id: `${cluster}/connect`, cluster };
    return status === 'connecting'
      ? [{ ...row, label: 'Connecting…', icon: { id: 'loading~spin' } }]
      : [
          {
            ...row,
            label: 'Connect to see your files',
            icon: { id: 'plug' },
            command: 'hpc.connect',
          },
        ];
  }
  const rowFor = (label: string, path: string, icon: string, tag: string): FileRow => ({
    id: `${cluster}/${tag}/${path}`,
    label,
    description: path,
    icon: { id: icon },
    tags: ['remote', 'folder', tag],
    uri: remoteUri(cluster, path),
    isFolder: true,
    cluster,
    path,
  });
  return [
    ...knownAreas(snapshot).map(({ name, path }) =>
      rowFor(name, path, name === HOME ? 'home' : 'database', 'top'),
    ),
    ...added.map((path) => rowFor(posix.basename(path) || path, path, 'pinned', 'added')),
  ];
}

/** The workspace is there so that a download has somewhere to be dropped. */
export function workspaceRows(): FileRow[] {
  return (vscode.workspace.workspaceFolders ?? [])
    .filter(({ uri }) => !remotePlace(uri))
    .map(({ name, uri }) => ({
      id: `workspace/${uri.toString()}`,
      label: name,
      description: 'workspace',
      tooltip: 'Drop files from the cluster here to download them.',
      icon: { id: 'device-desktop' },
      tags: ['local'],
      uri,
      isFolder: true,
    }));
}

/** The id of the area, added folder or workspace folder that a row is in. */
export function topIdOf(id: string): string {
  return id.split('\0', 1)[0] ?? id;
}

/** Folders first, and numbers in their order. A long list ends in a row that stands for the rest. */
export function folderRows(
  id: string,
  folder: vscode.Uri,
  entries: [string, vscode.FileType][],
  shownInFull: ReadonlySet<string>,
): FileRow[] {
  const rank = (type: vscode.FileType): number => (type & vscode.FileType.Directory ? 0 : 1);
  const rest = {
    id: `${id}\0/rest`,
    label: `Show all ${entries.length.toLocaleString()}`,
    icon: { id: 'ellipsis' },
    command: 'hpc.menu.showAllFiles',
  };
  const isCut = entries.length > FIRST_ROWS && !shownInFull.has(rest.id);
  const rows = entries
    .sort(([a, one], [b, other]) => rank(one) - rank(other) || BY_NAME.compare(a, b))
    .slice(0, isCut ? FIRST_ROWS : undefined)
    .map((entry) => entryRow(id, folder, entry));
  return isCut ? [...rows, rest] : rows;
}

function entryRow(
  parentId: string,
  folder: vscode.Uri,
  [name, type]: [string, vscode.FileType],
): FileRow {
  const uri = childOf(folder, name);
  const place = remotePlace(uri);
  const isFolder = (type & vscode.FileType.Directory) !== 0;
  return {
    ...place,
    id: `${parentId}\0${name}`,
    label: name,
    description: type & vscode.FileType.SymbolicLink ? 'link' : undefined,
    tooltip: uri.path,
    tags: place ? tagsFor({ remote: true, entry: true, folder: isFolder }) : ['local'],
    uri,
    isFolder,
  };
}
