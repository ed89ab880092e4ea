import * as vscode from 'vscode';
import { hasKind, messageOf } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { isRefusal, nodeChangeArgv, type NodeChange } from '../../slurm/nodeState';
import { setNodeState } from '../../workflows/nodes/availability';
import { sudoOnLoginNode } from '../../workflows/nodes/shell';
import type { TerminalCommand } from '../../workflows/terminal';
import { answered, confirm, showError, showingErrors } from '../messages';
import { plainText } from '../plainText';
import { withStatusProgress } from '../progress';
import { openCommandTerminal } from '../submit/nodeShell';
import type { Services } from './command';

const WANTS_PASSWORD = /a password is required|incorrect password/;

/** Drains or resumes a node, with sudo where Slurm refuses the user and sudo doesn't. */
export async function changeNode(
  services: Services,
  cluster: Cluster,
  wish: NodeChange,
): Promise<void> {
  try {
    await withStatusProgress(`Changing ${wish.node}`, setNodeState(cluster, wish));
    return;
  } catch (error) {
    if (!isRefusal(messageOf(error))) throw error;
    const [standing] = await cluster.standing.latest();
    if (!standing?.maySudo) throw error;
  }
  const detail = `Slurm does not let you do it yourself. This runs:\n\nsudo ${nodeChangeArgv(wish).join(' ')}`;
  await answered(confirm(`Change ${wish.node} with sudo?`, detail, 'Run sudo'));
  await changeWithSudo(services, cluster, wish);
}

async function changeWithSudo(
  services: Services,
  cluster: Cluster,
  wish: NodeChange,
  password?: string,
): Promise<void> {
  try {
    await withStatusProgress(`Changing ${wish.node}`, setNodeState(cluster, wish, { password }));
  } catch (error) {
    if (!hasKind(error, 'command-failed')) throw error;
    if (WANTS_PASSWORD.test(messageOf(error))) {
      const typed = await askForSudoPassword(cluster, password !== undefined);
      return changeWithSudo(services, cluster, wish, typed);
    }
    // A site may want a terminal for sudo.
    const command = (): Promise<TerminalCommand> =>
      sudoOnLoginNode(services.workbench, cluster, nodeChangeArgv(wish));
    showError(error, services, {
      'Run in Terminal': () => showingErrors(services, openCommandTerminal(wish.node, command())),
    });
  }
}

function askForSudoPassword({ config }: Cluster, wasWrong: boolean): Promise<string> {
  const lead = wasWrong ? 'That one was refused. ' : '';
  const prompt = plainText(
    `${lead}Your password on ${config.name}. It goes to sudo, and is not kept.`,
  );
  return answered(
    vscode.window.showInputBox({ title: 'sudo', prompt, password: true, ignoreFocusOut: true }),
  );
}
