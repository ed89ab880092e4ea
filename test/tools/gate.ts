import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer, type AddressInfo } from 'node:net';

export interface Gate {
  readonly origin: string;
  /** A link to `target`, a path with a query, that lets its holder in. */
  link(target: string): string;
  close(): void;
}

/**
 * Serves a Unix socket on loopback to whoever holds a token. A socket reaches out of the lab's
 * network, and the token keeps the machine's other users out of an editor that may run as root.
 */
export async function openGate(socketPath: string): Promise<Gate> {
  const token = randomBytes(16).toString('hex');
  const server = createServer((client) => {
    client.on('error', () => client.destroy());
    client.once('data', (head) => {
      const request = head.toString('latin1');
      const target = new RegExp(`^GET (/\\S*)&token=${token} `).exec(request)?.[1];
      if (target) {
        const cookie = `Set-Cookie: gate=${token}; Path=/; HttpOnly; SameSite=Lax`;
        client.end(`HTTP/1.1 302 Found\r\nLocation: ${target}\r\n${cookie}\r\n\r\n`);
      } else if (request.includes(`gate=${token}`)) {
        const editor = connect(socketPath).on('error', () => client.destroy());
        editor.write(head);
        client.pipe(editor).pipe(client);
      } else client.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    });
  }).listen(0, '127.0.0.1');
  await once(server.unref(), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    origin,
    link: (target) => `${origin}${target}&token=${token}`,
    close: () => server.close(),
  };
}
