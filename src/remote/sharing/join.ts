import type { Duplex } from 'node:stream';
import { unlessAborted } from '../../base/async';

/** Joins a channel of a client, which may be `gone` without closing it, to one of the login. */
export function join(near: Duplex, far: Duplex, gone: AbortSignal): void {
  // Until its output has been read, a channel doesn't count as closed.
  const close = (): void => void far.unpipe().resume().destroy();
  near.on('error', close).pipe(far);
  far.on('error', () => near.destroy()).pipe(near);
  const closed = new Promise((resolve) => near.on('close', resolve));
  unlessAborted(closed, gone).then(close, close);
}
