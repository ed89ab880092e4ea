import type { Duplex } from 'node:stream';
import { promisify } from 'node:util';
import type { Client, ClientChannel } from 'ssh2';
import { messageOf } from '../../base/errors';
import type { HostConfig } from '../config/hostConfig';
import { brokeOff, noShell, unreachable } from '../failures';
import { loginNeeded, type Login } from '../login';
import type { Channel, Transport } from '../transport';
import { checkRoute, connectHop } from './connect';

/** What ssh2 says of a request that was open when the connection went. */
const LINK_LOST = /No response from server|Not connected/;

/** An SSH client of our own, for a laptop with no usable ssh. */
export function builtinTransport(host: string, findRoute: () => Promise<HostConfig[]>): Transport {
  let loggedIn: Client | undefined;
  return {
    name: 'builtin',
    canJoin: true,
    async open(commandLine, login) {
      if (login.mode === 'join') {
        const stream = await exec(loggedIn, host, commandLine);
        return toChannel(stream, () => stream.destroy());
      }
      const { client, close } = await connectRoute(await findRoute(), login);
      try {
        loggedIn = client;
        return toChannel(await exec(client, host, commandLine), close);
      } catch (error) {
        close();
        throw error;
      }
    },
    explain: explainClosed(host),
  };
}

export function explainClosed(host: string): Transport['explain'] {
  return (stderr, exitCode) => (exitCode === undefined ? brokeOff : noShell)(host, stderr);
}

/** Logs in to each host through the one before it, and returns the last. */
export async function connectRoute(
  route: readonly HostConfig[],
  login: Login,
): Promise<{ client: Client; close: () => void }> {
  checkRoute(route);
  const clients: Client[] = [];
  const close = (): void => {
    for (const client of clients) client.destroy();
  };
  try {
    for (const hop of route) {
      const previous = clients.at(-1);
      const client = await connectHop(hop, login, previous && (await forward(previous, hop)));
      clients.push(client.on('close', close));
    }
    const client = clients.at(-1);
    if (!client) throw loginNeeded();
    return { client, close };
  } catch (error) {
    close();
    throw error;
  }
}

function forward(client: Client, to: HostConfig): Promise<Duplex> {
  const hostName = to.get('hostname') ?? '';
  return new Promise((resolve, reject) => {
    client.forwardOut('127.0.0.1', 0, hostName, Number(to.get('port')), (error, stream) => {
      if (error) reject(unreachable(hostName, messageOf(error)));
      // When the next host hangs up, this one only passes on the end of its output.
      else resolve(stream.on('end', () => stream.close()));
    });
  });
}

export async function exec(
  client: Client | undefined,
  host: string,
  command: string,
): Promise<ClientChannel> {
  if (!client) throw loginNeeded();
  try {
    return await promisify<string, ClientChannel>(client.exec.bind(client))(command);
  } catch (error) {
    const reason = messageOf(error);
    throw (LINK_LOST.test(reason) ? brokeOff : noShell)(host, reason);
  }
}

export function toChannel(stream: ClientChannel, close: () => void): Channel {
  // A write to a closed channel fails, and `closed` already reports that.
  stream.on('error', () => undefined);
  const closed = new Promise<number | undefined>((resolve) => {
    stream.on('close', (code?: number | null) => resolve(code ?? undefined));
  });
  void closed.then(close);
  return { stdin: stream, stdout: stream, stderr: stream.stderr, closed, close };
}
