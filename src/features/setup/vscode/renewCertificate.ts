import * as vscode from 'vscode';
import { sleep } from '../../../base/async';
import { HpcError } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import { isExpired } from '../../../remote/certificate';
import { readPublicKey } from '../../../remote/keys';
import { findProgram } from '../../../remote/sshProgram';
import { openLocalTerminal } from '../../shared/vscode/localTerminal';
import { answered, confirm } from '../../shared/vscode/messages';
import type { Workbench } from '../../workbench';
import { keyFileOf, offerMissingKey } from './keys';

const RENEWAL_WAIT_MS = 10 * 60_000;
const BY_WEB = 'Copy Key and Open Page';

/** Has the site sign the user's key, then logs in with the result. */
export async function renewCertificate(workbench: Workbench, cluster: Cluster): Promise<void> {
  const { site, config, connection } = cluster;
  const { renewCommand } = site.login;
  if (renewCommand === undefined) {
    throw new HpcError('unsupported', `The profile of ${config.name} has no renewal command.`, {
      nextStep: 'Renew as the site describes, or give the cluster its site with Edit Cluster.',
    });
  }
  const { authenticator } = connection;
  const expiry = async (): Promise<number | undefined> => {
    await authenticator.readCertificate();
    return authenticator.certificate?.expiresAt;
  };
  const before = await expiry();
  if (before === undefined) await offerMissingKey(workbench, cluster);
  const key = authenticator.certificate?.file.match(/^(.*)-cert\.pub$/)?.[1] ?? keyFileOf(site);
  // The site's program needs the public half, which this restores.
  await workbench.quietly(readPublicKey(key));

  let terminal: vscode.Terminal | undefined;
  if (!(await offerWebPage(cluster, renewCommand, key))) {
    // The command may have questions, or a link for signing in.
    terminal = openLocalTerminal({ name: `Renew ${config.name}` });
    terminal.sendText(renewCommand);
  }
  const deadline = Date.now() + RENEWAL_WAIT_MS;
  while (!terminal?.exitStatus && Date.now() < deadline) {
    await sleep(1000);
    if ((await expiry()) === before || isExpired(authenticator.certificate)) continue;
    await cluster.connect();
    await cluster.refresh();
    return;
  }
}

/** For a laptop that lacks the site's program. Returns whether the user went to the page. */
async function offerWebPage({ site }: Cluster, command: string, key: string): Promise<boolean> {
  const { keyPortal } = site.login;
  const [program = command] = command.split(' ');
  if (keyPortal === undefined || (await findProgram(program))) return false;
  const detail = `You can have your key signed at ${keyPortal} instead. Paste it there, and save the certificate as ${key}-cert.pub.`;
  // A terminal's PATH may be longer than ours.
  const question = confirm(
    `${program} was not found on this computer.`,
    detail,
    BY_WEB,
    'Run It Anyway',
  );
  if ((await answered(question)) !== BY_WEB) return false;
  await vscode.env.clipboard.writeText(await readPublicKey(key));
  void vscode.env.openExternal(vscode.Uri.parse(keyPortal));
  return true;
}
