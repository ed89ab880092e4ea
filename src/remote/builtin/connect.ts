import * as fs from 'node:fs/promises';
import type { Duplex } from 'node:stream';
import type { Client, ClientErrorExtensions } from 'ssh2';
import { keepEnd, systemCode, toHpcError, HpcError } from '../../base/errors';
import { certificateOf } from '../certificate';
import type { HostConfig } from '../config/hostConfig';
import {
  hungUp,
  promptTimedOut,
  refused,
  SHORTEST_GRACE_SECONDS,
  tooManyKeys,
  unknownHost,
  unreachable,
} from '../failures';
import type { Login } from '../login';
import { loadSsh2 } from '../ssh2';
import { authenticator } from './authentication';
import { hostKeyCheck } from './hostKeys';
import { agentAddress } from './identities';

/** Logs in to one host, over the network or over a stream from the host before it. */
export async function connectHop(config: HostConfig, login: Login, sock?: Duplex): Promise<Client> {
  const ssh2 = await loadSsh2();
  let banner = '';
  const hostKeys = await hostKeyCheck(config, login);
  const authHandler = await authenticator(config, login, () => {
    const taken = banner;
    banner = '';
    return taken;
  });
  login.signal.throwIfAborted();

  const client = new ssh2.Client();
  login.signal.addEventListener('abort', () => client.destroy());
  return new Promise((resolve, reject) => {
    let failure: Promise<HpcError> | undefined;
    let isGreeted = false;
    const explainClose: typeof unreachable = (host, message) => {
      // The wait for a push opens no prompt.
      const hasWaited = isGreeted && login.waitedSeconds >= SHORTEST_GRACE_SECONDS;
      if (login.isAsking || hasWaited) return promptTimedOut(host);
      return (isGreeted ? hungUp : unreachable)(host, message);
    };
    client.once('handshake', () => (isGreeted = true));
    client.on('banner', (text) => (banner = keepEnd(banner + text)));
    client.on('ready', () => resolve(client.setNoDelay(true)));
    client.on('error', (error) => {
      // A broken agent is no reason to stop: the next way to log in follows.
      if (error.level === 'agent') return;
      failure ??= explain(error, config, login, explainClose);
      client.destroy();
    });
    client.on('close', () => {
      const host = config.get('host') ?? '';
      void (failure ?? Promise.resolve(explainClose(host, 'Connection closed'))).then(reject);
    });
    client.connect({
      host: config.get('hostname'),
      port: Number(config.get('port')),
      username: config.get('user'),
      sock,
      authHandler,
      // It would run on while a prompt is open. The login has a deadline of its own.
      readyTimeout: 0,
      // These start once it is logged in. A login that no window uses has no other traffic.
      keepaliveInterval: 15_000,
      keepaliveCountMax: 6,
      // Only a session that asks for it gets it, such as a terminal.
      agent: config.get('forwardagent') === 'yes' ? agentAddress(config) : undefined,
      algorithms: { serverHostKey: hostKeys.algorithms },
      hostVerifier(key: Buffer, settle: (isTrusted: boolean) => void) {
        hostKeys.verify(key).then(
          () => settle(true),
          (error: unknown) => {
            failure = Promise.resolve(toHpcError(error));
            client.destroy();
          },
        );
      },
    });
  });
}

async function explain(
  error: Error & ClientErrorExtensions,
  config: HostConfig,
  login: Login,
  explainClose: typeof unreachable,
): Promise<HpcError> {
  const host = config.get('host') ?? '';
  const { message, level } = error;
  const wasAsked = login.asked.some(({ kind }) => kind === 'secret');
  if (['ENOTFOUND', 'EAI_AGAIN'].includes(String(systemCode(error))))
    return unknownHost(host, message);
  // A server that hangs up causes none of these.
  if (/^(ECONNABORTED|ETIMEDOUT|E(HOST|NET)(UNREACH|DOWN))$/.test(String(systemCode(error))))
    return unreachable(host, message);
  if (message.includes('Too many authentication'))
    return (wasAsked ? refused : tooManyKeys)(host, message);
  if (message.includes('no matching'))
    return unsupported(`agree on algorithms with ${host}`, message);
  if (level === 'client-authentication') {
    return (wasAsked ? undefined : await missingAbility(config)) ?? refused(host, message);
  }
  return explainClose(host, message);
}

function unsupported(what: string, stderr?: string): HpcError {
  return new HpcError('unsupported', `The built-in SSH client can't ${what}.`, {
    stderr,
    nextStep:
      "Install OpenSSH 8.4 or later, and choose it as the cluster's transport with Edit Cluster.",
  });
}

/** Going round a proxy could send a login where the user never meant it to go. */
export function checkRoute([first]: readonly HostConfig[]): void {
  if ((first?.get('proxycommand') ?? 'none') !== 'none') throw unsupported('run a ProxyCommand');
}

/** The likely reason for a refused login, if it is something that OpenSSH would have done. */
async function missingAbility(config: HostConfig): Promise<HpcError | undefined> {
  if (await certificateOf(config)) return unsupported('log in with a certificate');
  for (const file of config.files('identityfile')) {
    const publicKey = await fs.readFile(`${file}.pub`, 'utf8').catch(() => '');
    if (publicKey.startsWith('sk-')) return unsupported('use a hardware security key');
  }
  return config.get('gssapiauthentication') === 'yes' ? unsupported('use Kerberos') : undefined;
}
