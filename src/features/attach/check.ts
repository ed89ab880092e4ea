import { cancelled, HpcError } from '../../base/errors';
import {
  MAX_PROGRAM_OUTPUT_BYTES,
  runProgram,
  type ProgramOptions,
  type ProgramResult,
} from '../../base/programs';
import { formatBytes } from '../../base/units';
import { forEffect, type RemoteCommand } from '../../remote/command';
import { configArgs, findSsh, type SshSettings } from '../../remote/sshProgram';

const ASK_SUPPORT = "Ask the site's support whether the login node may forward to compute nodes.";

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

/** Whether the login node reaches a port. A firewall may drop the attempt without a word. */
export function checkPort(address: string, port: number): RemoteCommand<void> {
  const connect = ['bash', '--norc', '-p', '-c', ': <"/dev/tcp/$0/$1"', address, String(port)];
  const summary = `The login node can't reach ${address}:${port}.`;
  return forEffect(
    { argv: ['timeout', '4', ...connect] },
    { kind: 'unreachable', summary, nextStep: ASK_SUPPORT },
  );
}

/** For when trying would cost another login. Many sites hide this file, and then we can't tell. */
export function checkForwardingRule(): RemoteCommand<void> {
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
