// Owns an app's port while windows come and go. Whoever got it between two of them could serve a
// page to an open tab, and would then be the app's own page to the browser.
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import { systemCode } from '../../../base/errors';
import { LOOPBACK } from '../../../remote/loopback';
import { isSameSecret, newSecret } from '../gate/keys';
import { readGreeting, readLine, type Ends, type Kept } from './protocol';

/** Enough for a reload. */
const PATIENCE_MS = 15_000;
const NO_WINDOW = [
  'HTTP/1.1 503 Service Unavailable',
  'Connection: close',
  'Content-Type: text/plain',
  '',
  "The app can't be reached while no window of the editor is open and connected to its cluster.\n",
].join('\r\n');

export interface Keeping extends Kept {
  /** When a window was last here. Undefined until the first. */
  readonly seenAt: () => number | undefined;
  readonly close: () => void;
}

interface Visitor {
  readonly socket: Socket;
  readonly timer: NodeJS.Timeout;
}

export async function keepPort(patienceMs = PATIENCE_MS): Promise<Keeping> {
  const [key, proof] = [newSecret(), newSecret()];
  const visitors = new Set<Visitor>();
  const windows = new Set<Socket>();
  const takers = new Set<(visitor: Visitor) => void>();
  let leftAt: number | undefined;

  function match(): void {
    const [[visitor], [take]] = [visitors, takers];
    if (!visitor || !take) return;
    visitors.delete(visitor);
    takers.delete(take);
    clearTimeout(visitor.timer);
    take(visitor);
  }

  function queue(socket: Socket): void {
    const timer = setTimeout(() => {
      visitors.delete(visitor);
      socket.resume().end(NO_WINDOW);
    }, patienceMs).unref();
    const visitor = { socket, timer };
    visitors.add(visitor);
    match();
  }

  async function serve(window: Socket): Promise<void> {
    if (!isSameSecret(await readGreeting(window), key)) return void window.destroy();
    windows.add(window);
    window.on('close', () => {
      windows.delete(window);
      leftAt = Date.now();
    });
    window.write(`${proof}\n`);
    let offered: Socket | undefined;
    const take = ({ socket }: Visitor): void => {
      offered = socket;
      window.write(`${JSON.stringify(endsOf(socket))}\n`);
    };
    takers.add(take);
    match();
    const isTaken = (await readLine(window)) !== undefined;
    takers.delete(take);
    if (!offered) window.destroy();
    else if (isTaken) join(offered, window);
    else queue(offered);
  }

  const desk = await listen(0, LOOPBACK, (window) => void serve(window));
  const { localPort, servers } = await takePort(queue);
  return {
    localPort,
    keeper: { port: (desk.address() as AddressInfo).port, key, proof },
    seenAt: () => (windows.size > 0 ? Date.now() : leftAt),
    close() {
      for (const server of [desk, ...servers]) server.close();
      for (const window of windows) window.destroy();
    },
  };
}

function endsOf({ localAddress, localPort, remoteAddress, remotePort }: Socket): Ends {
  return { localAddress, localPort, remoteAddress, remotePort };
}

function join(visitor: Socket, window: Socket): void {
  if (visitor.destroyed) return void window.destroy();
  visitor.on('close', () => window.destroy()).pipe(window);
  window.on('close', () => visitor.destroySoon()).pipe(visitor);
}

async function listen(port: number, host: string, take: (socket: Socket) => void): Promise<Server> {
  const server = createServer({ pauseOnConnect: true, noDelay: true }, (socket) =>
    take(socket.on('error', () => socket.destroy())),
  );
  await once(server.listen(port, host), 'listening');
  return server.on('error', () => undefined);
}

/** A random one, as some systems would hand out the next in line, which others can foresee. */
async function takePort(
  take: (socket: Socket) => void,
): Promise<{ localPort: number; servers: Server[] }> {
  for (let tries = 1; ; tries++) {
    const localPort = randomInt(20_000, 32_000);
    const servers: Server[] = [];
    try {
      // A name under localhost leads to both, so neither may be left to another user.
      for (const host of [LOOPBACK, '::1']) servers.push(await listen(localPort, host, take));
      return { localPort, servers };
    } catch (error) {
      // Windows refuses the ports that it has reserved.
      const isTaken = ['EADDRINUSE', 'EACCES'].includes(String(systemCode(error)));
      const lacksIpv6 = !isTaken && servers.length > 0;
      if (lacksIpv6) return { localPort, servers };
      servers[0]?.close();
      if (!isTaken || tries === 100) throw error;
    }
  }
}
