// The login that the holder has, as sessions and forwarded connections.
import type { Duplex } from 'node:stream';
import { promisify } from 'node:util';
import type { Client, ClientChannel, ExecOptions, X11Options } from 'ssh2';
import { messageOf } from '../../base/errors';
import { toChannel } from '../builtin/transport';
import type { Channel } from '../transport';
import { WaysBack } from './waysBack';

export interface SessionRequest extends Pick<ExecOptions, 'env' | 'pty'> {
  readonly agentForward?: boolean;
  readonly x11?: X11Options & { readonly cookie: string };
  /** With none, the user gets a shell. */
  readonly command?: string;
}

export interface Session extends Channel {
  readonly resize?: ClientChannel['setWindow'];
}

export interface Upstream {
  /** False unless the site is known to allow forwarding, or its own server decides. */
  readonly forwards: boolean;
  /** False if it has one session to give, and no more. */
  readonly canShare: boolean;
  readonly closed: Promise<unknown>;
  readonly waysBack?: WaysBack;
  openSession(request: SessionRequest): Promise<Session>;
  forward(host: string, port: number): Promise<Duplex>;
  close(): void;
}

export function upstreamOver(client: Client, forwards: boolean, close: () => void): Upstream {
  const refused: { agentForward?: false; x11?: undefined } = {};
  function open({ command, pty, ...options }: SessionRequest): Promise<ClientChannel> {
    return new Promise((resolve, reject) => {
      const done = (error: Error | undefined, opened: ClientChannel): void =>
        error ? reject(error) : resolve(opened);
      if (command !== undefined) client.exec(command, { ...options, pty }, done);
      else client.shell(typeof pty === 'object' && pty, options, done);
    });
  }
  /** Where a site forbids the agent or X11, ssh goes on without it, and ssh2 gives up. */
  async function openAsAllowed(request: SessionRequest): Promise<ClientChannel> {
    try {
      return await open({ ...request, ...refused });
    } catch (error) {
      const message = messageOf(error);
      if (message.includes('agent forwarding')) refused.agentForward = false;
      else if (message.includes('request X11')) refused.x11 = undefined;
      else throw error;
      return openAsAllowed(request);
    }
  }
  return {
    waysBack: new WaysBack(client),
    forwards,
    canShare: true,
    closed: new Promise<void>((resolve) => client.on('close', resolve)),
    async openSession(request) {
      const stream = await openAsAllowed(request);
      // Until its output has been read, it doesn't count as closed.
      const channel = toChannel(stream, () => stream.unpipe().resume().destroy());
      return { ...channel, resize: stream.setWindow.bind(stream) };
    },
    forward: (host, port) => promisify(client.forwardOut.bind(client))('127.0.0.1', 0, host, port),
    close,
  };
}
