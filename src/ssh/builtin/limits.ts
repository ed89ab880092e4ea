// What the built-in client can't do, said plainly.
import * as fs from 'node:fs/promises';
import { HpcError } from '../../base/errors';
import { certificateOf } from '../certificate';
import type { HostConfig } from '../config/hostConfig';

export function unsupported(what: string, stderr?: string): HpcError {
  return new HpcError('unsupported', `The built-in SSH client can't ${what}.`, {
    stderr,
    nextStep: 'Install OpenSSH 8.4 or later, and set the cluster\'s "transport" to "openssh".',
  });
}

/** Going round a proxy could send a login where the user never meant it to go. */
export function checkRoute([first]: readonly HostConfig[]): void {
  if ((first?.get('proxycommand') ?? 'none') !== 'none') throw unsupported('run a ProxyCommand');
}

/** The likely reason for a refused login, if it is something that OpenSSH would have done. */
export async function missingAbility(config: HostConfig): Promise<HpcError | undefined> {
  if (await certificateOf(config)) return unsupported('log in with a certificate');
  for (const file of config.files('identityfile')) {
    const publicKey = await fs.readFile(`${file}.pub`, 'utf8').catch(() => '');
    if (publicKey.startsWith('sk-')) return unsupported('use a hardware security key');
  }
  return config.get('gssapiauthentication') === 'yes' ? unsupported('use Kerberos') : undefined;
}
