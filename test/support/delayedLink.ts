import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import type { Laptop } from './laptop';

/** The kernel here may have no netem, so a relay holds back what passes in either direction. */
export async function useDelayedLink(laptop: Laptop, roundTripMs: number): Promise<Server> {
  const pass = (from: Socket, to: Socket) => {
    const later = (action: () => void) => void setTimeout(action, roundTripMs / 2);
    from.setNoDelay().on('error', () => undefined);
    from.on('data', (chunk) => later(() => to.write(chunk)));
    from.on('close', () => later(() => to.destroy()));
  };
  const link = createServer((near) => {
    const far = connect(22, 'login');
    pass(near, far);
    pass(far, near);
  }).listen(0, '127.0.0.1');
  await once(link, 'listening');
  const { port } = link.address() as AddressInfo;
  laptop.configure(
    'Host hlrn',
    'HostName 127.0.0.1',
    `Port ${port}`,
    'HostKeyAlias login',
    'User researcher',
  );
  return link;
}
