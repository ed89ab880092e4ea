// The program that holds a login where OpenSSH can't multiplex. A window starts it, and shows its prompts.
import { cancelled, toHpcError } from '../../base/errors';
import { connectRoute } from '../builtin/transport';
import { routeTo } from '../config/effective';
import { Login, type LoginMode, type Prompter } from '../login';
import { openSshTransport } from '../openssh/transport';
import { hold } from './hold';
import { connectInside } from './innerSshd';
import { toFailure, type Order, type ToHolder, type ToWindow } from './messages';
import { upstreamOver, type Upstream } from './upstream';

const waiting = new Map<number, (answer: string | undefined) => void>();

function tell(message: ToWindow): Promise<unknown> {
  return new Promise((resolve) => process.send?.(message, resolve));
}

const askWindow: Prompter = (prompt, signal) =>
  new Promise((resolve) => {
    const promptId = waiting.size;
    waiting.set(promptId, resolve);
    signal.addEventListener('abort', () => {
      resolve(undefined);
      void tell({ withdrawnId: promptId });
    });
    void tell({ promptId, prompt });
  });

async function logIn({ host, ssh, settings, askpass }: Order, login: Login): Promise<Upstream> {
  if (ssh) {
    const alone = { ...settings, shareLogin: false };
    return connectInside(
      await openSshTransport(host, ssh, alone, askpass, { isHolder: true }),
      login,
    );
  }
  const { client, close } = await connectRoute(await routeTo(settings, host), login);
  return upstreamOver(client, true, close);
}

async function run(order: Order, mode: LoginMode): Promise<void> {
  const login = new Login(mode, askWindow);
  // The window has gone, or its user has dismissed a prompt.
  process.on('disconnect', () => login.giveUp(cancelled()));
  try {
    const upstream = await logIn(order, login);
    login.signal.throwIfAborted();
    login.finish();
    const { address, ended } = await hold(upstream, { ...order, neededUser: login.neededUser });
    await tell({ address });
    await ended;
  } catch (error) {
    const failure = toFailure(toHpcError(login.signal.aborted ? login.signal.reason : error));
    login.giveUp(cancelled());
    await tell({ failure, wasChallenged: login.wasChallenged });
  }
}

process.on('message', (message: ToHolder) => {
  if ('answerTo' in message) waiting.get(message.answerTo)?.(message.answer);
  else void run(message.order, message.mode).finally(() => process.exit());
});
