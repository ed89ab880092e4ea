import * as path from 'node:path';
import type { ServerHostKeyAlgorithm } from 'ssh2';
import type { HostConfig } from '../config/hostConfig';
import { hostKeyChanged, hostKeyRefused } from '../failures';
import type { Login } from '../login';
import { openSshFolder } from '../sshProgram';
import { fingerprintOf, knownKeys, rememberKey } from './knownHosts';

const ALGORITHMS: readonly ServerHostKeyAlgorithm[] = [
  'ssh-ed25519',
  'ecdsa-sha2-nistp256',
  'ecdsa-sha2-nistp384',
  'ecdsa-sha2-nistp521',
  'rsa-sha2-512',
  'rsa-sha2-256',
];

/** How a config says that no keys are to be kept. On Windows, Node would create a file named NUL. */
const NO_FILE = /^(none|\/dev\/null|(.*\.[/\\])?nul:?)$/i;

const SYSTEM_FILE =
  process.platform === 'win32'
    ? path.join(process.env.ProgramData ?? 'C:\\ProgramData', 'ssh', 'ssh_known_hosts')
    : '/etc/ssh/ssh_known_hosts';

export interface HostKeyCheck {
  /** Those of the keys that we know come first, or a host with several would seem changed. */
  readonly algorithms: ServerHostKeyAlgorithm[];
  /** Rejects unless the key can be trusted. */
  verify(key: Buffer): Promise<void>;
}

export async function hostKeyCheck(config: HostConfig, login: Login): Promise<HostKeyCheck> {
  const [hostName = '', port = ''] = [config.get('hostname'), config.get('port')];
  const host =
    config.get('hostkeyalias')?.toLowerCase() ??
    (port === '22' ? hostName : `[${hostName}]:${port}`);
  const [userFile = path.join(openSshFolder(), 'known_hosts'), ...otherFiles] =
    config.files('userknownhostsfile');
  const [systemFile = SYSTEM_FILE] = config.files('globalknownhostsfile');
  const files = [userFile, ...otherFiles, systemFile].filter((file) => !NO_FILE.test(file));
  const listed = await knownKeys(files, host);
  const known = listed.filter(({ marker }) => marker === undefined);
  const isKnown = (algorithm: string): boolean =>
    known.some(({ type }) => type === algorithm.replace(/^rsa-.*/, 'ssh-rsa'));
  let accepted: Buffer | undefined;

  async function verify(key: Buffer): Promise<void> {
    const fingerprint = fingerprintOf(key);
    const revoked = listed.find((entry) => entry.marker === '@revoked' && entry.key.equals(key));
    if (revoked) throw hostKeyRefused(host, `${fingerprint} is revoked at ${revoked.place}`);
    // The key is shown again whenever the session's own keys are renewed.
    if (accepted?.equals(key) || known.some((entry) => entry.key.equals(key))) return;
    if (known[0]) throw hostKeyChanged({ host, fingerprint, known: known[0].place });

    const policy = config.get('stricthostkeychecking')?.toLowerCase() ?? 'ask';
    const isTrusted =
      ['accept-new', 'no', 'off'].includes(policy) ||
      (policy === 'ask' && (await login.ask({ kind: 'host-key', host, fingerprint })) === 'yes');
    if (!isTrusted) throw hostKeyRefused(host, `${fingerprint} is not in ${userFile}`);
    accepted = key;
    if (NO_FILE.test(userFile)) return;
    await rememberKey(userFile, host, key, { hash: config.get('hashknownhosts') === 'yes' });
  }

  const algorithms = ALGORITHMS.toSorted((a, b) => Number(isKnown(b)) - Number(isKnown(a)));
  return { algorithms, verify };
}
