import * as os from 'node:os';
import type { Cluster } from '../cluster/cluster';
import { configArgs, findSsh } from '../ssh/sshProgram';
import type { Workbench } from './workbench';

export interface TerminalCommand {
  readonly program: string;
  readonly args: readonly string[];
  /** Whether it will ask for a password or a code that the editor has been given already. */
  readonly asksAgain: boolean;
}

/** A shell on the login node, over the cluster's login where ssh can share one. */
export async function terminalCommand(
  { settings }: Workbench,
  cluster: Cluster,
): Promise<TerminalCommand> {
  const { transport, needsUser } = await cluster.connection.authenticator.prospects();
  if (transport.name === 'local') {
    return { program: os.userInfo().shell ?? 'bash', args: ['-l'], asksAgain: false };
  }
  const ssh = settings.ssh();
  const program = await findSsh(ssh);
  if (transport.shared) await cluster.connect();
  const sharing = transport.shared?.options ?? ['-S', 'none'];
  return {
    program,
    args: [...configArgs(ssh), ...sharing, '--', cluster.config.host],
    asksAgain: needsUser && !(await transport.shared?.find()),
  };
}
