import { cancelled, HpcError } from '../base/errors';

/** Long enough for a push to a phone. The clock stops while a prompt is open. */
const DEADLINE_MS = 100_000;

export type Prompt =
  /** A password, a passphrase or a code, after whatever the server said first. */
  | { readonly kind: 'secret'; readonly text: string; readonly instructions: string }
  | { readonly kind: 'host-key'; readonly host: string; readonly fingerprint: string }
  | { readonly kind: 'confirm'; readonly text: string }
  /** Needs no answer, as in "touch your key". */
  | { readonly kind: 'notice'; readonly text: string };

/** Resolves with the answer, which is "yes" for a question, or with undefined if dismissed. */
export type Prompter = (prompt: Prompt, signal: AbortSignal) => Promise<string | undefined>;

/**
 * - `interactive`: a user's action, which may ask.
 * - `silent`: may try keys, but starts no exchange that could send a push or count as a failure.
 * - `join`: may only use a login that exists already.
 */
export type LoginMode = 'interactive' | 'silent' | 'join';

/** One attempt to log in. A transport drops the connection, unanswered, when `signal` aborts. */
export class Login {
  readonly asked: Prompt[] = [];
  /** Whether the server ran an exchange that can send a push with no prompt at all. */
  wasChallenged = false;
  private readonly failure = new AbortController();
  private readonly end = new AbortController();
  private deadline: NodeJS.Timeout | undefined;
  /** Aborts, with the error as its reason, if the attempt is given up. */
  readonly signal = this.failure.signal;
  /** Aborts when the attempt is over, one way or the other. */
  readonly over = this.end.signal;

  constructor(
    readonly mode: LoginMode,
    private readonly prompter?: Prompter,
  ) {
    this.startClock();
  }

  /** Undefined means that the attempt was given up, and that nothing may be sent. */
  async ask(prompt: Prompt, withdrawn?: AbortSignal): Promise<string | undefined> {
    if (this.over.aborted) return undefined;
    if (this.mode !== 'interactive' || !this.prompter) {
      this.giveUp(loginNeeded());
      return undefined;
    }
    this.asked.push(prompt);
    const signal = AbortSignal.any(withdrawn ? [this.over, withdrawn] : [this.over]);
    clearTimeout(this.deadline);
    const answer = await this.prompter(prompt, signal).catch(() => undefined);
    this.startClock();
    if (signal.aborted) return undefined;
    if (answer === undefined) this.giveUp(cancelled());
    return answer;
  }

  giveUp(reason: HpcError): void {
    if (!this.over.aborted) this.failure.abort(reason);
    this.finish();
  }

  finish(): void {
    clearTimeout(this.deadline);
    this.end.abort();
  }

  private startClock(): void {
    clearTimeout(this.deadline);
    if (this.over.aborted) return;
    this.deadline = setTimeout(() => this.giveUp(tookTooLong()), DEADLINE_MS).unref();
  }
}

export function loginNeeded(stderr?: string): HpcError {
  return new HpcError('login-needed', 'You need to log in.', {
    stderr,
    nextStep: 'Log in again.',
    action: 'connect',
  });
}

function tookTooLong(): HpcError {
  return new HpcError('timeout', 'The login did not reach a shell in time.', {
    nextStep: 'Check that a login from a terminal reaches its prompt, then connect again.',
  });
}
