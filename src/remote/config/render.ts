import { HpcError } from '../../base/errors';
import { toArgs } from '../openssh/options';
import { quoteForShell } from '../quote';
import { jobBehind, PLAIN_NAME, type Entry, type JobEntry, type LoginEntry } from './entry';
import { HOLDER_HOST, probeCommand, probeWords, type Question } from './holderProbe';
import { includeLine } from './include';
import {
  asProgram,
  BARE_WORD,
  commandWord,
  escapeTokens,
  NEXT_COMMAND,
  quotePath,
  withSlashes,
} from './words';

export interface JobFiles {
  readonly keyFile: string;
  readonly knownHostsFile: string;
  /** An askpass program that needs no editor. */
  readonly askFile: string;
  /** What takes its place on Windows: a Node, and the bundle of desktopLogin.ts. */
  readonly desktopLogin: readonly [string, string];
}

type Lines = Record<string, string | number | readonly string[] | undefined>;

/** ssh prints the name that it can't resolve. Its first label is too long for DNS, so no server is asked. */
const NO_JOB_HOST =
  'this-preset-has-no-job--run-attach-to-compute-node-in-the-editor-first.invalid';

/** `none` keeps out a ProxyCommand of the user's that would allocate a node. */
const NO_JOB: Lines = { HostName: NO_JOB_HOST, ProxyCommand: 'none', CanonicalizeHostname: 'no' };

/** An entry's Host blocks. A preset's depend on the other entries. */
export function renderEntry(
  entry: Entry,
  files: JobFiles,
  platform: NodeJS.Platform,
  others: readonly Entry[] = [],
): string {
  const alias = plain(entry.alias);
  if (entry.kind === 'login')
    return entry.copyOf
      ? copyBlocks(alias, entry.copyOf, platform)
      : block(alias, loginLines(entry, platform));
  const job = entry.kind === 'preset' ? jobBehind(entry.alias, others) : entry;
  return [
    // To ssh this is one pattern, which no host matches. VSCodium's extension splits it at the comma.
    block(`*for-vscodium,${alias}`, vscodiumLines(job, files, platform)),
    job ? throughHolder(alias, job, platform) : '',
    block(alias, job ? jobLines(job, files, platform) : NO_JOB),
  ].join('');
}

function block(host: string, settings: Lines, keyword = 'Host'): string {
  const lines = Object.entries(settings).flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => `  ${name} ${value}\n`),
  );
  return `${keyword} ${host}\n${lines.join('')}`;
}

/** While our process holds the login, this comes before the alias's own way to log in. */
function throughHolder(alias: string, entry: JobEntry, platform: NodeJS.Platform): string {
  if (!entry.holder) return '';
  const condition = whenHeld(
    alias,
    probeCommand(entry.ssh, entry.holder, questionFor(entry), platform),
  );
  const command = proxyCommand(atHolder(entry), platform, sshWord(platform));
  return block(condition, { ProxyCommand: command }, 'Match');
}

function questionFor({ relay }: JobEntry): Question {
  return relay === undefined ? 'port' : 'session';
}

function whenHeld(alias: string, probe: string): string {
  return `originalhost ${alias} exec "${escapeTokens(probe)}"`;
}

/** ssh itself goes on to log in where a master has gone. */
function copyBlocks(
  alias: string,
  { ssh, controlPath, holder, settings }: NonNullable<LoginEntry['copyOf']>,
  platform: NodeJS.Platform,
): string {
  const ControlPath = controlPath && escapeTokens(quotePath(controlPath, platform));
  const own = block(alias, { ControlPath, ControlMaster: 'no', ...settings });
  if (!holder) return own;
  const condition = whenHeld(alias, probeCommand(ssh, holder, 'window', platform));
  return `Match ${condition}\n  ${includeLine(holder.configFile, platform)}\n${own}`;
}

function atHolder(entry: JobEntry): JobEntry {
  return {
    ...entry,
    host: HOLDER_HOST,
    configFile: entry.holder?.configFile,
    controlPath: undefined,
    ciphers: undefined,
    jumpCommand: undefined,
  };
}

export function renderKnownHost(entry: JobEntry): string {
  return `${hostKeyAlias(entry)} ${entry.hostKey}\n`;
}

function hostKeyAlias({ alias, jobId }: JobEntry): string {
  return `${alias}.job-${jobId.replace(/\D/g, '-')}`;
}

function loginLines(entry: LoginEntry, platform: NodeJS.Platform): Lines {
  return {
    HostName: entry.hostName && plain(entry.hostName),
    Port: entry.port,
    User: entry.user && plain(entry.user),
    ProxyJump: entry.proxyJump?.split(',').map(plain).join(),
    IdentityFile: entry.identityFile && escapeTokens(quotePath(entry.identityFile, platform)),
    IdentitiesOnly: entry.identitiesOnly ? 'yes' : undefined,
  };
}

function jobLines(entry: JobEntry, files: JobFiles, platform: NodeJS.Platform): Lines {
  const file = (name: string): string => escapeTokens(quotePath(name, platform));
  const credentials: Lines = entry.identityFiles
    ? {
        IdentityFile: entry.identityFiles.map(file),
        CertificateFile: entry.certificateFiles?.map(file),
      }
    : {
        IdentityFile: file(files.keyFile),
        IdentitiesOnly: 'yes',
        PreferredAuthentications: 'publickey',
      };
  return {
    HostName: plain(entry.address),
    Port: entry.port,
    User: plain(entry.user),
    ProxyCommand: proxyCommand(entry, platform, sshWord(platform)),
    ...credentials,
    Ciphers: entry.ciphers,
    HostKeyAlias: plain(hostKeyAlias(entry)),
    UserKnownHostsFile: file(files.knownHostsFile),
    StrictHostKeyChecking: 'yes',
    ForwardAgent: entry.forwardAgent ? 'yes' : 'no',
    // The rest keeps out what a user's `Host *` or `Host hlrn-*` block would add.
    PubkeyAuthentication: 'yes',
    ControlPath: 'none',
    RemoteCommand: 'none',
    RequestTTY: 'auto',
  };
}

/**
 * VSCodium's extension speaks SSH itself. It takes `none` for a name, and a ProxyJump from any block
 * before a ProxyCommand. It starts that command with no way to ask, so ssh would send empty passwords.
 * With a ProxyJump it would ask itself, but always, and give the answer to a host whose key it never checks.
 */
function vscodiumLines(
  entry: JobEntry | undefined,
  files: JobFiles,
  platform: NodeJS.Platform,
): Lines {
  if (!entry) return { ProxyJump: NO_JOB_HOST };
  return { ProxyJump: '""', ProxyCommand: vscodiumCommand(entry, files, platform) };
}

function vscodiumCommand(entry: JobEntry, files: JobFiles, platform: NodeJS.Platform): string {
  const { holder } = entry;
  if (platform === 'win32') {
    // With no variable set, ssh would wait at its console.
    const silently = (way: JobEntry): string =>
      proxyCommand(way, platform, vscodiumWord, ['-o BatchMode=yes']);
    if (!holder?.needsUser) return silently(entry);
    const words = (all: readonly string[]): string =>
      all.map((text) => vscodiumWord(withSlashes(text, platform))).join(' ');
    // An extension host has the variable with which the editor's program acts as Node.
    return [
      words(files.desktopLogin),
      words([entry.ssh, '-nq', '-F', holder.configFile, ...probeWords(questionFor(entry))]),
      silently(atHolder(entry)),
      proxyCommand(entry, platform, vscodiumWord),
    ].join(` ${NEXT_COMMAND} `);
  }
  const asking = `env SSH_ASKPASS_REQUIRE=force ${vscodiumWord(`SSH_ASKPASS=${files.askFile}`)}`;
  if (!holder) return `${asking} ${proxyCommand(entry, platform, vscodiumWord)}`;
  // It runs no Match exec, and fills in a token only once in each word.
  const inShell = (way: JobEntry): string =>
    proxyCommand(
      way,
      platform,
      (text) => quoteForShell([text]),
      [],
      [plain(entry.address), entry.port],
    );
  const probe = probeCommand(entry.ssh, holder, questionFor(entry), platform);
  const script = `${probe} && exec ${inShell(atHolder(entry))}; exec ${inShell(entry)}`;
  return `${asking} sh -c ${vscodiumWord(script)}`;
}

function plain(value: string): string {
  if (PLAIN_NAME.test(value)) return value;
  throw new HpcError('ssh-config', `${JSON.stringify(value)} is not safe in an SSH config.`, {
    nextStep: "If the name came from the cluster, tell the site's support.",
  });
}

/** Not ProxyJump: a nested ssh inherits neither the program's path, nor the login, nor options. */
function proxyCommand(
  entry: JobEntry,
  platform: NodeJS.Platform,
  word: (text: string) => string,
  options: readonly string[] = [],
  [address, port]: readonly [string, string | number] = ['%h', '%p'],
): string {
  const file = (name: string): string => word(withSlashes(name, platform));
  const option = (flag: string, name: string | undefined): string[] =>
    name === undefined ? [] : [flag, file(name)];
  const destination =
    entry.relay === undefined
      ? [`-W "[${address}]:${port}"`, word(entry.host)]
      : ['-o ClearAllForwardings=yes -Tax', word(entry.host), word(entry.relay)];
  return [
    asProgram(file(entry.ssh), platform),
    ...option('-F', entry.configFile),
    ...option('-S', entry.controlPath),
    ...options,
    ...toArgs(entry).map(word),
    '-o RemoteCommand=none',
    ...destination,
  ].join(' ');
}

/** The arguments with which `entry.ssh` joins its input and output to a job's sshd, and never asks. */
export function silentWayIn(job: JobEntry): string[] {
  const entry = job.holder?.needsUser ? atHolder(job) : job;
  const { configFile, controlPath, host, relay } = entry;
  return [
    ...(configFile === undefined ? [] : ['-F', configFile]),
    ...(controlPath === undefined ? [] : ['-S', controlPath]),
    ...toArgs(entry),
    ...['BatchMode=yes', 'RemoteCommand=none', 'ClearAllForwardings=yes'].map((one) => `-o${one}`),
    ...(relay === undefined
      ? ['-W', `[${entry.address}]:${entry.port}`, '--', host]
      : ['-Tax', '--', host, relay]),
  ];
}

function sshWord(platform: NodeJS.Platform): (text: string) => string {
  return (text) => escapeTokens(commandWord(text, platform));
}

/** It uses no shell, and leaves `%%` as it is. */
function vscodiumWord(text: string): string {
  return BARE_WORD.test(text) ? text : `"${text.replace(/["\\]/g, '\\$&')}"`;
}
