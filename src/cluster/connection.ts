import { unlessAborted } from '../base/async';
import { Emitter } from '../base/emitter';
import { hasKind, HpcError, toHpcError } from '../base/errors';
import { readAccount, type Account } from '../slurm/account';
import { HeldShell } from '../ssh/heldShell/heldShell';
import type { Transport } from '../ssh/transport';

export type ConnectionState =
  | { readonly status: 'idle' | 'connecting' | 'disconnected' }
  | { readonly status: 'connected'; readonly account: Account }
  | { readonly status: 'failed'; readonly error: HpcError };

export interface Session {
  readonly shell: HeldShell;
  readonly account: Account;
}

/** Failures that may pass by themselves, and that no site counts as a failed login. */
export function isTransient(error: unknown): boolean {
  return hasKind(error, 'connection-lost', 'unreachable', 'unknown-host', 'timeout');
}

/** A cluster's one login. */
export class Connection {
  state: ConnectionState = { status: 'idle' };
  private current: { session: Promise<Session>; end: AbortController } | undefined;
  private readonly changes = new Emitter();
  readonly onDidChange = this.changes.event;

  constructor(
    private readonly host: string,
    private readonly transport: () => Transport,
  ) {}

  /** For a user's action, which may try again what failed before. */
  connect(signal?: AbortSignal): Promise<Session> {
    if (!this.current) {
      const end = new AbortController();
      this.current = { end, session: this.logIn(end) };
    }
    return unlessAborted(this.current.session, signal);
  }

  /** For background work. It never repeats a refused login, as sites lock accounts for that. */
  async resume(signal?: AbortSignal): Promise<Session> {
    if (this.state.status === 'failed' && !isTransient(this.state.error)) throw this.state.error;
    if (this.state.status === 'disconnected') {
      throw new HpcError('cancelled', `Disconnected from ${this.host}.`, { nextStep: 'Connect.' });
    }
    return this.connect(signal);
  }

  disconnect(): void {
    this.leave({ status: 'disconnected' });
  }

  /** Forgets the login and any failure, for when the settings behind them have changed. */
  reset(): void {
    if (this.state.status !== 'disconnected') this.leave({ status: 'idle' });
  }

  private async logIn({ signal }: AbortController): Promise<Session> {
    // Lets `connect` note this attempt before anything can report on it.
    await Promise.resolve();
    const fail = (error: HpcError): void => {
      if (!signal.aborted) this.leave({ status: 'failed', error });
    };
    try {
      signal.throwIfAborted();
      this.enter({ status: 'connecting' });
      const shell = await HeldShell.open(this.transport(), signal);
      signal.addEventListener('abort', () => shell.close());
      const query = readAccount(this.host);
      const account = query.parse(await shell.request(query));
      void shell.closed.then(fail);
      this.enter({ status: 'connected', account });
      return { shell, account };
    } catch (cause) {
      const error = toHpcError(cause);
      fail(error);
      throw error;
    }
  }

  private leave(state: ConnectionState): void {
    this.current?.end.abort();
    this.current = undefined;
    this.enter(state);
  }

  private enter(state: ConnectionState): void {
    this.state = state;
    this.changes.fire();
  }
}
