import * as vscode from 'vscode';
import { HpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { terminalCommand } from '../../workflows/terminal';
import type { Workbench } from '../../workflows/workbench';
import { openLocalTerminal } from '../localTerminal';
import { answered, confirm } from '../messages';
import { checkRemoteSsh, openRemoteWindow } from '../remoteSsh';

export const ASKS_AGAIN = 'logs in for itself, so it will ask for your password or code again.';

export async function openTerminal(workbench: Workbench, cluster: Cluster): Promise<void> {
  const { program, args, asksAgain } = await terminalCommand(workbench, cluster);
  openLocalTerminal({
    name: cluster.config.name,
    shellPath: program,
    shellArgs: [...args],
    iconPath: new vscode.ThemeIcon('server'),
    message: asksAgain ? `This terminal ${ASKS_AGAIN}` : undefined,
  });
}

export async function openLoginWindow(_workbench: Workbench, cluster: Cluster): Promise<void> {
  const { name, rules } = cluster.site;
  if (rules.editorOnLoginNode === 'forbidden') {
    throw new HpcError('unsupported', `${name} allows no editor on its login nodes.`, {
      nextStep: 'Use Attach to Compute Node.',
    });
  }
  checkRemoteSsh();
  if (rules.editorOnLoginNode === 'discouraged') {
    const detail = rules.editorNote ?? `${name} would rather you used a compute node.`;
    await answered(confirm('Open a window on the login node?', detail, 'Open Anyway'));
  }
  const { account, needsUser, transport } = await cluster.connection.connect();
  if (needsUser && !transport.shared?.isUsers) {
    await answered(confirm('Open a window on the login node?', `Remote-SSH ${ASKS_AGAIN}`, 'Open'));
  }
  await openRemoteWindow(cluster.config.host, account.home);
}
