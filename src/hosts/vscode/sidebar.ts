import * as vscode from 'vscode';
import { debounce, coalesce } from '../../base/async';
import type { Topic } from '../../cluster/cluster';
import { withApps } from '../../features/apps/vscode/rows';
import { attachedEntries } from '../../features/attach/aliases';
import { withPresets } from '../../features/attach/vscode/presetRows';
import { imagesView } from '../../features/images/vscode/imagesView';
import type { JobBoard } from '../../features/jobs/vscode/jobBoard';
import { clustersView } from '../../features/setup/vscode/clustersView';
import { setContext } from '../../features/shared/vscode/contextKeys';
import type { Trees } from '../../features/shared/vscode/tree';
import { storageView } from '../../features/storage/vscode/storageView';
import type { Workbench } from '../../features/workbench';
import type { JobEntry } from '../../remote/config/entry';

export interface Sidebar extends vscode.Disposable {
  /** Resolves once the views have what was last known. No view starts a login before that. */
  readonly firstDraw: Promise<void>;
}

/** Keeps the views drawn, and tells the clusters which of them are in sight. */
export function feedSidebar(
  workbench: Workbench,
  trees: Trees,
  jobBoard: JobBoard,
  runs: vscode.TreeView<unknown>,
): Sidebar {
  const { clusters, history } = workbench;
  const topics = Object.keys(trees) as Topic[];
  let hasRecalled = false;
  let aliases: readonly JobEntry[] = [];

  const drawJobs = coalesce(async () => {
    // A damaged file must not hide the queue.
    const apps = await workbench.apps.all().catch(() => []);
    setContext('hpc.hasApp', apps.length > 0);
    trees.jobs.draw(withApps(await jobBoard.content(aliases), clusters.all, apps));
  });

  function draw(): void {
    if (!hasRecalled) return;
    const snapshots = clusters.all.map((cluster) => cluster.snapshot);
    const { all: presets } = workbench.settings.presets();
    trees.partitions.draw(
      withPresets(clustersView(snapshots, clusters.problems), snapshots, presets),
    );
    void workbench.quietly(drawJobs());
    trees.storage.draw(storageView(clusters.all.map((cluster) => cluster.shown)));
    trees.images.draw(imagesView(snapshots));
  }

  async function readAliases(): Promise<void> {
    aliases = await attachedEntries(workbench.sshConfig);
    setContext('hpc.hasAttachedJob', aliases.length > 0);
    draw();
  }

  function watchVisible(): void {
    const visible = topics.filter((topic) => trees[topic].view.visible);
    clusters.watch(new Set(runs.visible ? [...visible, 'jobs'] : visible));
    void workbench.quietly(readAliases());
  }

  /** Also when a view comes into sight, as another window may have read the cluster since. */
  const drawAndWatch = coalesce(async (): Promise<void> => {
    const recalls = clusters.all.flatMap((one) => [history.of(one).recall(), one.storage.recall()]);
    await workbench.quietly(Promise.all(recalls));
    hasRecalled = true;
    await workbench.quietly(drawJobs());
    draw();
    // Starting ssh takes time from the editor's own thread.
    setImmediate(watchVisible);
  });
  const onVisibility = (): void => void drawAndWatch();

  const redraw = debounce(draw);
  const following = vscode.Disposable.from(
    redraw,
    clusters.onDidChange(redraw),
    jobBoard.onDidChange(redraw),
    workbench.apps.onDidChange(redraw),
    vscode.workspace.onDidChangeConfiguration(
      (event) => event.affectsConfiguration('hpc.presets') && draw(),
    ),
    workbench.sshConfig.onDidChange(() => void workbench.quietly(readAliases())),
    runs.onDidChangeVisibility(onVisibility),
    ...Object.values(trees).map(({ view }) => view.onDidChangeVisibility(onVisibility)),
  );
  return Object.assign(following, { firstDraw: drawAndWatch() });
}
