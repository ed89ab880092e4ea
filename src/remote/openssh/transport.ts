import { PassThrough, type Readable } from 'node:stream';
import { hasKind, HpcError, messageOf } from '../../base/errors';
import { effectiveConfig } from '../config/effective';
import type { HostConfig } from '../config/hostConfig';
import { promptTimedOut, UnknownHostKey } from '../failures';
import type { Login, LoginMode } from '../login';
import { openProcess } from '../processChannel';
import { canMultiplex, configArgs, type SshSettings } from '../sshProgram';
import { keepWhileOpen, type Channel, type Transport } from '../transport';
import { bridgePrompts, helperFailed, type AskpassFiles } from './askpass';
import { openBulkPipe } from './bulkPipe';
import { explainExit } from './failures';
import { sharedLogin } from './master';
import { adjustmentsFor, toArgs } from './options';
import { ASYNCHRONOUS_PIPES, type SshProgram } from './version';

const VERBOSE_LINE = /^(debug\d: |OpenSSH_|Authenticated |Transferred: |Bytes per second)/;
/** The second is what Duo prints when it runs as a forced command. */
const CHALLENGE = /Authentica(ted|tion succeeded).*keyboard-interactive|^Autopushing /;
const NO_FORWARDING =
  /^debug1: Remote: .* options:(?!.* port-forwarding)|^debug1: Remote: .* permit(open|listen)/;
const HELPER_FAILED = /^ssh_askpass: (exec\(|posix_spawn|fork|pipe)/;
/** A start-up file on the cluster may print without ever ending its line. */
const LONGEST_LINE = 8192;

const KEPT_INSTRUCTIONS_LENGTH = 2000;

const OPTIONS = [
  // This also limits the wait for a push to be approved. The held shell notices a dead link sooner.
  'ServerAliveInterval=15',
  'ServerAliveCountMax=6',
  // What a host's entry sets up for the user's terminal has no place in our channel.
  'RemoteCommand=none',
  'ClearAllForwardings=yes',
  'PermitLocalCommand=no',
  // A quieter ssh would hide a second factor and its instructions, and why it failed.
  'LogLevel=VERBOSE',
];

/** It leads to no display. */
const X11_TRIAL = { args: ['-Y', '-o', 'XAuthLocation=none'], env: { DISPLAY: 'none.invalid:0' } };

/** Runs the user's own ssh, so that whatever their config says applies. */
export async function openSshTransport(
  host: string,
  ssh: SshProgram,
  settings: SshSettings,
  files: AskpassFiles,
  { isHolder = false } = {},
): Promise<Transport> {
  const config = await effectiveConfig(settings, host);
  const base = configArgs(settings);
  const ownChannels = new Set<Channel>();
  const shared =
    settings.shareLogin === false || !canMultiplex(settings)
      ? undefined
      : await sharedLogin({
          ssh: ssh.path,
          configArgs: base,
          host,
          config,
          folder: files.folder,
          ownChannels,
        });
  // Only -v reaches a jump host's ssh, and keeps ControlPersist from discarding what it says.
  // It also shows what the accepted key may do, which the holder of a login has to obey.
  const verbose = isProxied(config) || !shared ? ['-v'] : [];
  const adjustments = toArgs(await adjustmentsFor(settings, config, verbose));
  // A holder learns in this way whether the site allows X11, which its terminals will want.
  const triesX11 = isHolder && config.get('forwardx11') === 'yes';
  const helperFaults = new WeakMap<Login, HpcError>();

  return {
    name: 'openssh',
    shared,
    config,
    isProxied: isProxied(config),
    canJoin: shared !== undefined,
    async open(commandLine, login) {
      let instructions = '';
      const takeInstructions = (): string => {
        const taken = instructions;
        instructions = '';
        return taken;
      };
      const bridge = await bridgePrompts(login, ssh, files, takeInstructions, () =>
        login.giveUp(promptTimedOut(host)),
      );
      let mode = ssh.isUsable || login.mode === 'join' ? login.mode : 'silent';
      // BatchMode doesn't hold back a jump host's ssh.
      const mayPrompt = mode === 'interactive' || (mode === 'silent' && isProxied(config));
      const fault = mayPrompt ? await bridge.findFault() : undefined;
      if (fault) {
        if (isProxied(config)) throw fault;
        // A key may be enough.
        helperFaults.set(login, fault);
        mode = 'silent';
      }
      const options = [...OPTIONS, ...optionsFor(mode, config)].flatMap((option) => ['-o', option]);
      // A master that was started with -x would refuse X11 to the user's terminals.
      const sharing = shared?.args ?? [...(triesX11 ? X11_TRIAL.args : ['-x']), '-S', 'none'];
      const args = [...base, ...verbose, '-T', ...options, ...adjustments, ...sharing];
      // Transfers join, and read gigabytes.
      const openOutput = mode === 'join' ? () => openBulkPipe(files.folder) : undefined;
      const channel = await openProcess(ssh.path, [...args, '--', host, commandLine], {
        cwd: bridge.cwd,
        env: {
          ...bridge.env,
          ...(triesX11 && X11_TRIAL.env),
          ...(ssh.takesOverlapped && ASYNCHRONOUS_PIPES),
        },
        isOverlapped: ssh.takesOverlapped,
        openOutput,
        signal: login.signal,
      }).catch((cause: unknown) => {
        throw new HpcError('no-ssh', `Can't start ${ssh.path}.`, {
          stderr: messageOf(cause),
          nextStep: 'Give the path of the OpenSSH client in the settings.',
          setting: 'hpc.ssh.path',
          cause,
        });
      });
      keepWhileOpen(ownChannels, channel);
      const stderr = readVerbose(channel.stderr, login);
      stderr.setEncoding('utf8').on('data', (text: string) => {
        instructions = (instructions + text).slice(-KEPT_INSTRUCTIONS_LENGTH);
      });
      return { ...channel, stderr };
    },
    explain(stderr, exitCode, login) {
      const error = explainExit(host, stderr, exitCode, login.waitedSeconds);
      const wouldHaveAsked = hasKind(error, 'login-refused') || error instanceof UnknownHostKey;
      return (wouldHaveAsked ? helperFaults.get(login) : undefined) ?? error;
    },
  };
}

function isProxied(config: HostConfig): boolean {
  return config.has('proxyjump') || config.has('proxycommand');
}

function optionsFor(mode: LoginMode, config: HostConfig): string[] {
  switch (mode) {
    case 'interactive':
      // The timeout would run on while the user answers a jump host's prompt.
      return isProxied(config) ? [] : ['ConnectTimeout=20'];
    case 'silent':
      return ['BatchMode=yes', 'ConnectTimeout=20'];
    case 'join':
      // When a master is gone or full, ssh would log in afresh.
      return ['BatchMode=yes', 'ConnectTimeout=20', 'ProxyCommand=false'];
  }
}

/** What a verbose ssh printed, less what a normal one would not have. */
function readVerbose(stderr: Readable, login: Login): Readable {
  const filtered = new PassThrough();
  let unfinished = '';

  function pass(line: string): void {
    if (CHALLENGE.test(line)) login.wasChallenged = true;
    if (NO_FORWARDING.test(line)) login.forbidsForwarding = true;
    // It has broken since its trial. ssh would go on to use up the attempts.
    if (HELPER_FAILED.test(line)) login.giveUp(helperFailed(line));
    if (!VERBOSE_LINE.test(line)) filtered.write(`${line}\n`);
  }

  function end(): void {
    if (filtered.writableEnded) return;
    if (unfinished) pass(unfinished.replace(/\r$/, ''));
    filtered.end();
  }

  stderr.setEncoding('utf8').on('data', (text: string) => {
    const lines = (unfinished + text).split(/\r?\n|\r(?!$)/);
    unfinished = lines.pop()?.slice(-LONGEST_LINE) ?? '';
    for (const line of lines) pass(line.slice(-LONGEST_LINE));
  });
  stderr.on('end', end).on('error', end).on('close', end);
  return filtered;
}
