import * as fs from 'node:fs/promises';
import * as path from 'node:path';
import * as vscode from 'vscode';
import { cancelled, HpcError } from '../../../base/errors';
import { ifExists } from '../../../base/files';
import type { Cluster } from '../../../cluster/cluster';
import { routeTo } from '../../../remote/config/effective';
import { createKey, installKey, listKeys, readPublicKey } from '../../../remote/keys';
import { expandHome, openSshFolder } from '../../../remote/sshProgram';
import type { SiteProfile } from '../../../sites/profile';
import { choose, chooseSome } from '../../shared/vscode/ask';
import { answered, confirm, notify, runCommand } from '../../shared/vscode/messages';
import { plainText } from '../../shared/vscode/plainText';
import type { Workbench } from '../../workbench';
import { aliasesOnRoute, useKey } from '../loginEntries';
import { ensureIncluded } from '../sshInclude';
import { askToInclude } from './consent';

export function mayInstallKey({ login }: SiteProfile): boolean {
  return login.methods.includes('key') && login.keyPortal === undefined;
}

/** The key that we make, register or have signed for a site. */
export function keyFileOf({ login }: SiteProfile): string {
  return expandHome(login.identityFile ?? path.join(openSshFolder(), 'id_ed25519'));
}

/** The key files that ssh would offer the cluster, whether or not they exist. */
async function offeredKeys({ settings }: Workbench, cluster: Cluster): Promise<string[]> {
  return (await routeTo(settings.ssh(), cluster.config.host)).at(-1)?.files('identityfile') ?? [];
}

/** With a password manager's agent, only the public half is a file. */
async function exists(key: string): Promise<boolean> {
  const halves = await Promise.all([key, `${key}.pub`].map((file) => ifExists(fs.stat(file))));
  return halves.some(Boolean);
}

/** At a site that takes no password, a login with no key could only fail. */
export async function offerMissingKey(workbench: Workbench, cluster: Cluster): Promise<void> {
  if (cluster.site.login.methods.includes('password')) return;
  const keys = await Promise.all((await offeredKeys(workbench, cluster)).map(exists));
  if (keys.includes(true)) return;
  const detail = `${cluster.site.name} takes no passwords, and ssh has no key file for it. If your key is in an agent, go on without.`;
  const choice = await confirm('Make an SSH key?', detail, 'Make a Key', 'Go On Without');
  if (choice === 'Go On Without') return;
  if (choice) await setUpKey(workbench, cluster);
  // The site has to learn of the key first.
  throw cancelled();
}

/** Makes a key if there is none, and gets it to the site in the way that the site allows. */
export async function setUpKey(workbench: Workbench, cluster: Cluster): Promise<void> {
  const { site, config } = cluster;
  const file = keyFileOf(site);
  const publicKey = (await exists(file))
    ? await readPublicKey(file)
    : await createKey(file, await askPassphrase(file));
  const offerKey = async (): Promise<void> => {
    if ((await offeredKeys(workbench, cluster)).includes(file)) return;
    await ensureIncluded(workbench, askToInclude);
    await useKey(workbench, config.host, file, { alone: false });
  };

  const { keyPortal, renewCommand } = site.login;
  if (renewCommand !== undefined || !mayInstallKey(site)) await offerKey();
  if (renewCommand !== undefined) {
    notify('Information', `Your key is ${file}. The site has to sign it: run "${renewCommand}".`, {
      'Run It': runCommand('hpc.renewCertificate', { cluster: config.name }),
    });
  } else if (!mayInstallKey(site)) {
    await vscode.env.clipboard.writeText(publicKey);
    const message = `Your public key is on the clipboard. Register it with ${site.name}, then choose Reconnect.`;
    const open = (): unknown => vscode.env.openExternal(vscode.Uri.parse(keyPortal ?? ''));
    notify('Information', message, keyPortal === undefined ? {} : { 'Open Its Page': open });
  } else {
    const detail = `This adds ${file}.pub to ~/.ssh/authorized_keys there.`;
    await answered(confirm(`Let this key log in to ${config.name}?`, detail, 'Install Key'));
    await cluster.connect();
    await cluster.run(installKey(publicKey));
    await offerKey();
    notify('Information', `${config.name} now takes your key.`);
  }
}

async function askPassphrase(file: string): Promise<string> {
  const box = { title: 'Make an SSH Key', password: true, ignoreFocusOut: true };
  const prompt = plainText(`A passphrase for ${file}. Many sites require one. Empty means none.`);
  const passphrase = await answered(vscode.window.showInputBox({ ...box, prompt }));
  if (passphrase === '') return passphrase;
  const validateInput = (again: string): string | undefined =>
    again === passphrase ? undefined : 'The two differ.';
  return answered(vscode.window.showInputBox({ ...box, prompt: 'Type it again.', validateInput }));
}

/** The fix for "Too many authentication failures". */
export async function chooseKey(workbench: Workbench, cluster: Cluster): Promise<void> {
  const title = `Choose the Key for ${cluster.config.name}`;
  const keys = await listKeys(openSshFolder());
  if (keys.length === 0) {
    throw new HpcError('local-file', `There is no key pair in ${openSshFolder()}.`, {
      nextStep: `Add "IdentityFile" and "IdentitiesOnly yes" to the host in your SSH config.`,
    });
  }
  const file = await choose(
    title,
    'ssh will offer this key in place of all those in your agent',
    keys.map((key) => ({ label: path.basename(key), value: key })),
  );

  const route = await aliasesOnRoute(workbench, cluster.config.host);
  const hops = route.map((alias) => ({ label: alias, isTicked: true, value: alias }));
  const hosts = route.length > 1 ? await chooseSome(title, 'Which hosts take it?', hops) : route;
  await ensureIncluded(workbench, askToInclude);
  for (const host of hosts) await useKey(workbench, host, file, { alone: true });
  await cluster.connect();
}
