import { cancelled, HpcError } from '../base/errors';
import { runProgram } from '../base/programs';
import { configArgs, findSsh, type SshSettings } from '../ssh/sshProgram';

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
    nextStep: "Ask the site's support whether the login node may forward to compute nodes.",
  });
}
