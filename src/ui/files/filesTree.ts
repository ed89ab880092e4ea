import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import { Emitter } from '../../base/emitter';
import { messageOf } from '../../base/errors';
import { distinctBy } from '../../base/lists';
import type { Workbench } from '../../workflows/workbench';
import { remembered } from '../remembered';
import { ERROR } from '../views/notices';
import { toTreeItem } from '../views/treeItem';
import { entryRow, sorted, topRows, workspaceRows, type FileRow } from './fileRows';
import type { RemoteFileSystem } from './fileSystem';
import { remotePlace, type RemotePlace } from './uris';

/** More make the view slow to open. */
const FIRST_ROWS = 2000;

/** The Files view. Unlike the others it has no snapshot: a folder is listed when it is opened. */
export class FilesTree implements vscode.Disposable {
  /** The editor knows a row by the object that it was given. */
  private held: readonly FileRow[] = [];
  private latest: readonly FileRow[] = [];
  private readonly shownInFull = new Set<string>();
  private readonly changes = new Emitter<FileRow | undefined>();
  /** With the row that changed, or none for all. */
  readonly onDidChange = this.changes.event;
  private readonly following: vscode.Disposable;

  constructor(
    private readonly workbench: Workbench,
    private readonly fileSystem: RemoteFileSystem,
    private readonly memory: vscode.Memento,
  ) {
    const redraw = (): void => this.redrawChanged();
    this.following = vscode.Disposable.from(
      workbench.clusters.onDidChange(redraw),
      vscode.workspace.onDidChangeWorkspaceFolders(redraw),
      fileSystem.onDidChangeFile((events) => {
        if (events.some(({ type }) => type !== vscode.FileChangeType.Changed)) this.refresh();
      }),
    );
  }

  refresh(): void {
    this.changes.fire(undefined);
  }

  /** `row` is the one that stands for the rest of its folder. */
  showAll(row: FileRow): void {
    this.shownInFull.add(row.id);
    this.refresh();
  }

  async setAdded({ cluster, path }: RemotePlace, isAdded: boolean): Promise<void> {
    const others = this.added.filter((place) => place.cluster !== cluster || place.path !== path);
    await this.keepAdded(isAdded ? [...others, { cluster, path }] : others);
  }

  /** For a cluster that is renamed. */
  async moveAdded(from: string, to: string): Promise<void> {
    const moved = this.added.map((old) => (old.cluster === from ? { ...old, cluster: to } : old));
    await this.keepAdded(distinctBy(moved, ({ cluster, path }) => `${cluster}\n${path}`));
  }

  async getChildren(parent?: FileRow): Promise<FileRow[]> {
    if (parent?.children)
      return [...(this.roots().find(({ id }) => id === parent.id)?.children ?? [])];
    if (parent) return this.list(parent);
    for (const { connection } of this.workbench.clusters.all) {
      // Its failure shows in the snapshot.
      if (connection.state.status === 'idle') connection.resume().catch(() => undefined);
    }
    this.held = this.latest = this.roots();
    return [...this.held];
  }

  getTreeItem(row: FileRow): vscode.TreeItem {
    const { uri, isFolder = false } = row;
    const item = toTreeItem(row, isFolder);
    item.tooltip ??= row.path;
    item.resourceUri = uri;
    if (uri && !isFolder) item.command = { command: 'vscode.open', title: '', arguments: [uri] };
    return item;
  }

  dispose(): void {
    this.following.dispose();
  }

  private get added(): readonly RemotePlace[] {
    return remembered(this.memory, 'addedFolders').get() ?? [];
  }

  private async keepAdded(places: RemotePlace[]): Promise<void> {
    await remembered(this.memory, 'addedFolders').set(places);
    this.refresh();
  }

  /** Drawing a row lists its open folders again, and the editor drops keys meant for them. */
  private redrawChanged(): void {
    const before = this.latest;
    this.latest = this.roots();
    if (!lookAlike(this.held, this.latest)) {
      this.refresh();
      return;
    }
    for (const [index, row] of this.held.entries()) {
      if (!lookAlike(before[index]?.children, this.latest[index]?.children)) this.changes.fire(row);
    }
  }

  private roots(): FileRow[] {
    const sections = this.workbench.clusters.all.map(({ snapshot, config: { name } }) => {
      const added = this.added.filter(({ cluster }) => cluster === name).map(({ path }) => path);
      const children = topRows(snapshot, added);
      return { id: name, label: name, icon: { id: 'server' }, cluster: name, children };
    });
    const [first, second] = sections;
    return first ? [...(second ? sections : first.children), ...workspaceRows()] : [];
  }

  private async list({ id, uri }: FileRow): Promise<FileRow[]> {
    if (!uri) return [];
    try {
      const entries = await (
        remotePlace(uri) ? this.fileSystem : vscode.workspace.fs
      ).readDirectory(uri);
      const rest = {
        id: `${id}\0/rest`,
        label: `Show all ${entries.length.toLocaleString()}`,
        icon: { id: 'ellipsis' },
        command: 'hpc.menu.showAllFiles',
      };
      const isCut = entries.length > FIRST_ROWS && !this.shownInFull.has(rest.id);
      const rows = sorted(entries)
        .slice(0, isCut ? FIRST_ROWS : undefined)
        .map((entry) => entryRow(id, uri, entry));
      return isCut ? [...rows, rest] : rows;
    } catch (error) {
      const label = messageOf(error);
      return [{ id: `${id}\0/error`, label, tooltip: label, icon: ERROR }];
    }
  }
}

function lookAlike(some: readonly FileRow[] = [], others: readonly FileRow[] = []): boolean {
  const looksOf = ({ id, label }: FileRow): string[] => [id, label];
  return isDeepStrictEqual(some.map(looksOf), others.map(looksOf));
}
