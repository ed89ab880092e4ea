import * as vscode from 'vscode';
import { sleep } from '../../base/async';
import { HpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { isExpired } from '../../ssh/certificate';
import { terminalCommand } from '../../workflows/terminal';
import type { Workbench } from '../../workflows/workbench';
import { openLocalTerminal } from '../localTerminal';
import { answered, confirm } from '../messages';
import { checkRemoteSsh, openRemoteWindow } from '../remoteSsh';

const RENEWAL_WAIT_MS = 10 * 60_000;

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

/** Runs the site's command where the user can see and answer it, then logs in with the result. */
export async function renewCertificate(_workbench: Workbench, cluster: Cluster): Promise<void> {
  const { renewCommand } = cluster.site.login;
  if (renewCommand === undefined) {
    throw new HpcError(
      'unsupported',
      `The profile of ${cluster.config.name} has no renewal command.`,
      {
        nextStep: 'Renew as the site describes, or give the cluster its site with Edit Cluster.',
      },
    );
  }
  const { authenticator } = cluster.connection;
  const expiry = async (): Promise<number | undefined> => {
    await authenticator.readCertificate();
    return authenticator.certificate?.expiresAt;
  };
  const before = await expiry();
  const terminal = openLocalTerminal({ name: `Renew ${cluster.config.name}` });
  terminal.sendText(renewCommand);
  for (
    const deadline = Date.now() + RENEWAL_WAIT_MS;
    !terminal.exitStatus && Date.now() < deadline;
  ) {
    await sleep(1000);
    if ((await expiry()) === before || isExpired(authenticator.certificate)) continue;
    await cluster.connect();
    await cluster.refresh();
    return;
  }
}
