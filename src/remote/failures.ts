// Why a login failed, in the same words whichever transport tried.
import { HpcError } from '../base/errors';

export function unknownHost(host: string, stderr: string): HpcError {
  return new HpcError('unknown-host', `Can't find the host ${host}.`, {
    stderr,
    nextStep: 'Check your VPN, and its spelling in the settings and in your SSH config.',
    setting: 'hpc.clusters',
  });
}

export function unreachable(host: string, stderr: string): HpcError {
  // From OpenSSH 9.8 on, a server does this by default to an address that has failed to log in.
  const isTurnedAway =
    /kex_exchange_identification|before handshake/.test(stderr) &&
    !/connect (to host|failed)|refused/.test(stderr);
  const advice = "Check your network, your VPN and the site's status page.";
  return new HpcError('unreachable', `Can't reach ${host}.`, {
    stderr,
    nextStep: isTurnedAway
      ? `${advice} After failed logins, a server may turn you away for some minutes.`
      : advice,
  });
}

export function refused(host: string, stderr: string): HpcError {
  return new HpcError('login-refused', `${host} refused the login.`, {
    stderr,
    nextStep:
      'Check your user name and your key, password or code. Many failures can lock an account.',
  });
}

export function tooManyKeys(host: string, stderr: string): HpcError {
  const summary = `${host} hung up after too many tries: your agent offers more keys than it allows.`;
  return new HpcError('too-many-keys', summary, {
    stderr,
    nextStep: 'Offer it only the right one.',
    action: 'chooseKey',
  });
}

export interface ChangedKey {
  readonly host: string;
  readonly fingerprint: string;
  /** The file and line of the key that we knew. */
  readonly known: string;
}

export function hostKeyChanged({ host, fingerprint, known }: ChangedKey): HpcError {
  const summary = `The host key of ${host} has changed to ${fingerprint}, so nothing was sent to it.`;
  return new HpcError('host-key', summary, {
    nextStep: `Either the site replaced it or someone is in between. Only if the site publishes this fingerprint, delete the old key at ${known}.`,
  });
}

export function hostKeyRevoked(host: string, stderr: string): HpcError {
  return new HpcError(
    'host-key',
    `The host key of ${host} is revoked, so nothing was sent to it.`,
    {
      stderr,
      nextStep: "Tell the site's support.",
    },
  );
}

/** The one fault of a host key that a user's answer can mend. */
export class UnknownHostKey extends HpcError {
  constructor(host: string, stderr: string) {
    super('host-key', `The host key of ${host} is not trusted.`, {
      stderr,
      nextStep: "Add the site's published key to your known_hosts file.",
    });
  }
}

export function brokeOff(host: string, stderr: string): HpcError {
  return new HpcError('connection-lost', `The connection to ${host} broke off during the login.`, {
    stderr,
    nextStep: 'Check your network, then try again.',
  });
}

export function noShell(host: string, stderr: string): HpcError {
  return new HpcError('login-refused', `${host} ended the session before a shell started.`, {
    stderr,
    nextStep: `Check that "ssh ${host} bash --version" works in a terminal.`,
  });
}

/** Sites give a login from about this long (`LoginGraceTime`), and then hang up without a word. */
export const SHORTEST_GRACE_SECONDS = 15;

export function promptTimedOut(host: string): HpcError {
  const summary = `The login to ${host} timed out: the server stopped waiting for your answer.`;
  return new HpcError('login-needed', summary, {
    nextStep: 'Log in again, and answer sooner.',
    action: 'connect',
  });
}

/** All that a client sees when PAM turns down an account after a good key. */
export function hungUp(host: string, stderr: string): HpcError {
  return new HpcError('login-refused', `${host} hung up in the middle of the login.`, {
    stderr,
    nextStep:
      "Try again, in case a prompt timed out. If it repeats, ask the site's support whether your account is active.",
  });
}
