import * as vscode from 'vscode';
import { cancelled } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import { readPublicKey } from '../../../remote/keys';
import type { Context } from '../../shared/context';
import { dialogs } from '../../shared/vscode/dialogs';
import { openLocalTerminal } from '../../shared/vscode/localTerminal';
import { notify, runCommand } from '../../shared/vscode/messages';
import { lacksKey } from '../keys';
import { keyQuestions, offerSigningPage, wantsNewKey } from '../loginQuestions';
import { renewCertificate, setUpKey } from '../operations';

export async function offerMissingKey(context: Context, cluster: Cluster): Promise<void> {
  if (!(await lacksKey(context, cluster)) || !(await wantsNewKey(dialogs, cluster))) return;
  await runKeySetup(context, cluster);
  // The site has to learn of the key first.
  throw cancelled();
}

export async function runKeySetup(context: Context, cluster: Cluster): Promise<void> {
  const { site, config } = cluster;
  const { keyPortal, renewCommand = '' } = site.login;
  const key = await setUpKey(context, cluster, keyQuestions(dialogs, cluster));
  if (key.remaining === 'sign') {
    const message = `Your key is ${key.file}. The site has to sign it: run "${renewCommand}".`;
    const renew = runCommand('hpc.renewCertificate', { cluster: config.name });
    notify('Information', message, { 'Run It': renew });
  } else if (key.remaining === 'register') {
    await vscode.env.clipboard.writeText(key.publicKey);
    const message = `Your public key is on the clipboard. Register it with ${site.name}, then choose Reconnect.`;
    const open = (): unknown => vscode.env.openExternal(vscode.Uri.parse(keyPortal ?? ''));
    notify('Information', message, keyPortal === undefined ? {} : { 'Open Its Page': open });
  } else notify('Information', `${config.name} now takes your key.`);
}

export function runRenewal(context: Context, cluster: Cluster): Promise<void> {
  return renewCertificate(context, cluster, {
    prepare: () => offerMissingKey(context, cluster),
    async start(command, key) {
      const page = await offerSigningPage(dialogs, cluster, command, key);
      if (page !== undefined) {
        await vscode.env.clipboard.writeText(await readPublicKey(key));
        void vscode.env.openExternal(vscode.Uri.parse(page));
        return () => false;
      }
      const terminal = openLocalTerminal({ name: `Renew ${cluster.config.name}` });
      terminal.sendText(command);
      return () => terminal.exitStatus !== undefined;
    },
  });
}
