// A window's side of the keeper of an app's port.
import { connect, type Socket } from 'node:net';
import { HpcError, messageOf } from '../../../base/errors';
import { spawnLasting } from '../../../base/processes';
import { LOOPBACK } from '../../../remote/loopback';
import { isSameSecret } from '../gate/keys';
import { readGreeting, readLine, type Ends, type Keeper, type Kept } from './protocol';

/** It ends by itself once `records` no longer names it. */
export async function startKeeper(program: string, records: string): Promise<Kept> {
  const keeper = spawnLasting([program, records], 'ipc');
  try {
    return await new Promise<Kept>((resolve, reject) => {
      keeper.on('message', resolve).on('error', (cause) => reject(noKeeper(cause)));
      keeper.on('close', (status) => reject(noKeeper(`Exit status ${String(status)}`)));
    });
  } finally {
    if (keeper.connected) keeper.disconnect();
    keeper.unref();
  }
}

export function noKeeper(cause: unknown): HpcError {
  return new HpcError('local-file', "Can't start the process that keeps an app's port.", {
    stderr: messageOf(cause),
    nextStep: 'Reload the window, and try again.',
  });
}

/** Undefined if the keeper has gone, whoever may answer in its place. */
export async function dial({ port, key, proof }: Keeper): Promise<Socket | undefined> {
  const socket = connect({ host: LOOPBACK, port, noDelay: true });
  socket.on('error', () => socket.destroy()).write(`${key}\n`);
  if (isSameSecret(await readGreeting(socket), proof)) return socket;
  socket.destroy();
  return undefined;
}

export async function isKept(keeper: Keeper | undefined): Promise<boolean> {
  return (keeper && (await dial(keeper))?.destroy()) !== undefined;
}

/** Waits until a dialled socket has become a connection to the app's port. Undefined if it closes. */
export async function accept(socket: Socket): Promise<Ends | undefined> {
  const line = await readLine(socket);
  if (line === undefined) return undefined;
  socket.write('\n');
  return JSON.parse(line) as Ends;
}
