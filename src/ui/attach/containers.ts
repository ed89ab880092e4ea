import { posix } from 'node:path';
import type * as vscode from 'vscode';
import { HpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { entriesAt } from '../../storage/files/look';
import { isSameVersion } from '../../transfer/items';
import { asStepOf } from '../../workflows/files/progress';
import { upload } from '../../workflows/files/upload';
import type { Services } from '../commands/command';
import { pickCluster } from '../commands/pickers';
import { rootOf, saveEdits } from '../documents';
import { filesUnder } from '../files/localFiles';
import { answered, confirm } from '../messages';
import { withCancellableProgress } from '../progress';
import { confirmRoom } from '../storage/warnings';
import { clusterFolderOf, placeOnCluster } from '../submit/places';
import { checkTrusted } from '../workspaceFiles';

export interface ImageOnCluster {
  readonly cluster: Cluster;
  readonly container: string;
}

/** Where a right-clicked image or EDF is on a cluster. One from elsewhere goes into its project. */
export async function bringToCluster(
  { workbench }: Services,
  uri: vscode.Uri,
): Promise<ImageOnCluster> {
  checkTrusted();
  await saveEdits(uri);
  const place = await placeOnCluster(workbench, uri);
  if (place) return { cluster: place.cluster, container: place.path };

  const cluster = await pickCluster(workbench);
  const { root, path } = rootOf(uri);
  const folder = await clusterFolderOf(workbench, cluster, root);
  const container = posix.join(folder, path);
  const [file] = (await filesUnder(uri, path)).files;
  if (file?.path !== path) {
    throw new HpcError('bad-input', `${path} is not a file.`, {
      nextStep: 'Choose an image or an EDF.',
    });
  }

  const there = (await cluster.run(entriesAt([container]))).get(container);
  if (there && isSameVersion(file, there)) return { cluster, container };
  if (there) {
    const question = `${cluster.config.name} has another version of ${path}.`;
    const choice = await answered(confirm(question, container, 'Replace It', 'Use That One'));
    if (choice === 'Use That One') return { cluster, container };
  }
  await confirmRoom(cluster, folder, { bytes: file.size, files: 1 });
  await withCancellableProgress(`Uploading ${path}`, (progress) =>
    upload(cluster, folder, [file], asStepOf(progress)),
  );
  return { cluster, container };
}
