import { HpcError, type ErrorDetails, type ErrorKind } from '../base/errors';
import { quoteForShell } from './quote';

export interface Request {
  readonly argv: readonly string[];
  /** Bash that sets the program's variables. It is quicker than a script around the program. */
  readonly prelude?: string;
  readonly stdin?: Uint8Array;
  readonly timeoutMs?: number;
  /**
   * How long output travels. `raw` is far faster on a good link, unless another such request is
   * slow. `zip` gets text that repeats itself over a slow link in one round trip.
   */
  readonly encoding?: 'raw' | 'zip';
  /** Takes the output in place of new memory. What doesn't fit is dropped. */
  readonly outputBuffer?: Buffer;
  /** Stands for `argv` in logs and errors. */
  readonly label?: string;
}

export interface Output {
  readonly command: string;
  readonly exitCode: number;
  readonly stdout: Buffer;
  readonly stderr: string;
}

/**
 * A remote command is a value: what to run, and how to read what it printed.
 * It must be safe to send twice, as it is sent again when the connection drops under it.
 */
export interface RemoteCommand<T> extends Request {
  readonly parse: (output: Output) => T;
}

/** A request to run one of our bundled scripts. */
export function script(name: string, source: string, args: readonly string[]): Request {
  return {
    // -p keeps the user's exported functions and shell options out of our script.
    argv: ['bash', '--norc', '-p', '-c', source, name, ...args],
    label: quoteForShell([name, ...args]),
  };
}

export function labelOf(request: Request): string {
  return request.label ?? quoteForShell(request.argv);
}

export interface Failure extends Pick<ErrorDetails, 'nextStep' | 'action' | 'reason'> {
  readonly kind?: ErrorKind;
  readonly summary: string;
}

export function commandError(output: Output, { kind, summary, ...advice }: Failure): HpcError {
  const { command, stderr } = output;
  return new HpcError(kind ?? 'command-failed', summary, { command, stderr, ...advice });
}

/** The text that a command printed, provided that it succeeded. */
export function stdoutOf(output: Output, failure: Failure): string {
  if (output.exitCode !== 0) throw commandError(output, failure);
  return output.stdout.toString();
}

/** A command that has no result but its success. */
export function forEffect(request: Request, failure: Failure): RemoteCommand<void> {
  return {
    ...request,
    parse(output) {
      if (output.exitCode !== 0) throw commandError(output, failure);
    },
  };
}
