import { setImmediate, setTimeout } from 'node:timers/promises';
import * as vscode from 'vscode';
import { coalesce } from '../../../base/async';
import type { Topic } from '../../../cluster/cluster';
import type { Row, ViewContent } from '../row';
import { DrawnRows, type Parent } from './drawnRows';
import { plainText } from './plainText';
import { toTreeItem } from './treeItem';

/** The editor puts off a change that comes within 200 ms of the last, and doesn't say until when. */
const DEBOUNCE_MS = 200;

/** Stands in for a row in a `reveal` that is stopped before it shows anything. */
class Probe<R> {
  constructor(readonly parent: Promise<Parent<R>>) {}
}

const STOPPED = new Error('A probe is never shown.');

interface TreeOptions<R> extends Omit<vscode.TreeViewOptions<R>, 'treeDataProvider'> {
  /** Called before the rows in `parent` are shown. They have been drawn once it resolves. */
  readonly load: (parent: Parent<R>) => Promise<unknown>;
  readonly toItem?: (row: R) => vscode.TreeItem;
}

/** A native tree view that draws whatever content it is given, and redraws only what changed. */
export class Tree<R extends Row = Row> implements vscode.Disposable {
  readonly view: vscode.TreeView<R>;
  private readonly rows = new DrawnRows<R>();
  private message: string | undefined;
  private readonly changes = new vscode.EventEmitter<R[] | undefined>();
  private readonly catchUp = coalesce(() => this.redraw());

  constructor(id: string, { load, toItem = toTreeItem, ...options }: TreeOptions<R>) {
    const treeDataProvider: vscode.TreeDataProvider<R> = {
      onDidChangeTreeData: this.changes.event,
      getChildren: async (parent) => {
        await load(parent);
        return [...this.rows.childrenOf(parent)];
      },
      getParent: (row: R | Probe<R>) =>
        row instanceof Probe ? row.parent : this.rows.parentOf(row),
      getTreeItem: (row: R | Probe<R>) =>
        row instanceof Probe ? Promise.reject(STOPPED) : toItem(row),
    };
    this.view = vscode.window.createTreeView(id, { ...options, treeDataProvider });
  }

  draw({ rows, message }: ViewContent<R>): void {
    this.rows.latest = rows;
    this.message = message && plainText(message);
    void this.catchUp();
  }

  dispose(): void {
    this.view.dispose();
    this.changes.dispose();
  }

  private async redraw(): Promise<void> {
    await this.resolve(Promise.resolve(undefined));
    const changed = this.rows.update();
    const hasNewMessage = (this.view.message ?? '') !== (this.message ?? '');
    if (changed.length > 0) {
      this.keepRowsKnown(changed);
      this.changes.fire(changed.every((row) => row !== undefined) ? changed : undefined);
    }
    if (hasNewMessage) this.view.message = this.message;
    if (changed.length === 0 && !hasNewMessage) return;
    await setTimeout(DEBOUNCE_MS);
    // On a busy machine, timers that are due together may run in any order.
    await setImmediate();
  }

  /**
   * The extension host forgets all rows below a changed one until the window asks for them again,
   * a round trip for each level. A click in between would come with no row. So the host is made to
   * read each level in a tick of its own, after it has forgotten and before it takes any message.
   */
  private keepRowsKnown(changed: readonly Parent<R>[]): void {
    let turn: Promise<Parent<R>> = Promise.resolve(undefined);
    for (const row of changed.flatMap((parent) => this.rows.firstRowsBelow(parent))) {
      turn = turn.then(() => new Promise<R>((next) => process.nextTick(next, row)));
      void this.resolve(turn);
    }
  }

  /**
   * Only `reveal` makes the host read rows. It waits for earlier redraws to end, reads the levels
   * down to the probe's parent, and stops at the probe, so nothing scrolls or takes the focus.
   */
  private async resolve(parent: Promise<Parent<R>>): Promise<void> {
    try {
      await this.view.reveal(new Probe(parent) as unknown as R);
    } catch (error) {
      if (error !== STOPPED) throw error;
    }
  }
}

export type Trees = Readonly<Record<Topic, Tree>>;

export function createTrees(load: () => Promise<unknown>): Trees {
  return {
    partitions: new Tree('hpc.clusters', { load }),
    jobs: new Tree('hpc.jobs', { load, canSelectMany: true }),
    storage: new Tree('hpc.storage', { load }),
    images: new Tree('hpc.images', { load }),
  };
}
