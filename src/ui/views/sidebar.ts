import * as vscode from 'vscode';
import type { Topic } from '../../cluster/cluster';
import type { JobEntry } from '../../ssh/config/entry';
import type { Workbench } from '../../workflows/workbench';
import { clustersView } from './clustersView';
import { jobsView } from './jobsView';
import { storageView } from './storageView';
import { Tree } from './tree';

export function createSidebar(workbench: Workbench): vscode.Disposable {
  const { clusters } = workbench;
  const trees: Record<Topic, Tree> = {
    partitions: new Tree('hpc.clusters'),
    jobs: new Tree('hpc.jobs', { canSelectMany: true }),
    storage: new Tree('hpc.storage'),
  };
  const topics = Object.keys(trees) as Topic[];
  let aliases: readonly JobEntry[] = [];

  function draw(): void {
    const snapshots = clusters.all.map((cluster) => cluster.snapshot);
    trees.partitions.draw(clustersView(snapshots, clusters.problems));
    trees.jobs.draw(jobsView(snapshots, aliases));
    trees.storage.draw(storageView(snapshots));
  }

  async function readAliases(): Promise<void> {
    aliases = await workbench.sshConfig.entries('job');
    draw();
  }

  function watchVisible(): void {
    clusters.watch(new Set(topics.filter((topic) => trees[topic].view.visible)));
    void workbench.quietly(readAliases());
  }

  draw();
  watchVisible();
  return vscode.Disposable.from(
    clusters.onDidChange(draw),
    workbench.sshConfig.onDidChange(() => void workbench.quietly(readAliases())),
    ...Object.values(trees).flatMap((tree) => [
      tree,
      tree.view.onDidChangeVisibility(watchVisible),
    ]),
  );
}
