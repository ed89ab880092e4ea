import { posix } from 'node:path';
import type * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import { entriesAt } from '../../../remote/files/look';
import { isSameVersion } from '../../../remote/transfer/items';
import { asStepOf } from '../../files/progress';
import { upload } from '../../files/upload';
import { filesUnder } from '../../files/vscode/localFiles';
import type { Services } from '../../shared/vscode/command';
import { dialogs } from '../../shared/vscode/dialogs';
import { rootOf, saveEdits } from '../../shared/vscode/documents';
import { answered, confirm } from '../../shared/vscode/messages';
import { pickCluster } from '../../shared/vscode/pickers';
import { withProgress } from '../../shared/vscode/progress';
import { confirmRoom } from '../../storage/questions';
import { clusterFolderOf, placeOnCluster } from '../../submit/vscode/places';
import { checkTrusted } from '../../submit/vscode/workspaceFiles';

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
  await confirmRoom(dialogs, cluster, folder, { bytes: file.size, files: 1 });
  await withProgress(`Uploading ${path}`, (progress) =>
    upload(cluster, folder, [file], asStepOf(progress)),
  );
  return { cluster, container };
}
