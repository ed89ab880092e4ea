import { cancelled, HpcError } from '../base/errors';
import { WrongAnswers } from './wrongAnswers';

/** Long enough for a push to a phone. The clock stops while a prompt is open. */
const DEADLINE_MS = 100_000;

/** How long a shared login is kept with nothing using it, which covers a reload or a restart. */
export const PERSIST_MINUTES = 10;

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

export interface Asking {
  /** Tells the hosts on the way apart, as two may ask the same, such as one key's passphrase. */
  readonly hop?: unknown;
  readonly withdrawn?: AbortSignal;
}

/** One attempt to log in. A transport drops the connection, unanswered, when `signal` aborts. */
export class Login {
  readonly asked: Prompt[] = [];
  /** Whether the server ran an exchange that can send a push with no prompt at all. */
  wasChallenged = false;
  /** Whether the key or certificate that was accepted may not forward ports freely. */
  forbidsForwarding = false;
  /** Whether a prompt is open. */
  isAsking = false;
  private firstAskedAt: number | undefined;
  private readonly wrongAnswers = new Map<unknown, WrongAnswers>();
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

  /** A host key is asked about once only, so it says nothing about the next login. */
  get neededUser(): boolean {
    return this.wasChallenged || this.asked.some(({ kind }) => kind !== 'host-key');
  }

  /** How long the login has gone on since its first prompt. */
  get waitedSeconds(): number {
    return this.firstAskedAt === undefined ? 0 : (Date.now() - this.firstAskedAt) / 1000;
  }

  /** Undefined means that the attempt was given up, and that nothing may be sent. */
  async ask(prompt: Prompt, { hop, withdrawn }: Asking = {}): Promise<string | undefined> {
    if (prompt.kind !== 'secret' || hop === undefined) return this.show(prompt, withdrawn);
    const wrongAnswers = this.wrongAnswers.get(hop) ?? new WrongAnswers();
    this.wrongAnswers.set(hop, wrongAnswers);
    const instructions = wrongAnswers.explain(prompt.text, prompt.instructions);
    const answer = await this.show({ ...prompt, instructions }, withdrawn);
    if (answer !== undefined) wrongAnswers.note(prompt.text, answer);
    return answer;
  }

  private async show(prompt: Prompt, withdrawn?: AbortSignal): Promise<string | undefined> {
    if (this.over.aborted) return undefined;
    if (this.mode !== 'interactive' || !this.prompter) {
      this.giveUp(loginNeeded());
      return undefined;
    }
    this.asked.push(prompt);
    const signal = AbortSignal.any(withdrawn ? [this.over, withdrawn] : [this.over]);
    clearTimeout(this.deadline);
    this.firstAskedAt ??= Date.now();
    this.isAsking = true;
    const answer = await this.prompter(prompt, signal).catch(() => undefined);
    this.isAsking = false;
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
    nextStep: 'Connect, and answer any prompt.',
    action: 'connect',
  });
}

function tookTooLong(): HpcError {
  return new HpcError('timeout', 'The login did not reach a shell in time.', {
    nextStep:
      'If a push went unanswered, connect again. Otherwise check that "ssh HOST true" ends. It does not if your .bashrc there hangs, or always starts fish: put "[[ $- == *i* ]] &&" before that.',
  });
}
