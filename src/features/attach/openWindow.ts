import type { Cluster } from '../../cluster/cluster';
import { createFolders } from '../../remote/files/change';
import { answered } from '../shared/dialogs';
import { underHome } from '../shared/remoteFolder';
import { ASKS_AGAIN } from '../shared/terminal';
import { wouldAskAgain } from './aliasLogin';
import type { Attached } from './attach';
import type { AttachContext } from './context';
import type { AttachHost } from './host';
import { applyChange, describeChange, offerHostSettings, separateServer } from './remoteSettings';

/** On the preset's alias where there is one, so that the window's entry in Open Recent lasts. */
export async function openWindow(
  context: AttachContext,
  host: AttachHost,
  cluster: Cluster,
  attached: Attached,
  folder = '~',
  { mayAsk = true } = {},
): Promise<void> {
  await keepJobsApart(context, host, cluster, attached, mayAsk);
  const path = underHome(await cluster.connect(), folder);
  const alias = attached.presetAlias ?? attached.alias;
  await context.quietly(cluster.run(createFolders([path])));
  if (await wouldAskAgain(cluster))
    host.dialogs.notify('Information', `The new window ${ASKS_AGAIN}`);
  await offerHostSettings(host, alias);
  await host.remoteSsh.openWindow(alias, path);
}

/** With `mayAsk`, the window waits for the answer. */
async function keepJobsApart(
  { sshConfig }: AttachContext,
  host: AttachHost,
  cluster: Cluster,
  { alias, presetAlias, node }: Attached,
  mayAsk: boolean,
): Promise<void> {
  const { confirm, notify } = host.dialogs;
  const isShared = (await sshConfig.entries('job')).some(
    (other) => other.host === cluster.config.host && other.node === node && other.alias !== alias,
  );
  const fix = isShared && separateServer(host, await cluster.connect(), presetAlias ?? alias);
  if (!fix) return;
  const risk = `You are attached to ${node} already.`;
  const remedy = `Remote-SSH may put the new window in that other job. To keep them apart, set ${describeChange(host, fix)}.`;
  if (!mayAsk) notify('Warning', `${risk} ${remedy}`, { Set: () => applyChange(host, fix) });
  else if ((await answered(confirm(risk, remedy, fix.label, 'Open Anyway'))) === fix.label)
    await applyChange(host, fix);
}
