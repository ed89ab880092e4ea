// Takes the connections to an app's port, and passes on the requests and WebSockets that its guard admits.
import {
  ClientRequest,
  createServer,
  type IncomingMessage,
  type OutgoingHttpHeaders,
  type ServerResponse,
} from 'node:http';
import type { Socket } from 'node:net';
import { pipeline, type Duplex } from 'node:stream';
import { toHpcError } from '../../../base/errors';
import { accept, dial } from '../keeper/client';
import type { Ends, Kept } from '../keeper/protocol';
import { Guard, type Admitted } from './guard';
import { peersHere, type Peers } from './peer';

const REFUSAL = 'This app is private. Choose Open on its row in the editor, or Copy Address.\n';
/** The first bytes of a WebSocket's ping and pong. */
const HEARTBEATS = [0x89, 0x8a];

/** What is behind a gate. */
export interface Behind {
  readonly connect: () => Promise<Duplex>;
  /** Added to each request. */
  readonly headers: OutgoingHttpHeaders;
  /** For one whose pages are busy while nobody looks: the paths that only a user writes to. */
  readonly usedAt?: RegExp;
  readonly noteUse: () => void;
}

export interface Gate {
  /** Resolves once it is closed, or its keeper has gone. */
  readonly ended: Promise<void>;
  readonly close: () => void;
}

export interface Door extends Kept {
  readonly secret: string;
  /** What a browser opens. */
  readonly path: string;
}

/** Undefined for a request that may not pass. With a `response`, it may be answered here. */
type Admit = (request: IncomingMessage, response?: ServerResponse) => Promise<Admitted | undefined>;

function admitting(guard: Guard, peers: Peers, endsOf: ReadonlyMap<Socket, Ends>): Admit {
  return async (request, response) => {
    const ends = endsOf.get(request.socket);
    const isStranger = async (): Promise<boolean> => !ends || peers.isAnotherUsers(ends);
    if (peers.showsLinks && (await isStranger())) return undefined;
    if (response && guard.greet(request, response)) return undefined;
    const admitted = guard.admit(request);
    return admitted?.hasCommonCookie && (await isStranger()) ? undefined : admitted;
  };
}

/** The editor replaces `http.request` with one that may choose a proxy in place of our stream. */
export function requestOver(
  stream: Duplex,
  options: { method?: string; path: string; headers: OutgoingHttpHeaders },
): ClientRequest {
  const request = new ClientRequest({ ...options, createConnection: () => stream });
  return request.on('error', () => stream.destroy());
}

/** Undefined if the keeper has gone. */
export async function openGate(
  door: Door,
  behind: Behind,
  peers = peersHere(),
): Promise<Gate | undefined> {
  const endsOf = new Map<Socket, Ends>();
  const admit = admitting(new Guard(door.secret, door.localPort, door.path), peers, endsOf);
  // An upload may take long.
  const server = createServer({ requestTimeout: 0 })
    .on('request', (request, response) => void answer(admit, behind, request, response))
    .on('upgrade', (request, socket, head) => void upgrade(admit, behind, request, socket, head));
  let next = await dial(door.keeper);
  if (!next) return undefined;
  let isOpen = true;
  function close(): void {
    isOpen = false;
    for (const socket of [next, ...endsOf.keys()]) socket?.destroy();
  }
  async function takeAll(): Promise<void> {
    while (next && isOpen) {
      const socket = next;
      const ends = await accept(socket);
      if (ends) {
        endsOf.set(socket, ends);
        server.emit('connection', socket);
        socket.on('close', () => endsOf.delete(socket)).resume();
      }
      next = await dial(door.keeper);
    }
  }
  return { ended: takeAll().finally(close), close };
}

async function answer(
  admit: Admit,
  behind: Behind,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const say = (status: number, text: string): void => {
    if (response.headersSent) response.destroy();
    else response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' }).end(text);
  };
  const fail = (error: unknown): void =>
    say(503, `The app can't be reached now. ${toHpcError(error).message}\n`);
  try {
    const admitted = await admit(request, response);
    if (!admitted) {
      if (!response.writableEnded) say(403, REFUSAL);
      return;
    }
    const { method, headers } = request;
    const stream = await behind.connect();
    if (request.socket.destroyed) return void stream.destroy();
    response.on('close', () => stream.destroy());
    const isUse =
      !behind.usedAt ||
      headers['sec-fetch-dest'] === 'document' ||
      (method !== 'GET' && behind.usedAt.test(admitted.path));
    if (isUse) behind.noteUse();
    const onward = requestOver(stream, {
      method,
      path: admitted.path,
      headers: { ...admitted.headers, ...behind.headers, connection: 'close' },
    });
    onward.on('error', fail).on('response', (reply) => {
      const kept = Object.entries(reply.headers).filter(
        ([name]) => !['connection', 'keep-alive', 'transfer-encoding'].includes(name),
      );
      try {
        response.writeHead(reply.statusCode ?? 502, Object.fromEntries(kept)).flushHeaders();
      } catch (error) {
        fail(error);
        return;
      }
      pipeline(reply, response, () => undefined);
      if (isUse) reply.on('data', behind.noteUse);
    });
    request.pipe(onward);
  } catch (error) {
    fail(error);
  }
}

async function upgrade(
  admit: Admit,
  behind: Behind,
  request: IncomingMessage,
  socket: Duplex,
  head: Buffer,
): Promise<void> {
  socket.on('error', () => socket.destroy());
  const refuse = (status: string): void =>
    void socket.end(`HTTP/1.1 ${status}\r\nConnection: close\r\n\r\n`, () => socket.destroy());
  const admitted = await admit(request).catch(() => undefined);
  if (!admitted) {
    refuse('403 Forbidden');
    return;
  }
  const stream = await behind.connect().catch(() => undefined);
  if (!stream) {
    refuse('503 Service Unavailable');
    return;
  }
  stream.write(headOf(request, admitted, behind), 'latin1');
  stream.write(head);
  pipeline(socket, stream, socket, () => {
    socket.destroy();
    stream.destroy();
  });
  // A link that drops closes its streams with no end.
  stream.on('close', () => socket.end());
  if (behind.usedAt?.test(admitted.path) === false) return;
  socket.on('data', ([first = 0]: Buffer) => {
    if (!HEARTBEATS.includes(first)) behind.noteUse();
  });
}

function headOf({ method = 'GET' }: IncomingMessage, admitted: Admitted, behind: Behind): string {
  const lines = Object.entries({ ...admitted.headers, ...behind.headers }).flatMap(
    ([name, values]) => [values ?? []].flat().map((value) => `${name}: ${value}\r\n`),
  );
  return `${method} ${admitted.path} HTTP/1.1\r\n${lines.join('')}\r\n`;
}
