import * as vscode from 'vscode';
import type { Cluster } from '../../../cluster/cluster';
import { isLive, isPending } from '../../../slurm/job';
import type { Project } from '../../runs/project/projects';
import type { Context } from '../../shared/context';
import { projectAt } from '../../submit/vscode/workspaceFiles';
import type { EditContext } from '../context';
import type { Occasion } from '../pace';
import { isOnLaptop } from '../projectFolders';
import { EditWatcher } from '../watcher';
import { EditList } from './list';
import { laptopUri } from './views';

/** A longer list waits for the next look, which is paced. */
const RECHECKED_UP_TO = 200;

function openProjects(): Promise<Project[]> {
  const { isTrusted, workspaceFolders = [] } = vscode.workspace;
  const folders = workspaceFolders.filter(
    ({ uri }) => isTrusted && isOnLaptop({ uri: uri.toString() }),
  );
  return Promise.all(folders.map(({ uri }) => projectAt(uri)));
}

/** Keeps the list up to date while someone is there to see it. It has no timer of its own. */
export function startEdits(
  context: EditContext & Pick<Context, 'clusters'>,
  { subscriptions }: vscode.ExtensionContext,
): EditWatcher {
  const { clusters } = context;
  const watcher = new EditWatcher(context, openProjects);
  function look(cluster: Cluster, occasion: Occasion): void {
    if (vscode.window.state.focused) void context.quietly(watcher.look(cluster, occasion));
  }
  function recheck(): void {
    const count = watcher.lists.flatMap(({ edits }) => edits).length;
    if (vscode.window.state.focused && count > 0 && count <= RECHECKED_UP_TO)
      void context.quietly(watcher.recheck());
  }
  function follow(cluster: Cluster): void {
    let wasRunning = false;
    cluster.connection.onDidChange(() => look(cluster, 'return'));
    cluster.jobs.onDidChange(() => {
      const jobs = cluster.jobs.reading.last?.value ?? [];
      const isRunning = jobs.some((job) => isLive(job) && !isPending(job));
      if (isRunning || wasRunning) look(cluster, 'poll');
      wasRunning = isRunning;
      // A submit reads the queue, and may have settled what is listed.
      recheck();
    });
  }
  let wasFocused = vscode.window.state.focused;
  clusters.all.forEach(follow);
  subscriptions.push(
    new EditList(watcher),
    clusters.onDidAdd(follow),
    clusters.onDidChange(() => watcher.keepOnly(clusters.all)),
    vscode.window.onDidChangeWindowState(({ focused }) => {
      const isBack = focused && !wasFocused;
      wasFocused = focused;
      if (!isBack) return;
      recheck();
      for (const cluster of clusters.all) look(cluster, 'return');
    }),
    vscode.workspace.onDidSaveTextDocument(({ uri }) => {
      const isListed = watcher.lists.some((list) =>
        list.edits.some(({ path }) => laptopUri(list, path).toString() === uri.toString()),
      );
      if (isListed) void context.quietly(watcher.recheck());
    }),
  );
  return watcher;
}
