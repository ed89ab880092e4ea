import { HpcError, type ErrorKind } from '../base/errors';

interface KnownFailure {
  readonly pattern: RegExp;
  readonly kind: ErrorKind;
  readonly summary: string;
  readonly nextStep: string;
}

/** Most specific first: a jump host's failure is followed by a general "Connection closed". */
function knownFailures(host: string): KnownFailure[] {
  return [
    {
      pattern: /Can't open user config file|bad configuration options|Bad owner or permissions/,
      kind: 'ssh-config',
      summary: "ssh can't use your SSH config.",
      nextStep: 'Correct the file, or point hpc.ssh.configFile at another.',
    },
    {
      pattern: /Could not resolve hostname|open failed: .*(not known|name resolution)/,
      kind: 'unknown-host',
      summary: `Can't find the host ${host}.`,
      nextStep: 'Check its spelling in hpc.clusters and your SSH config, and your VPN.',
    },
    {
      pattern: /HOST IDENTIFICATION HAS CHANGED|REVOKED HOST KEY/,
      kind: 'host-key',
      summary: `The host key of ${host} has changed, so this may be another machine.`,
      nextStep: "Compare the fingerprint with the site's own before you remove the old key.",
    },
    {
      pattern: /Host key verification failed/,
      kind: 'host-key',
      summary: `The host key of ${host} is not known yet.`,
      nextStep: `Run "ssh ${host}" once in a terminal to check and accept it, then connect again.`,
    },
    {
      pattern: /Permission denied \(|Too many authentication failures/,
      kind: 'login-refused',
      summary: `${host} refused the login.`,
      nextStep: `Check the user name, and that "ssh ${host}" logs in with a key and no prompt.`,
    },
    {
      pattern:
        /connect to host|timed out|connect failed|Connection (closed|reset)|kex_exchange_ident/,
      kind: 'unreachable',
      summary: `Can't reach ${host}.`,
      nextStep: "Check your network, your VPN and the site's status page, then connect again.",
    },
  ];
}

export function explainLoginFailure(host: string, stderr: string): HpcError {
  const { kind, summary, nextStep } = knownFailures(host).find(({ pattern }) =>
    pattern.test(stderr),
  ) ?? {
    kind: 'login-refused',
    summary: `${host} ended the session before a shell started.`,
    nextStep: `Check that "ssh ${host} bash --version" works in a terminal.`,
  };
  return new HpcError(kind, summary, { command: `ssh ${host}`, stderr, nextStep });
}
