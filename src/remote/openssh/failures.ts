import { HpcError } from '../../base/errors';
import * as failures from '../failures';

type Explain = (host: string, stderr: string) => HpcError;

/** Most specific first: a jump host's failure is followed by a general "Connection closed". */
const KNOWN_FAILURES: readonly (readonly [RegExp, Explain])[] = [
  [/Can't open user config file|bad configuration options|Bad owner or permissions/, badConfig],
  // Windows could not start a ProxyCommand.
  [/CreateProcessW failed/, badConfig],
  [/Could not resolve hostname|open failed: .*(not known|name resolution)/, failures.unknownHost],
  [/HOST IDENTIFICATION HAS CHANGED/, changedKey],
  [/REVOKED HOST KEY|revoked by file/, failures.hostKeyRevoked],
  [/Host key verification failed/, (host, stderr) => new failures.UnknownHostKey(host, stderr)],
  [/try again\.[^]*Too many authentication failures/, failures.refused],
  [/Too many authentication failures/, failures.tooManyKeys],
  [/Permission denied[ ,]/, failures.refused],
  // Without the line before it, the server had already greeted us.
  [/(?<!_exchange_identification.*\n|failed.*\n)^Connection closed by \S+ port/m, failures.hungUp],
  [
    /connect to host|timed out|connect failed|Connection (closed|reset)|kex_exchange_ident/,
    failures.unreachable,
  ],
  // How Microsoft's ssh reports a closed port.
  [/banner exchange: Connection to .*refused/, failures.unreachable],
];

const SSH_FAILED = 255;
const BROKEN_LINK = /Broken pipe|connection abort|closed by remote host|read from master|^\s*$/;

/** A server that had greeted us went away or fell silent, before the login was through. */
const LEFT_WAITING =
  /(?<!_exchange_identification.*\n|failed.*\n)^(Connection (closed|reset) by \S+ port|Connection to \S+ port \d+ timed out|ssh_dispatch_run_fatal: .*(Broken pipe|reset|abort))/m;
const REFUSED = /Permission denied \(|Too many authentication failures/;

/** With no `exitCode`, ssh was killed. `waitedSeconds` have passed since the first prompt. */
export function explainExit(
  host: string,
  stderr: string,
  exitCode: number | undefined,
  waitedSeconds: number,
): HpcError {
  // Where hangUp.ts can't see the connection, the time is all that there is to go by.
  const isLate = waitedSeconds >= failures.SHORTEST_GRACE_SECONDS;
  if (isLate && LEFT_WAITING.test(stderr) && !REFUSED.test(stderr))
    return failures.promptTimedOut(host);
  const isCut = exitCode === undefined || (exitCode === SSH_FAILED && BROKEN_LINK.test(stderr));
  return explainFailure(host, stderr, isCut ? failures.brokeOff : failures.noShell);
}

export function explainFailure(
  host: string,
  stderr: string,
  otherwise = failures.noShell,
): HpcError {
  const explain = KNOWN_FAILURES.find(([pattern]) => pattern.test(stderr))?.[1];
  // It follows the user's own "Trust", and would read as the cause.
  const cause = stderr.replace(/^Warning: Permanently added .*\r?\n/gm, '');
  return (explain ?? otherwise)(host, cause);
}

function badConfig(_host: string, stderr: string): HpcError {
  return new HpcError('ssh-config', "ssh can't use your SSH config.", {
    stderr,
    nextStep: 'Correct the file, or name another in the settings.',
    setting: 'hpc.ssh.configFile',
  });
}

function changedKey(host: string, stderr: string): HpcError {
  return failures.hostKeyChanged({
    host: /Host key for (\S+) has changed/.exec(stderr)?.[1] ?? host,
    fingerprint: /SHA256:[\w+/]+/.exec(stderr)?.[0] ?? 'another',
    known: /Offending \S+ key in (.*:\d+)/.exec(stderr)?.[1] ?? 'your known_hosts file',
  });
}
