import { posix } from 'node:path';
import type { Cluster } from '../../../cluster/cluster';
import { reportSpace } from '../../files/cleanup';
import { confirmAndDelete } from '../../files/vscode/manage';
import type { Services } from '../../shared/vscode/command';
import { showingErrors } from '../../shared/vscode/messages';
import { withProgress } from '../../shared/vscode/progress';
import { Page } from './page';
import { drawSpace } from './spacePage';

/** "What Is Using My Space?" */
export async function showSpace(
  services: Services,
  cluster: Cluster,
  folder: string,
  page = new Page<string>(services),
): Promise<void> {
  await cluster.connect();
  const report = await withProgress(`Scanning ${folder}`, ({ signal }) =>
    reportSpace(services.workbench, cluster, folder, signal),
  );
  page.show({
    title: `Space in ${posix.basename(report.scan.path)} on ${cluster.config.name}`,
    draw: (handles) => drawSpace(report, handles),
    actions: {
      open: ([path = folder]) => showSpace(services, cluster, path, page),
      delete: (paths) =>
        confirmAndDelete(services, cluster, paths, () => {
          void showingErrors(services, showSpace(services, cluster, folder, page));
        }),
    },
  });
}
