// What leads from the cluster back to a terminal on the laptop: X11, and its RemoteForward.
import type { Duplex } from 'node:stream';
import { promisify } from 'node:util';
import type { Client, Connection, ServerChannel } from 'ssh2';
import { join } from './join';

/** What a terminal's ssh has asked the server to listen on. */
export type Listening = { bindAddr: string; bindPort: number } | { socketPath: string };

type Open = (done: (error: Error | undefined, near: ServerChannel) => void) => unknown;

/** An X11 program's first message is this long, with the usual kind of cookie. */
const X11_GREETING_BYTES = 48;

/** Each lasts until its terminal has `gone`. */
export class WaysBack {
  private readonly ports = new Map<string, (far: Duplex, ip: string, port: number) => void>();
  private readonly displays = new Map<string, (far: Duplex) => void>();

  constructor(private readonly login: Client) {
    login.on('tcp connection', ({ destIP, destPort, srcIP, srcPort }, accept, reject) => {
      const lead = this.ports.get(`${destIP}:${destPort}`);
      if (lead) lead(accept(), srcIP, srcPort);
      else reject();
    });
    login.on('unix connection', ({ socketPath }, accept, reject) => {
      const lead = this.ports.get(socketPath);
      if (lead) lead(accept(), '', 0);
      else reject();
    });
    login.on('x11', (_from, accept) => this.findDisplay(accept()));
  }

  /** Resolves to the port that the server has taken, and rejects if it refuses. */
  async listen(terminal: Connection, wanted: Listening, gone: AbortSignal): Promise<number> {
    const { login, ports } = this;
    if ('socketPath' in wanted) {
      const { socketPath } = wanted;
      await promisify(login.openssh_forwardInStreamLocal.bind(login))(socketPath);
      ports.set(socketPath, (far) =>
        lead(far, (done) => terminal.openssh_forwardOutStreamLocal(socketPath, done), gone),
      );
      whenGone(gone, () => {
        ports.delete(socketPath);
        login.openssh_unforwardInStreamLocal(socketPath, () => undefined);
      });
      return 0;
    }
    const { bindAddr, bindPort } = wanted;
    const taken = await promisify(login.forwardIn.bind(login))(bindAddr, bindPort);
    ports.set(`${bindAddr}:${taken}`, (far, ip, port) =>
      lead(far, (done) => terminal.forwardOut(bindAddr, taken, ip, port, done), gone),
    );
    whenGone(gone, () => {
      ports.delete(`${bindAddr}:${taken}`);
      login.unforwardIn(bindAddr, taken, () => undefined);
    });
    return taken;
  }

  /** `cookie` is in hex. The terminal's ssh checks it again, and puts in the display's own. */
  addDisplay(terminal: Connection, cookie: string, gone: AbortSignal): void {
    this.displays.set(cookie, (far) => lead(far, (done) => terminal.x11('::1', 0, done), gone));
    whenGone(gone, () => this.displays.delete(cookie));
  }

  /** Only its cookie tells which session an X11 program belongs to. */
  private findDisplay(far: Duplex): void {
    let greeting = Buffer.of();
    const read = (chunk: Buffer): void => {
      greeting = Buffer.concat([greeting, chunk]);
      if (greeting.length < X11_GREETING_BYTES) return;
      far.off('data', read).pause().unshift(greeting);
      const cookie = greeting.toString('hex', X11_GREETING_BYTES - 16, X11_GREETING_BYTES);
      (this.displays.get(cookie) ?? hangUp)(far);
    };
    far.on('error', () => undefined).on('data', read);
  }
}

function lead(far: Duplex, open: Open, gone: AbortSignal): void {
  far.on('error', () => undefined);
  promisify(open)().then(
    (near) => join(near, far, gone),
    () => hangUp(far),
  );
}

function hangUp(far: Duplex): void {
  far.resume().destroy();
}

function whenGone(gone: AbortSignal, tidy: () => unknown): void {
  if (gone.aborted) tidy();
  else gone.addEventListener('abort', tidy);
}
