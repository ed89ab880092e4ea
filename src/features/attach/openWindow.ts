import type { Cluster } from '../../cluster/cluster';
import { createFolders } from '../../remote/files/change';
import { answered, type Dialogs } from '../shared/dialogs';
import { jobFolderOf, underHome } from '../shared/remoteFolder';
import { ASKS_AGAIN } from '../shared/terminal';
import { attachedEntries } from './aliases';
import { wouldAskAgain } from './aliasLogin';
import { giveBack, type Attached } from './attach';
import type { AttachContext } from './context';
import type { AttachHost } from './host';
import {
  applyChange,
  describeChange,
  hasOwnServer,
  offerHostSettings,
  separateServer,
  serverOffHome,
  type Offer,
} from './remoteSettings';
import type { SettingFix } from './requirements';
import { provideVscodiumServer } from './vscodium';

/** For the notification that ends an attach. */
export interface WindowNews {
  readonly notes?: readonly string[];
  readonly offer?: Offer;
}

/**
 * On the preset's alias where there is one, so that the window's entry in Open Recent lasts.
 * Cancelling one of its questions cancels a job that was started for it.
 */
export async function openWindow(
  context: AttachContext,
  host: AttachHost,
  cluster: Cluster,
  attached: Attached,
  folder?: string,
  { mayAsk = true } = {},
): Promise<WindowNews> {
  const alias = attached.presetAlias ?? attached.alias;
  let offer: Offer | undefined;
  try {
    if (mayAsk) await confirmLacking(host.dialogs, attached.lacking);
    await keepJobsApart(context, host, cluster, attached, mayAsk);
    await moveServer(host, cluster, attached, mayAsk);
    offer = await offerHostSettings(host, alias, mayAsk);
    await provideVscodiumServer(context, host, cluster, alias);
  } catch (error) {
    await giveBack(context, cluster, attached.jobId, error);
  }
  const account = await cluster.connect();
  const path = underHome(account, folder ?? jobFolderOf(account));
  // The new window takes many round trips to log in, and this takes one.
  const making = context.quietly(cluster.run(createFolders([path])));
  const asksAgain = await wouldAskAgain(cluster, attached.route);
  await Promise.all([making, host.remoteSsh.openWindow(alias, path)]);
  return { notes: asksAgain ? [`The new window ${ASKS_AGAIN}`] : [], offer };
}

export async function confirmLacking({ confirm }: Dialogs, lacking?: string): Promise<void> {
  if (!lacking) return;
  const detail =
    "The only way into a job here is the node's own sshd, whose sessions start as a plain login does.";
  await answered(confirm(`The window would not get ${lacking}.`, detail, 'Attach Anyway'));
}

async function moveServer(
  host: AttachHost,
  cluster: Cluster,
  { alias, presetAlias }: Attached,
  mayAsk: boolean,
): Promise<void> {
  if (cluster.site.nodes.writesHome) return;
  const fix = serverOffHome(host, await cluster.connect(), presetAlias ?? alias);
  if (!fix) return;
  const risk = `Jobs on ${cluster.config.name} can't write in your home folder.`;
  const remedy = `Remote-SSH would fail to install its server there. Set it to ${describeChange(fix)}?`;
  await offerFix(host, fix, { risk, remedy, mayAsk });
}

/** With `mayAsk`, the window waits for the answer. */
async function keepJobsApart(
  { sshConfig }: AttachContext,
  host: AttachHost,
  cluster: Cluster,
  { alias, presetAlias, node }: Attached,
  mayAsk: boolean,
): Promise<void> {
  const others = (await attachedEntries(sshConfig)).filter(
    (other) =>
      other.host === cluster.config.host &&
      other.alias !== alias &&
      !hasOwnServer(host, other.presetAlias ?? other.alias),
  );
  const other = others.find((entry) => entry.node === node) ?? others[0];
  const fix = other && separateServer(host, await cluster.connect(), presetAlias ?? alias);
  if (!fix) return;
  const risk = `You are attached to ${other.node} already.`;
  const clash =
    other.node === node
      ? 'Remote-SSH may put the new window where the other one is.'
      : "Remote-SSH's server on this node would replace that one's files, and its window could not reconnect.";
  const remedy = `${clash} Set Remote-SSH to ${describeChange(fix)}?`;
  await offerFix(host, fix, { risk, remedy, mayAsk });
}

async function offerFix(
  host: AttachHost,
  fix: SettingFix,
  { risk, remedy, mayAsk }: { risk: string; remedy: string; mayAsk: boolean },
): Promise<void> {
  const { confirm, notify } = host.dialogs;
  if (!mayAsk) notify('Warning', `${risk} ${remedy}`, { Set: () => applyChange(host, fix) });
  else if ((await answered(confirm(risk, remedy, fix.label, 'Open Anyway'))) === fix.label)
    await applyChange(host, fix);
}
