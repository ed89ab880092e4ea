import { stripVTControlCharacters } from 'node:util';
import type { Action } from './nextStep';
import { inSystemWords } from './systemWords';

export type ErrorKind =
  | 'bad-input'
  | 'bad-setting'
  | 'build-failed'
  | 'cancelled'
  | 'certificate-expired'
  | 'command-failed'
  | 'connection-lost'
  | 'file-changed'
  | 'file-exists'
  | 'file-forbidden'
  | 'file-missing'
  | 'file-system-full'
  | 'host-key'
  | 'job-ended'
  | 'local-file'
  | 'login-needed'
  | 'login-refused'
  | 'no-remote-ssh'
  | 'no-slurm'
  | 'no-ssh'
  | 'not-allowed'
  | 'over-budget'
  | 'ssh-config'
  | 'submit-rejected'
  | 'submit-unconfirmed'
  | 'timeout'
  | 'too-many-keys'
  | 'unexpected'
  | 'unknown-host'
  | 'unreachable'
  | 'unsupported';

export interface ErrorDetails {
  readonly nextStep: string;
  /** The operation that takes the next step. */
  readonly action?: Action;
  /** The id of the setting that the next step speaks of. Each host leads to it in its own way. */
  readonly setting?: string;
  /** What `stderr` comes to, in a sentence. The message then has it in place of the quote. */
  readonly reason?: string;
  readonly command?: string;
  /** The failed program's own words. */
  readonly stderr?: string;
  readonly cause?: unknown;
}

/** The one error type. `message` holds all of it, since a calling extension sees nothing else. */
export class HpcError extends Error {
  override readonly name = 'HpcError';
  readonly nextStep: string;
  readonly action: Action | undefined;
  readonly setting: string | undefined;
  readonly reason: string | undefined;
  readonly command: string | undefined;
  readonly stderr: string | undefined;

  constructor(
    readonly kind: ErrorKind,
    readonly summary: string,
    { nextStep, action, setting, reason, command, stderr, cause }: ErrorDetails,
  ) {
    const plain = stderr && stripVTControlCharacters(keepEnd(stderr));
    // A site may give its reason for refusing a job anywhere in a long notice.
    const said = reason ?? excerpt(plain ?? '', kind === 'submit-rejected' ? 8000 : 600);
    super([summary, said, nextStep].filter(Boolean).join(' '), { cause });
    this.nextStep = nextStep;
    this.action = action;
    this.setting = setting;
    this.reason = reason;
    this.command = command;
    this.stderr = plain;
  }
}

/** Ends work as a cancel does, but the user is told, since it isn't what they would expect. */
export class NotedCancel extends HpcError {
  constructor(summary: string, nextStep: string) {
    super('cancelled', summary, { nextStep });
  }
}

const KEPT_LENGTH = 64 * 1024;

/** As much of a program's complaints as is worth holding, and as a tooltip or the log can take. */
export function keepEnd(stderr: string): string {
  return stderr.slice(-KEPT_LENGTH);
}

/** Programs say what went wrong last, after any banner. */
function excerpt(stderr: string, length: number): string {
  const text = stderr.trim().replace(/\s*[\r\n]\s*/g, ' ');
  if (!text) return '';
  return `“${text.length > length ? `…${text.slice(-length)}` : text}”`;
}

export function cancelled(): HpcError {
  return new HpcError('cancelled', 'Cancelled.', { nextStep: '' });
}

/** For a file or a program on this computer. `action` completes "Can't …". */
export function localError(action: string, cause: unknown): HpcError {
  if (cause instanceof HpcError) return cause;
  return new HpcError('local-file', `Can't ${action}.`, {
    stderr: messageOf(cause),
    nextStep: "Check its permissions and its folder's, and that the disk has room.",
    cause,
  });
}

export function hasKind(error: unknown, ...kinds: ErrorKind[]): boolean {
  return error instanceof HpcError && kinds.includes(error.kind);
}

export function toHpcError(error: unknown): HpcError {
  if (error instanceof HpcError) return error;
  if (error instanceof Error && error.name === 'AbortError') return cancelled();
  if (['ENOSPC', 'EDQUOT'].includes(String(systemCode(error)))) {
    return new HpcError('local-file', "This computer's disk is full.", {
      stderr: messageOf(error),
      nextStep: 'Make room on it, then try again.',
      cause: error,
    });
  }
  return new HpcError('unexpected', 'Something unexpected went wrong.', {
    stderr: messageOf(error),
    nextStep: 'Try again. The HPC Workbench output has the details.',
    cause: error,
  });
}

export function messageOf(error: unknown): string {
  if (error instanceof HpcError) return error.message;
  return inSystemWords(error instanceof Error ? error.message : String(error));
}

/** The `code` of a Node system error, such as `ENOENT`. */
export function systemCode(error: unknown): unknown {
  return error instanceof Error && 'code' in error ? error.code : undefined;
}

/** For what is good to know, but can be done without. */
export function unlessRefused<T>(work: Promise<T>): Promise<T | undefined> {
  return work.catch((error: unknown) => {
    if (hasKind(error, 'command-failed')) return undefined;
    throw error;
  });
}
