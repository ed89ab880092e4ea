import * as vscode from 'vscode';
import type { Topic } from '../../cluster/cluster';
import { plainText } from '../plainText';
import type { Row, ViewContent } from './row';
import { toTreeItem } from './treeItem';

/** A native tree view that draws whatever content it is given. */
class Tree implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  readonly view: vscode.TreeView<Row>;
  private rows: readonly Row[] = [];
  private drawn = '';
  /** The latest `expand` of each row. The editor may hold an older row that looks the same. */
  private expanders = new Map<string, Row['expand']>();
  private readonly opened = new Set<string>();
  private readonly changes = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changes.event;

  constructor(
    id: string,
    /** Called when the view is shown. The first content has been drawn once it resolves. */
    private readonly start: () => Promise<unknown>,
    { canSelectMany = false } = {},
  ) {
    this.view = vscode.window.createTreeView(id, { treeDataProvider: this, canSelectMany });
  }

  draw({ rows, message }: ViewContent): void {
    // Drawing again closes an open hover, and orphans the rows that an open menu refers to.
    this.expanders = new Map();
    const content = JSON.stringify([this.looksOf(rows), message]);
    if (content === this.drawn) return;
    this.drawn = content;
    this.rows = rows;
    this.view.message = message && plainText(message);
    this.changes.fire(undefined);
  }

  async getChildren(parent?: Row): Promise<Row[]> {
    await this.start();
    if (!parent?.expand) return [...(parent ? (parent.children ?? []) : this.rows)];
    this.opened.add(parent.id);
    return [...(this.expanders.get(parent.id) ?? parent.expand)()];
  }

  getTreeItem(row: Row): vscode.TreeItem {
    return toTreeItem(row, row.expand !== undefined);
  }

  dispose(): void {
    this.view.dispose();
    this.changes.dispose();
  }

  /** All that the editor has been shown of these rows, or would be. */
  private looksOf(rows: readonly Row[]): unknown[] {
    return rows.map(({ children, expand, ...row }) => {
      if (expand) this.expanders.set(row.id, expand);
      const shown = children ?? (this.opened.has(row.id) ? expand?.() : undefined);
      return [{ ...row, job: undefined }, shown && this.looksOf(shown)];
    });
  }
}

export type Trees = Readonly<Record<Topic, Tree>>;

export function createTrees(start: () => Promise<unknown>): Trees {
  return {
    partitions: new Tree('hpc.clusters', start),
    jobs: new Tree('hpc.jobs', start, { canSelectMany: true }),
    storage: new Tree('hpc.storage', start),
    images: new Tree('hpc.images', start),
  };
}
