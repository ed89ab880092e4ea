import * as vscode from 'vscode';
import { coalesce } from '../../../base/async';
import type { Disposable } from '../../../base/emitter';
import { messageOf } from '../../../base/errors';
import { distinctBy } from '../../../base/lists';
import type { Clusters } from '../../../cluster/clusters';
import { remembered, type Memory } from '../../shared/remembered';
import { ERROR } from '../../shared/vscode/notices';
import type { Tree } from '../../shared/vscode/tree';
import { remotePlace, type RemotePlace } from '../../shared/vscode/uris';
import { folderRows, topIdOf, topRows, workspaceRows, type FileRow } from './fileRows';
import type { RemoteFileSystem } from './fileSystem';

/** The Files view. Unlike the others it has no snapshot: a folder is listed when it is opened. */
export class FilesTree implements vscode.Disposable {
  private tree: Tree<FileRow> | undefined;
  /** The rows in each folder that has been opened, by the id of its own row. */
  private listings = new Map<string, readonly FileRow[]>();
  private top = '';
  private readonly closed = new Set<string>();
  private readonly shownInFull = new Set<string>();
  private readonly listAgain = coalesce(() => this.listOpenFolders());
  private readonly following: Disposable[];

  constructor(
    private readonly clusters: Clusters,
    private readonly fileSystem: RemoteFileSystem,
    private readonly memory: Memory,
  ) {
    this.following = [
      clusters.onDidChange(() => this.drawIfTopChanged()),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.drawIfTopChanged()),
      fileSystem.onDidChangeFile((events) => {
        if (events.some(({ type }) => type !== vscode.FileChangeType.Changed)) this.refresh();
      }),
    ];
  }

  showIn(tree: Tree<FileRow>): void {
    this.tree = tree;
    this.following.push(
      tree.view.onDidChangeVisibility(() => this.resumeLogins()),
      tree.view.onDidCollapseElement(({ element }) => this.closed.add(element.id)),
      tree.view.onDidExpandElement(({ element }) => this.closed.delete(element.id)),
    );
    this.drawIfTopChanged();
  }

  refresh(): void {
    void vscode.window.withProgress({ location: { viewId: 'hpc.files' } }, this.listAgain);
  }

  /** The selection if the row is part of it, as the focus moves without it. */
  selectionAt(row: FileRow | undefined): readonly (FileRow | undefined)[] {
    const selection = this.tree?.view.selection ?? [];
    return row && selection.includes(row) ? selection : [row];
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

  /** Reads what the view needs to show the rows in `parent`. */
  async load(parent?: FileRow): Promise<void> {
    if (!parent) this.resumeLogins();
    // A listing that a refresh overtook may be out of date, and goes with the old ones.
    while (parent?.isFolder && !this.listings.has(parent.id)) {
      const { listings } = this;
      listings.set(parent.id, await this.list(parent));
    }
  }

  dispose(): void {
    vscode.Disposable.from(...this.following).dispose();
  }

  private get added(): readonly RemotePlace[] {
    return remembered(this.memory, 'addedFolders').get() ?? [];
  }

  private async keepAdded(places: RemotePlace[]): Promise<void> {
    await remembered(this.memory, 'addedFolders').set(places);
    this.drawIfTopChanged();
  }

  private resumeLogins(): void {
    if (!this.tree?.view.visible) return;
    for (const { connection } of this.clusters.all) {
      // Its failure shows in the snapshot.
      if (connection.state.status === 'idle') connection.resume().catch(() => undefined);
    }
  }

  /** Most changes of a cluster are to its jobs. */
  private drawIfTopChanged(): void {
    const rows = this.roots();
    const all = rows.flatMap((row) => [row, ...(row.children ?? [])]);
    const top = JSON.stringify(all.map(({ id, label }) => [id, label]));
    if (!this.tree || top === this.top) return;
    this.top = top;
    // A folder that comes back, as after a new login, is listed again.
    const ids = new Set(all.map(({ id }) => id));
    for (const id of this.listings.keys()) if (!ids.has(topIdOf(id))) this.listings.delete(id);
    this.tree.draw({ rows });
  }

  /** The view keeps its rows until all have been read. A closed folder waits until it is opened. */
  private async listOpenFolders(): Promise<void> {
    const open = this.openFolders(this.roots());
    this.listings = new Map(
      await Promise.all(open.map(async (row) => [row.id, await this.list(row)] as const)),
    );
    this.tree?.draw({ rows: this.roots() });
  }

  private openFolders(rows: readonly FileRow[]): FileRow[] {
    return rows.flatMap((row) => {
      if (row.children) return this.openFolders(row.children);
      const listing = this.closed.has(row.id) ? undefined : this.listings.get(row.id);
      return listing ? [row, ...this.openFolders(listing)] : [];
    });
  }

  private withListing(row: FileRow): FileRow {
    return row.isFolder ? { ...row, expand: () => this.listings.get(row.id) } : row;
  }

  private roots(): FileRow[] {
    const sections = this.clusters.all.map(({ snapshot, config: { name } }) => {
      const added = this.added.filter(({ cluster }) => cluster === name).map(({ path }) => path);
      const children = topRows(snapshot, added).map((row) => this.withListing(row));
      return { id: name, label: name, icon: { id: 'server' }, cluster: name, children };
    });
    const [first, second] = sections;
    const local = workspaceRows().map((row) => this.withListing(row));
    return first ? [...(second ? sections : first.children), ...local] : [];
  }

  private async list({ id, uri }: FileRow): Promise<FileRow[]> {
    if (!uri) return [];
    try {
      const entries = await (
        remotePlace(uri) ? this.fileSystem : vscode.workspace.fs
      ).readDirectory(uri);
      return folderRows(id, uri, entries, this.shownInFull).map((row) => this.withListing(row));
    } catch (error) {
      const label = messageOf(error);
      return [{ id: `${id}\0/error`, label, tooltip: label, icon: ERROR }];
    }
  }
}
