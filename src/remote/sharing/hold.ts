// Keeps a login for as long as something uses it, and a while longer.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { generateKey } from '../keys';
import { LOOPBACK } from '../loopback';
import { loadSsh2 } from '../ssh2';
import { publish, readAddress, unpublish, type Address } from './address';
import { serve } from './server';
import type { Upstream } from './upstream';

const CHECK_MS = 5000;
/** For a connection that has not shown the key. Any user of the computer can open one. */
const KEY_TIMEOUT_MS = 10_000;

export interface Holding {
  readonly folder: string;
  readonly persistMs: number;
  readonly neededUser: boolean;
}

/** `ended` resolves when the process has nothing more to do. */
export async function hold(
  upstream: Upstream,
  { folder, persistMs, neededUser }: Holding,
): Promise<{ address: Address; ended: Promise<unknown> }> {
  const { Server, utils } = await loadSsh2();
  const [hostKey, clientKey] = await Promise.all([generateKey(), generateKey()]);
  const admitted = utils.parseKey(clientKey.public);
  if (admitted instanceof Error) throw admitted;
  const id = `hpc-workbench-${randomBytes(8).toString('hex')}`;
  const done = new AbortController();
  let clients = 0;
  let idleSince = Date.now();
  let isAwaited = true;

  /** Without its address, as when its cluster was removed, it serves only those that it has. */
  const isPublished = async (): Promise<boolean> => (await readAddress(folder))?.id === id;
  async function endIfUnused(): Promise<void> {
    const isWanted = isAwaited || (await isPublished());
    if (!isWanted) listener.close();
    const patienceMs = isAwaited ? KEY_TIMEOUT_MS : persistMs;
    if (clients === 0 && (!isWanted || Date.now() - idleSince >= patienceMs)) done.abort();
  }

  const server = new Server({ hostKeys: [hostKey.private], ident: id }, (client) => {
    const timer = setTimeout(() => client.end(), KEY_TIMEOUT_MS);
    client.on('error', () => client.end()).on('close', () => clearTimeout(timer));
    client.on('ready', () => {
      clearTimeout(timer);
      [clients, isAwaited] = [clients + 1, false];
      client.on('close', () => {
        [clients, idleSince] = [clients - 1, Date.now()];
        void endIfUnused();
      });
    });
    serve(client, admitted, {
      ...upstream,
      countClients: () => clients,
      close: () => done.abort(),
    });
  });
  const listener = createServer({ noDelay: true }, (socket) => {
    socket.on('error', () => undefined).on('close', () => void endIfUnused());
    server.injectSocket(socket);
  }).listen(0, LOOPBACK);
  await once(listener, 'listening');

  const address: Address = {
    protocol: 2,
    id,
    processId: process.pid,
    port: (listener.address() as AddressInfo).port,
    hostKey: hostKey.public,
    clientKey: clientKey.private,
    forwards: upstream.forwards,
    neededUser,
  };
  // On a full disk, the window that made the login still gets it.
  if (upstream.canShare) await publish(folder, address).catch(() => undefined);
  setInterval(() => void endIfUnused(), Math.min(CHECK_MS, persistMs));
  const ended = Promise.race([once(done.signal, 'abort'), upstream.closed]).then(async () => {
    listener.close();
    upstream.close();
    if (await isPublished()) await unpublish(folder);
  });
  return { address, ended };
}
