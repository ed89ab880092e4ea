import * as vscode from 'vscode';
import { HpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { terminalCommand } from '../../workflows/terminal';
import type { Workbench } from '../../workflows/workbench';
import { ASKS_AGAIN, runInTerminal } from '../localTerminal';
import { answered, confirm } from '../messages';
import { checkRemoteSsh, openRemoteWindow } from '../remoteSsh';

export async function openTerminal(workbench: Workbench, cluster: Cluster): Promise<void> {
  runInTerminal(await terminalCommand(workbench, cluster), {
    name: cluster.config.name,
    iconPath: new vscode.ThemeIcon('server'),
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
