import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import type { Pipe } from '../processChannel';
import { socketPath } from './sockets';

const BUFFER_BYTES = 256 * 1024;

/**
 * A pipe that is read into one buffer over and over. Node's own pipes take new memory for each
 * read, and on a fast link collecting that costs more than ssh spends on decrypting.
 */
export async function openBulkPipe(folder: string): Promise<Pipe> {
  const path = await socketPath(folder, `out-${randomBytes(5).toString('hex')}`);
  const server = createServer({ pauseOnConnect: true }).listen(path);
  try {
    await once(server, 'listening');
    const buffer = Buffer.allocUnsafe(BUFFER_BYTES);
    const callback = (length: number): true => {
      reader.emit('data', buffer.subarray(0, length));
      return true;
    };
    const reader = connect({ path, onread: { buffer, callback } });
    const [accepted] = await Promise.all([once(server, 'connection'), once(reader, 'connect')]);
    return { reader, writer: accepted[0] as Socket };
  } finally {
    server.close();
  }
}
