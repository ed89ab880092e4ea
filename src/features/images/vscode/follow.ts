import { dialogs } from '../../shared/vscode/dialogs';
import { notify, runCommand } from '../../shared/vscode/messages';
import type { ImageContext } from '../context';
import { waitForBuild, type StartedBuild } from '../run';

/** Waits for a build, then offers what can be done with the result. */
export async function announceWhenReady(
  { workbench }: { readonly workbench: ImageContext },
  build: StartedBuild,
): Promise<void> {
  const { image, message } = await waitForBuild(workbench, dialogs, build);
  const row = { cluster: build.cluster.config.name, image };
  notify('Information', message, {
    'Open Shell': runCommand('hpc.menu.openImageShell', row),
    'New Job Script': runCommand('hpc.menu.newImageScript', row),
  });
}
