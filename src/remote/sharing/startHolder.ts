import { HpcError, messageOf } from '../../base/errors';
import { spawnLasting } from '../../base/processes';
import { brokeOff } from '../failures';
import type { Login, Prompt } from '../login';
import type { Address } from './address';
import { toError, type Order, type ToHolder, type ToWindow } from './messages';

/** Has a new holder log in. Answers reach it through a pipe, and touch no file or command line. */
export async function startHolder(program: string, order: Order, login: Login): Promise<Address> {
  login.signal.throwIfAborted();
  const holder = spawnLasting([program], 'ipc');
  const tell = (message: ToHolder): void => void holder.send(message, () => undefined);
  const prompts = new Map<number, AbortController>();
  async function ask(promptId: number, prompt: Prompt): Promise<void> {
    const withdrawn = new AbortController();
    prompts.set(promptId, withdrawn);
    tell({ answerTo: promptId, answer: await login.ask(prompt, { withdrawn: withdrawn.signal }) });
  }
  try {
    return await new Promise<Address>((resolve, reject) => {
      login.signal.addEventListener('abort', () => reject(login.signal.reason as Error));
      holder.on('error', (cause) => reject(cannotStart(cause)));
      holder.on('spawn', () => tell({ order, mode: login.mode }));
      // It ends with a status of its own only if Node can't run it, as after an upgrade.
      holder.on('close', (status) =>
        reject(status === null ? brokeOff(order.host, '') : cannotStart(`Exit status ${status}`)),
      );
      holder.on('message', (message: ToWindow) => {
        if ('address' in message) resolve(message.address);
        else if ('prompt' in message) void ask(message.promptId, message.prompt);
        else if ('withdrawnId' in message) prompts.get(message.withdrawnId)?.abort();
        else {
          login.wasChallenged ||= message.wasChallenged;
          reject(toError(order.host, message.failure));
        }
      });
    });
  } finally {
    if (holder.connected) holder.disconnect();
    holder.unref();
  }
}

function cannotStart(cause: unknown): HpcError {
  return new HpcError('local-file', "Can't start the process that shares the login.", {
    stderr: messageOf(cause),
    nextStep: 'Reload the window. If it recurs, turn off the shared login in the settings.',
    setting: 'hpc.ssh.shareLogin',
    cause,
  });
}
