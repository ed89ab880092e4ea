// An SSH server on the laptop's loopback that hands each session and forward on to the one login.
import { timingSafeEqual } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { AuthContext, Connection, ParsedKey, ServerChannel, Session as Request } from 'ssh2';
import { oneAtATime, unlessAborted } from '../../base/async';
import { messageOf } from '../../base/errors';
import { USERS, type Question } from '../config/holderProbe';
import { join } from './join';
import type { Session, SessionRequest, Upstream } from './upstream';
import type { Listening } from './waysBack';

const SSH_FAILED = 255;
const PROBE_TIMEOUT_MS = 10_000;

export interface Held extends Upstream {
  readonly countClients: () => number;
}

export function serve(client: Connection, clientKey: ParsedKey, upstream: Held): void {
  let user = '';
  // A client may vanish without closing its channels.
  const gone = new AbortController();
  setMaxListeners(0, gone.signal);
  client.on('close', () => gone.abort());

  client.on('authentication', (attempt) => {
    user = attempt.username;
    if (isSignedBy(clientKey, attempt)) attempt.accept();
    else attempt.reject(['publickey']);
  });
  const addDisplay = (cookie: string): void =>
    upstream.waysBack?.addDisplay(client, cookie, gone.signal);
  client.on('session', (accept) => serveSession(accept(), user, upstream, gone.signal, addDisplay));
  client.on('request', (accept, reject, name: string, wanted: Listening) => {
    const waysBack = upstream.forwards && !name.startsWith('cancel') && upstream.waysBack;
    if (waysBack) waysBack.listen(client, wanted, gone.signal).then(accept, () => reject?.());
    else reject?.();
  });
  client.on('tcpip', (accept, reject, { destIP, destPort }) => {
    if (!upstream.forwards) reject();
    else upstream.forward(destIP, destPort).then((far) => join(accept(), far, gone.signal), reject);
  });
}

function serveSession(
  request: Request,
  user: string,
  upstream: Held,
  gone: AbortSignal,
  addDisplay: (cookie: string) => void,
): void {
  const closed = new Promise<void>((resolve) => request.on('close', resolve));
  const left = unlessAborted(closed, gone).catch(() => undefined);
  let session: Session | undefined;
  request.on('window-change', (_accept, _reject, { rows, cols, height, width }) =>
    session?.resize?.(rows, cols, height, width),
  );
  onStart(request, async (wanted, accept, reject) => {
    // ssh sends input before it has our answer, and ssh2 drops that until the channel is accepted.
    // A window waits, and logs in for itself if it is refused.
    const early = user === USERS.window ? undefined : accept();
    if (early && user === USERS.probe) {
      end(early, await answer(wanted.command as Question, upstream));
      return;
    }
    try {
      if (wanted.x11) addDisplay(wanted.x11.cookie);
      session = await upstream.openSession(wanted);
      void left.then(() => session?.close());
      await relay(early ?? accept(), session);
    } catch (error) {
      early?.stderr.write(`The shared login has no session to give: ${messageOf(error)}\n`);
      if (early) end(early, SSH_FAILED);
      else reject();
    }
  });
}

/** A client first asks whether its key would do, and then signs with it. */
function isSignedBy(key: ParsedKey, attempt: AuthContext): boolean {
  if (attempt.method !== 'publickey') return false;
  const [ours, theirs] = [key.getPublicSSH(), attempt.key.data];
  if (ours.length !== theirs.length || !timingSafeEqual(ours, theirs)) return false;
  if (!attempt.signature || !attempt.blob) return !attempt.signature;
  // It returns an error, which is truthy, for a signature that it can't read.
  return (key.verify(attempt.blob, attempt.signature, attempt.hashAlgo) as unknown) === true;
}

type Start = (
  wanted: SessionRequest,
  accept: () => ServerChannel,
  reject: () => void,
) => Promise<void>;

/** Gathers what a client asks for before its command. It gets no way to answer if it wants none. */
function onStart(request: Request, start: Start): void {
  type Answer = (() => void) | undefined;
  let wanted: SessionRequest = {};
  const note = (accept: Answer, more: SessionRequest): void => {
    wanted = { ...wanted, ...more };
    accept?.();
  };
  request.on('pty', (accept, _, pty) => note(accept, { pty }));
  request.on('env', (accept, _, { key, val }) =>
    note(accept, { env: { ...wanted.env, [key]: val } }),
  );
  // The cookie comes as bytes, whatever its type says.
  request.on('x11', (accept, _, x11) =>
    note(accept, { x11: { ...x11, cookie: Buffer.from(x11.cookie).toString() } }),
  );
  request.on('auth-agent', (accept) => note(accept, { agentForward: true }));
  request.on('shell', (accept, reject: Answer) => void start(wanted, accept, () => reject?.()));
  request.on('exec', (accept, reject: Answer, { command }) => {
    void start({ ...wanted, command }, accept, () => reject?.());
  });
}

async function relay(near: ServerChannel, far: Session): Promise<void> {
  near.on('error', () => far.close()).pipe(far.stdin);
  // When a channel's window opens, ssh2 resumes only one of its two streams, and takes what the
  // output once had left over for what is waiting now. So they take turns, and that is cleared.
  const takeTurn = oneAtATime();
  const inTurn = (target: Writable): Writable =>
    new Writable({
      write(chunk: Buffer, _encoding, done) {
        void takeTurn(async () => {
          await new Promise((resolve) => target.write(chunk, resolve));
          Object.assign(near, { _chunk: undefined, _chunkcb: undefined });
          done();
        });
      },
    });
  const outputs = [far.stdout.pipe(inTurn(near)), far.stderr.pipe(inTurn(near.stderr))];
  const exitCode = await far.closed;
  await Promise.all(outputs.map((output) => finished(output)));
  end(near, exitCode);
}

async function answer(question: Question, upstream: Held): Promise<number> {
  if (question === 'clients') return Math.min(upstream.countClients() - 1, SSH_FAILED);
  if (question === 'end') {
    upstream.close();
    return 0;
  }
  if (question !== 'session' && !upstream.forwards) return 1;
  if (question === 'port') return 0;
  const trial = async (): Promise<void> => {
    const { stdin, stdout, stderr, closed } = await upstream.openSession({ command: 'exit' });
    stdin.end();
    stdout.resume();
    stderr.resume();
    await closed;
  };
  return unlessAborted(trial(), AbortSignal.timeout(PROBE_TIMEOUT_MS)).then(
    () => 0,
    () => 1,
  );
}

function end(channel: ServerChannel, exitCode: number | undefined): void {
  if (exitCode !== undefined) channel.exit(exitCode);
  channel.end();
}
