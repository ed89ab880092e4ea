import * as fs from 'node:fs/promises';
import type { BaseAgent, ParsedKey } from 'ssh2';
import type { HostConfig } from '../config/hostConfig';
import type { Login } from '../login';
import { loadSsh2, type Ssh2 } from '../ssh2';

const PASSPHRASE_TRIES = 3;
const WINDOWS_AGENT = '\\\\.\\pipe\\openssh-ssh-agent';

export interface KeyFile {
  readonly file: string;
  readonly content: Buffer;
  /** Known without the passphrase, from the `.pub` file. */
  readonly publicKey: ParsedKey | undefined;
}

function parse(ssh2: Ssh2, content: Buffer | string, passphrase?: string): ParsedKey | undefined {
  const key = ssh2.utils.parseKey(content, passphrase);
  return key instanceof Error ? undefined : key;
}

function isSame(a: ParsedKey, b: ParsedKey | undefined): boolean {
  return b !== undefined && a.getPublicSSH().equals(b.getPublicSSH());
}

/** The agent, cut down to the keys that may be offered, and the key files that it doesn't hold. */
export async function findIdentities(
  config: HostConfig,
): Promise<{ agent: BaseAgent | undefined; files: KeyFile[] }> {
  const ssh2 = await loadSsh2();
  const found = config.files('identityfile').map(async (file) => {
    const content = await fs.readFile(file).catch(() => undefined);
    const publicHalf = await fs.readFile(`${file}.pub`).catch(() => content);
    return content ? [{ file, content, publicKey: parse(ssh2, publicHalf ?? '') }] : [];
  });
  const files = (await Promise.all(found)).flat();
  const isNamed = (key: ParsedKey): boolean =>
    files.some(({ publicKey }) => isSame(key, publicKey));

  const address = agentAddress(config);
  const source = address === undefined ? undefined : ssh2.createAgent(address);
  const held = await new Promise<ParsedKey[]>((resolve) => {
    if (source) source.getIdentities((_error, keys = []) => resolve(keys as ParsedKey[]));
    else resolve([]);
  });
  const others = config.get('identitiesonly') === 'yes' ? [] : held.filter((key) => !isNamed(key));
  const offered = [...held.filter(isNamed), ...others];
  if (source) source.getIdentities = (callback): void => callback(undefined, offered);
  return {
    agent: offered.length > 0 ? source : undefined,
    files: files.filter(({ publicKey }) => !held.some((key) => isSame(key, publicKey))),
  };
}

export function agentAddress(
  config: HostConfig,
  platform = process.platform,
  environment = process.env,
): string | undefined {
  const [chosen = 'SSH_AUTH_SOCK'] = config.files('identityagent');
  const variable = /^(?:\$(\w+)|(SSH_AUTH_SOCK))$/.exec(chosen)?.slice(1).find(Boolean);
  const fallback = platform === 'win32' ? WINDOWS_AGENT : undefined;
  const address = variable === undefined ? chosen : (environment[variable] ?? fallback);
  if (!address || address === 'none') return undefined;
  // A pipe is often written as older versions of ssh took it, and now loses its first backslash.
  return address.replace(/^\\\.\\pipe\\/, '\\$&');
}

/** Undefined for a key that ssh2 can't read, or whose passphrase we didn't get. */
export async function unlock(
  { file, content }: KeyFile,
  login: Login,
): Promise<ParsedKey | undefined> {
  const ssh2 = await loadSsh2();
  const plain = ssh2.utils.parseKey(content);
  if (!(plain instanceof Error)) return plain.isPrivateKey() ? plain : undefined;
  if (!plain.message.includes('no passphrase given') || login.mode !== 'interactive')
    return undefined;
  for (let attempt = 0; attempt < PASSPHRASE_TRIES; attempt++) {
    const text = `Enter passphrase for key '${file}': `;
    const instructions =
      attempt > 0 ? 'That passphrase was wrong.' : 'Leave it empty to skip this key.';
    const passphrase = await login.ask({ kind: 'secret', text, instructions });
    if (!passphrase) break;
    const key = parse(ssh2, content, passphrase);
    if (key) return key;
  }
  return undefined;
}
