import { cancelled, HpcError } from '../base/errors';
import { runProgram } from '../base/programs';
import { stdoutOf, type RemoteCommand } from '../ssh/command';
import { configArgs, findSsh, type SshSettings } from '../ssh/sshProgram';

const ASK_SUPPORT = "Ask the site's support whether the login node may forward to compute nodes.";

/** Logs in to an alias as Remote-SSH will, so that a failure is ours to explain. */
export async function checkAlias(
  alias: string,
  settings: SshSettings,
  signal?: AbortSignal,
): Promise<void> {
  const options = [
    'BatchMode=yes',
    'ConnectTimeout=30',
    'ClearAllForwardings=yes',
    'ControlPath=none',
  ];
  const args = [...configArgs(settings), ...options.flatMap((option) => ['-o', option])];
  const { succeeded, stderr } = await runProgram(
    await findSsh(settings),
    [...args, '-T', '--', alias, 'true'],
    { signal, timeoutMs: 60_000 },
  );
  if (signal?.aborted) throw cancelled();
  if (succeeded) return;
  throw new HpcError('unreachable', `The job started, but ssh can't reach it as ${alias}.`, {
    command: `ssh ${alias} true`,
    stderr,
    nextStep: ASK_SUPPORT,
  });
}

/** The lesser check: whether the login node reaches the job's port. */
export function checkPort(address: string, port: number): RemoteCommand<void> {
  return {
    argv: ['bash', '--norc', '-p', '-c', ': <"/dev/tcp/$0/$1"', address, String(port)],
    timeoutMs: 30_000,
    parse(output) {
      const summary = `The job started, but the login node can't reach ${address}:${port}.`;
      stdoutOf(output, { kind: 'unreachable', summary, nextStep: ASK_SUPPORT });
    },
  };
}
