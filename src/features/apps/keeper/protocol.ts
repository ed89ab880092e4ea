// How a window takes a connection from the keeper of an app's port. It dials, and they take turns:
// its `key`, the keeper's `proof`, the `Ends` of a connection once there is one, and an empty line.
// All that follows is that connection's own.
import type { Socket } from 'node:net';

const MAX_LINE = 1000;
/** Any user of the computer can dial a keeper, or answer in place of one that has gone. */
const GREETING_MS = 10_000;

export interface Keeper {
  /** Where windows dial. */
  readonly port: number;
  readonly key: string;
  /** Nobody else has been told it, so it shows that the app's port has never been free. */
  readonly proof: string;
}

export interface Kept {
  readonly localPort: number;
  readonly keeper: Keeper;
}

export type Ends = Pick<Socket, 'localAddress' | 'localPort' | 'remoteAddress' | 'remotePort'>;

/** Undefined if the socket closes first. It leaves the socket paused, with the rest unread. */
export function readLine(socket: Socket): Promise<string | undefined> {
  if (socket.destroyed) return Promise.resolve(undefined);
  return new Promise((resolve) => {
    let text = '';
    const giveUp = (): void => {
      socket.destroy();
      resolve(undefined);
    };
    function read(chunk: Buffer): void {
      const end = chunk.indexOf('\n');
      text += chunk.toString('latin1', 0, end < 0 ? undefined : end);
      if (text.length > MAX_LINE) giveUp();
      if (end < 0) return;
      socket.off('data', read).off('end', giveUp).off('close', giveUp).pause();
      socket.unshift(chunk.subarray(end + 1));
      resolve(text);
    }
    socket.on('data', read).on('end', giveUp).on('close', giveUp).resume();
  });
}

export async function readGreeting(socket: Socket): Promise<string | undefined> {
  const timer = setTimeout(() => socket.destroy(), GREETING_MS);
  return readLine(socket).finally(() => clearTimeout(timer));
}
