// What a window and the holder that it has started tell each other, until the login is made.
import { HpcError, type ErrorDetails, type ErrorKind } from '../../base/errors';
import { UnknownHostKey } from '../failures';
import type { LoginMode, Prompt } from '../login';
import type { AskpassFiles } from '../openssh/askpass';
import type { SshProgram } from '../openssh/version';
import type { SshSettings } from '../sshProgram';
import type { Address } from './address';

export interface Order {
  readonly host: string;
  /** With none, the built-in client logs in. */
  readonly ssh?: SshProgram;
  readonly settings: SshSettings;
  readonly askpass: AskpassFiles;
  readonly folder: string;
  readonly persistMs: number;
}

export type ToHolder =
  | { readonly order: Order; readonly mode: LoginMode }
  | { readonly answerTo: number; readonly answer?: string };

export type ToWindow =
  | { readonly promptId: number; readonly prompt: Prompt }
  | { readonly withdrawnId: number }
  | { readonly address: Address }
  | { readonly failure: Failure; readonly wasChallenged: boolean };

interface Failure extends Omit<ErrorDetails, 'cause'> {
  readonly kind: ErrorKind;
  readonly summary: string;
  readonly isUnknownHostKey: boolean;
}

export function toFailure(error: HpcError): Failure {
  const { kind, summary, nextStep, action, setting, reason, command, stderr } = error;
  const isUnknownHostKey = error instanceof UnknownHostKey;
  return { kind, summary, nextStep, action, setting, reason, command, stderr, isUnknownHostKey };
}

export function toError(host: string, failure: Failure): HpcError {
  return failure.isUnknownHostKey
    ? new UnknownHostKey(host, failure.stderr ?? '')
    : new HpcError(failure.kind, failure.summary, failure);
}
