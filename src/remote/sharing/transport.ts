// A window's way to a cluster through the holder of its login. See "One login" in docs/architecture.md.
import { once } from 'node:events';
import * as path from 'node:path';
import type { Client } from 'ssh2';
import { hasKind, messageOf } from '../../base/errors';
import { withLockIfPossible } from '../../base/locks';
import { exec, explainClosed, toChannel } from '../builtin/transport';
import { USERS, type Question } from '../config/holderProbe';
import type { HostConfig } from '../config/hostConfig';
import { brokeOff } from '../failures';
import { loginNeeded, PERSIST_MINUTES, type Login } from '../login';
import { loginName } from '../openssh/master';
import { LOOPBACK } from '../loopback';
import { loadSsh2 } from '../ssh2';
import { keepWhileOpen, type Channel, type SharedLogin, type Transport } from '../transport';
import {
  configIn,
  isAnswering,
  readAddress,
  settingsToReach,
  unpublish,
  type Address,
} from './address';
import type { Order } from './messages';
import { startHolder } from './startHolder';

/** The login's own deadline ends the wait sooner. */
const PATIENCE_MS = 10 * 60_000;

const FORWARDS = ['localforward', 'remoteforward', 'dynamicforward'];

/** `direct` is how the holder logs in, and how a window does if the login has no room for it. */
export function heldTransport(
  direct: Transport,
  config: HostConfig,
  program: string,
  given: Omit<Order, 'folder' | 'persistMs'>,
): Transport {
  const { host, settings, askpass } = given;
  const name = `login-${loginName(host, [direct.name, settings.configFile ?? ''], config)}`;
  const folder = path.join(askpass.folder, name);
  const order = { ...given, folder, persistMs: PERSIST_MINUTES * 60_000 };
  const ownChannels = new Set<Channel>();

  async function addressFor(login: Login): Promise<Address> {
    const found = await findHolder(folder);
    if (found) return found;
    if (login.mode === 'join') throw loginNeeded();
    const start = async (): Promise<Address> =>
      (await findHolder(folder)) ?? startHolder(program, order, login);
    // Of two windows that start at once, the second waits for the first one's login.
    return withLockIfPossible(folder, start, { patienceMs: PATIENCE_MS, signal: login.over });
  }

  return {
    name: direct.name,
    config: direct.config,
    isProxied: direct.isProxied,
    shared: heldLogin(host, folder, config, ownChannels),
    canJoin: true,
    async open(commandLine, login) {
      const address = await addressFor(login);
      login.wasChallenged ||= address.neededUser;
      try {
        const channel = await openSession(host, address, USERS.window, commandLine, login.signal);
        keepWhileOpen(ownChannels, channel);
        return channel;
      } catch (error) {
        if (login.mode === 'join' || !hasKind(error, 'login-refused')) throw error;
        return direct.open(commandLine, login);
      }
    },
    explain: explainClosed(host),
  };
}

async function findHolder(folder: string): Promise<Address | undefined> {
  const address = await readAddress(folder);
  return address && (await isAnswering(address)) ? address : undefined;
}

function heldLogin(
  host: string,
  folder: string,
  config: HostConfig,
  ownChannels: ReadonlySet<Channel>,
): SharedLogin {
  return {
    isUsers: false,
    holderConfig: configIn(folder),
    async options() {
      const address = await findHolder(folder);
      // Where we can't tell what the site allows, only its own server can decide.
      const isBeyondIt = !address?.forwards && FORWARDS.some((keyword) => config.has(keyword));
      if (!address || isBeyondIt || (await ask(host, address, 'session')) !== 0) return undefined;
      const settings = Object.entries(settingsToReach(folder, address));
      return settings.flatMap((pair) => ['-o', pair.join('=')]);
    },
    forwards: async () => (await readAddress(folder))?.forwards ?? false,
    find: async () => (await findHolder(folder))?.id,
    async retire() {
      const address = await readAddress(folder);
      await unpublish(folder);
      // A visit makes it look for its address at once.
      if (address) await isAnswering(address);
    },
    async hasOthers() {
      const address = await readAddress(folder);
      return ((address && (await ask(host, address, 'clients'))) ?? Infinity) > ownChannels.size;
    },
    async end() {
      const address = await findHolder(folder);
      if (address) await ask(host, address, 'end');
      await unpublish(folder);
    },
  };
}

async function ask(
  host: string,
  address: Address,
  question: Question,
): Promise<number | undefined> {
  const probe = await openSession(host, address, USERS.probe, question).catch(() => undefined);
  probe?.stdout.resume();
  return probe?.closed;
}

async function openSession(
  host: string,
  address: Address,
  username: string,
  commandLine: string,
  signal?: AbortSignal,
): Promise<Channel> {
  const client = new (await loadSsh2()).Client();
  const close = (): void => void client.destroy();
  signal?.addEventListener('abort', close);
  try {
    signal?.throwIfAborted();
    await enter(client.on('error', close), address, username).catch((error: unknown) => {
      throw brokeOff(host, messageOf(error));
    });
    return toChannel(await exec(client.setNoDelay(true), host, commandLine), close);
  } catch (error) {
    close();
    throw error;
  }
}

async function enter(client: Client, address: Address, username: string): Promise<void> {
  client.connect({
    host: LOOPBACK,
    port: address.port,
    username,
    privateKey: address.clientKey,
    hostVerifier: (key: Buffer) => address.hostKey.split(' ')[1] === key.toString('base64'),
  });
  const closed = once(client, 'close').then(() => Promise.reject(new Error('Connection closed')));
  await Promise.race([once(client, 'ready'), closed]);
}
