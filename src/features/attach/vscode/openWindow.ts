import { toHpcError } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import { createFolders } from '../../../remote/files/change';
import { underHome } from '../../shared/remoteFolder';
import type { Services } from '../../shared/vscode/command';
import { ASKS_AGAIN } from '../../shared/terminal';
import { answered, confirm, notify } from '../../shared/vscode/messages';
import { clusterFolderOf } from '../../submit/vscode/places';
import { currentFolder, sendProject, sendProjectAround } from '../../submit/vscode/sendProject';
import type { Attached } from '../attach';
import { ROUTES } from '../routes';
import { wouldAskAgain } from '../aliasLogin';
import { applyChange, describeChange, offerHostSettings, separateServer } from './remoteSettings';
import { openRemoteWindow } from './remoteSsh';

/** The cluster's folder for the project in this window. Undefined where there is no project. */
export async function projectFolder(
  { workbench }: Services,
  cluster: Cluster,
): Promise<string | undefined> {
  const folder = currentFolder();
  return folder && clusterFolderOf(workbench, cluster, folder);
}

/** So that a new job's window opens on today's files. Returns the folder that has them. */
export async function sendProjectFirst(
  services: Services,
  cluster: Cluster,
  folder: string | undefined,
): Promise<string | undefined> {
  const sending =
    folder === undefined
      ? sendProject(services.workbench, cluster)
      : sendProjectAround(services.workbench, cluster, folder);
  return sending.catch(async (cause: unknown) => {
    const { kind, message } = toHpcError(cause);
    const detail = kind === 'cancelled' ? 'The window opens on what is there already.' : message;
    await answered(confirm('Attach without sending your changes?', detail, 'Attach'));
    return undefined;
  });
}

export function warnOfNodeSshd({ route }: Attached): void {
  const { warning } = ROUTES[route];
  if (warning) notify('Warning', warning);
}

/** With `mayAsk`, the window waits for the answer. */
async function keepJobsApart(
  { memory, workbench }: Services,
  cluster: Cluster,
  { alias, presetAlias, node }: Attached,
  mayAsk: boolean,
): Promise<void> {
  const isShared = (await workbench.sshConfig.entries('job')).some(
    (other) => other.host === cluster.config.host && other.node === node && other.alias !== alias,
  );
  const fix = isShared && separateServer(await cluster.connect(), presetAlias ?? alias);
  if (!fix) return;
  const risk = `You are attached to ${node} already.`;
  const remedy = `Remote-SSH may put the new window in that other job. To keep them apart, set ${describeChange(fix)}.`;
  if (!mayAsk) notify('Warning', `${risk} ${remedy}`, { Set: () => applyChange(memory, fix) });
  else if ((await answered(confirm(risk, remedy, fix.label, 'Open Anyway'))) === fix.label)
    await applyChange(memory, fix);
}

/** On the preset's alias where there is one, so that the window's entry in Open Recent lasts. */
export async function openWindow(
  services: Services,
  cluster: Cluster,
  attached: Attached,
  folder = '~',
  { mayAsk = true } = {},
): Promise<void> {
  const { memory, workbench } = services;
  await keepJobsApart(services, cluster, attached, mayAsk);
  const path = underHome(await cluster.connect(), folder);
  const alias = attached.presetAlias ?? attached.alias;
  await workbench.quietly(cluster.run(createFolders([path])));
  if (await wouldAskAgain(cluster)) notify('Information', `The new window ${ASKS_AGAIN}`);
  await offerHostSettings(memory, alias);
  await openRemoteWindow(alias, path);
}
