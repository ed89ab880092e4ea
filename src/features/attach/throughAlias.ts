// Running ssh on this computer through an alias of ours.
import { toHpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import type { JobEntry } from '../../remote/config/entry';
import type { SshSettings } from '../../remote/sshProgram';
import type { Context } from '../shared/context';
import { checkAlias, checkForwardingRule } from './check';

/** Throws unless the alias leads into its job, as far as that can be tried without a prompt. */
export async function verifyAlias(
  context: Pick<Context, 'settings' | 'sshConfig'>,
  cluster: Cluster,
  { alias, route }: JobEntry,
  signal?: AbortSignal,
): Promise<void> {
  if (await wouldAskAgain(cluster)) {
    if (route !== 'relay') await cluster.run(checkForwardingRule(), signal);
    return;
  }
  try {
    await checkAlias(alias, await aliasSettings(context), signal);
  } catch (error) {
    // Someone who types a password or a passphrase for the login node can do so for this one too.
    const isPrompting = route === 'node-sshd' && (await cluster.connection.resume()).needsUser;
    if (!isPrompting || !toHpcError(error).stderr?.includes('Permission denied')) throw error;
  }
}

/** Whether an ssh through an alias can't join our login, and so prompts for one of its own. */
export async function wouldAskAgain(cluster: Cluster): Promise<boolean> {
  const { transport, needsUser } = await cluster.connection.resume();
  return needsUser && !(await transport.shared?.find());
}

/** The settings with which ssh finds our aliases, even where the user's config has no Include. */
export async function aliasSettings({
  sshConfig,
  settings,
}: Pick<Context, 'settings' | 'sshConfig'>): Promise<SshSettings> {
  const ssh = settings.ssh();
  return (await sshConfig.isIncluded()) ? ssh : { ...ssh, configFile: sshConfig.file };
}
