// Running ssh on this computer through an alias of ours.
import { ahead } from '../../base/async';
import { cancelled, HpcError, toHpcError } from '../../base/errors';
import {
  MAX_PROGRAM_OUTPUT_BYTES,
  runProgram,
  type ProgramOptions,
  type ProgramResult,
} from '../../base/programs';
import { formatBytes } from '../../base/units';
import type { Cluster } from '../../cluster/cluster';
import type { Session } from '../../cluster/connection';
import type { RemoteCommand } from '../../remote/command';
import { settingsOf } from '../../remote/config/effective';
import type { JobEntry, Route } from '../../remote/config/entry';
import { adjustmentsFor, type Adjustments } from '../../remote/openssh/options';
import { inspectSsh } from '../../remote/openssh/version';
import { configArgs, findSsh, type SshSettings } from '../../remote/sshProgram';
import type { Context } from '../shared/context';
import { ASK_SUPPORT, checkPort, ROUTES, routesFor } from './routes';

/** Options for an ssh to an alias that asks nothing, and owes nothing to an earlier one. */
export function silentOptions(settings: SshSettings): string[] {
  const options = ['BatchMode=yes', 'ConnectTimeout=30', 'ControlPath=none'];
  return [...configArgs(settings), ...options.flatMap((option) => ['-o', option]), '-T'];
}

export async function runThroughAlias(
  alias: string,
  commandLine: string,
  settings: SshSettings,
  options: ProgramOptions,
): Promise<ProgramResult> {
  const args = [...silentOptions(settings), '-o', 'ClearAllForwardings=yes', '--', alias];
  const ssh = await findSsh(settings);
  const result = await runProgram(ssh, [...args, commandLine], { timeoutMs: 60_000, ...options });
  if (options.signal?.aborted) throw cancelled();
  if (!result.isCut) return result;
  const summary = `A login to ${alias} printed more than ${formatBytes(MAX_PROGRAM_OUTPUT_BYTES)} and was stopped.`;
  throw new HpcError('command-failed', summary, {
    command: `ssh ${alias} ${commandLine}`,
    nextStep: 'Make your start-up files on the cluster, such as .bashrc, print less.',
  });
}

/** Logs in to an alias as Remote-SSH will, so that a failure is ours to explain. */
export async function checkAlias(
  alias: string,
  settings: SshSettings,
  signal?: AbortSignal,
): Promise<void> {
  const { succeeded, stderr } = await runThroughAlias(alias, 'true', settings, { signal });
  if (succeeded) return;
  throw new HpcError('unreachable', `ssh can't reach the job as ${alias}.`, {
    command: `ssh ${alias} true`,
    stderr,
    nextStep: ASK_SUPPORT,
  });
}

/** For when trying would cost another login. Many sites hide this file, and then we can't tell. */
function checkForwardingRule(): RemoteCommand<void> {
  return {
    argv: ['cat', '/etc/ssh/sshd_config'],
    parse({ stdout }) {
      const [forEveryone = ''] = stdout.toString().split(/^\s*Match\s/im);
      const ban = /^\s*(AllowTcpForwarding\s+(no|remote)|DisableForwarding\s+yes)\b/im;
      if (!ban.test(forEveryone)) return;
      throw new HpcError('unreachable', 'The login node has forwarding turned off.', {
        nextStep: ASK_SUPPORT,
      });
    },
  };
}

/** Throws unless the alias leads into its job, as far as that can be tried without a prompt. */
export async function verifyAlias(
  context: Pick<Context, 'settings' | 'sshConfig'>,
  cluster: Cluster,
  entry: JobEntry,
  signal?: AbortSignal,
): Promise<void> {
  const end = new AbortController();
  const either = signal ? AbortSignal.any([signal, end.signal]) : end.signal;
  const login = ahead(tryLogin(context, cluster, entry, either));
  try {
    // A closed port shows sooner, and more clearly, than in what ssh says.
    if (ROUTES[entry.route].needsForwarding)
      await cluster.run(checkPort(entry.address, entry.port), signal);
    await login;
  } finally {
    end.abort();
  }
}

async function tryLogin(
  context: Pick<Context, 'settings' | 'sshConfig'>,
  cluster: Cluster,
  { alias, route, identityFiles }: JobEntry,
  signal?: AbortSignal,
): Promise<void> {
  if (await wouldAskAgain(cluster, route)) {
    if (ROUTES[route].needsForwarding) await cluster.run(checkForwardingRule(), signal);
    return;
  }
  try {
    await checkAlias(alias, await aliasSettings(context), signal);
  } catch (error) {
    // Someone who types a password or a passphrase for the login node can do so for this one too.
    const isPrompting = identityFiles && (await cluster.connection.resume()).needsUser;
    if (!isPrompting || !toHpcError(error).stderr?.includes('Permission denied')) throw error;
  }
}

/** Whether an ssh through an alias can't join our login, and so prompts for one of its own. */
export async function wouldAskAgain(cluster: Cluster, route?: Route): Promise<boolean> {
  const { transport, needsUser } = await cluster.connection.resume();
  if (!needsUser) return false;
  if (!(await transport.shared?.find())) return true;
  const [taken] = route ? [route] : await routesInOrder(cluster);
  return !(taken && !ROUTES[taken].needsForwarding) && !(await transport.shared?.forwards());
}

/** Best first, unless that would prompt and another would not. */
export async function routesInOrder(cluster: Cluster): Promise<Route[]> {
  const routes = routesFor(cluster.site, cluster.config.route);
  const { transport, needsUser } = await cluster.connection.resume();
  const { shared } = transport;
  if (!needsUser || !shared || (await shared.forwards()) || !(await shared.find())) return routes;
  const rank = (route: Route): number => Number(ROUTES[route].needsForwarding);
  return routes.toSorted((a, b) => rank(a) - rank(b));
}

/** How an alias gets to the login node: over our login while that lasts, and else by one of its own. */
export async function wayToLogin(
  settings: SshSettings,
  host: string,
  { transport: { shared, config }, needsUser }: Session,
): Promise<Pick<JobEntry, 'ssh' | 'configFile' | 'controlPath' | 'holder'> & Adjustments> {
  const adjustments = await adjustmentsFor(settings, config ?? (await settingsOf(settings, host)));
  const own = { ssh: await findSsh(settings), configFile: settings.configFile, ...adjustments };
  // The name of the user's own socket may depend on the ProxyJump.
  const findsMaster = shared?.isUsers && adjustments.jumpCommand === undefined;
  if (shared?.holderConfig === undefined)
    return { ...own, controlPath: findsMaster ? undefined : shared?.controlPath };
  const usesCmd = (await inspectSsh(settings)).isWindowsPort;
  return { ...own, holder: { configFile: shared.holderConfig, usesCmd, needsUser } };
}

/** The settings with which ssh finds our aliases, even where the user's config has no Include. */
export async function aliasSettings({
  sshConfig,
  settings,
}: Pick<Context, 'settings' | 'sshConfig'>): Promise<SshSettings> {
  const ssh = settings.ssh();
  return (await sshConfig.isIncluded()) ? ssh : { ...ssh, configFile: sshConfig.file };
}
