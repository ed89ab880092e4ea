import * as v from 'valibot';
import { HpcError } from '../../base/errors';
import { quoteForShell } from '../quote';
import { escapeTokens, quotePath } from './words';

/** A login or jump host. With no `hostName`, it only adds to an entry of the user's. */
const loginEntry = v.object({
  kind: v.literal('login'),
  alias: v.string(),
  hostName: v.optional(v.string()),
  port: v.optional(v.number()),
  user: v.optional(v.string()),
  proxyJump: v.optional(v.string()),
  identityFile: v.optional(v.string()),
  identitiesOnly: v.optional(v.boolean()),
});

/** The sshd inside a job, reached through the cluster's login host. */
const jobEntry = v.object({
  kind: v.literal('job'),
  alias: v.string(),
  /** The cluster's host, which outlasts a change of its name. */
  host: v.string(),
  jobId: v.string(),
  node: v.string(),
  address: v.string(),
  port: v.number(),
  user: v.string(),
  hostKey: v.string(),
  ssh: v.string(),
  configFile: v.optional(v.string()),
  controlPath: v.optional(v.string()),
  createdAt: v.number(),
});

export const entrySchema = v.variant('kind', [loginEntry, jobEntry]);
export type LoginEntry = v.InferOutput<typeof loginEntry>;
export type JobEntry = v.InferOutput<typeof jobEntry>;
export type Entry = LoginEntry | JobEntry;

export interface JobFiles {
  readonly keyFile: string;
  readonly knownHostsFile: string;
}

type Lines = Record<string, string | number | undefined>;

export function renderEntry(entry: Entry, files: JobFiles, platform: NodeJS.Platform): string {
  const settings =
    entry.kind === 'login' ? loginLines(entry, platform) : jobLines(entry, files, platform);
  const lines = Object.entries(settings).flatMap(([keyword, value]) =>
    value === undefined ? [] : `  ${keyword} ${value}\n`,
  );
  return `Host ${plain(entry.alias)}\n${lines.join('')}`;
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
    ProxyJump: entry.proxyJump && plain(entry.proxyJump),
    IdentityFile: entry.identityFile && escapeTokens(quotePath(entry.identityFile, platform)),
    IdentitiesOnly: entry.identitiesOnly ? 'yes' : undefined,
  };
}

function jobLines(entry: JobEntry, files: JobFiles, platform: NodeJS.Platform): Lines {
  return {
    HostName: plain(entry.address),
    Port: entry.port,
    User: plain(entry.user),
    ProxyCommand: proxyCommand(entry, platform),
    IdentityFile: escapeTokens(quotePath(files.keyFile, platform)),
    IdentitiesOnly: 'yes',
    HostKeyAlias: plain(hostKeyAlias(entry)),
    UserKnownHostsFile: escapeTokens(quotePath(files.knownHostsFile, platform)),
    StrictHostKeyChecking: 'yes',
    // The rest keeps out what a user's `Host *` or `Host hlrn-*` block would add.
    PubkeyAuthentication: 'yes',
    PreferredAuthentications: 'publickey',
    RemoteCommand: 'none',
    RequestTTY: 'auto',
  };
}

/** Names end up on a shell's command line through %h and %r, so few characters pass. */
export const PLAIN_NAME = /^\w[\w.:@-]*$/;

function plain(value: string): string {
  if (PLAIN_NAME.test(value)) return value;
  throw new HpcError('ssh-config', `${JSON.stringify(value)} is not safe in an SSH config.`, {
    nextStep: "If the name came from the cluster, tell the site's support.",
  });
}

/** Not ProxyJump: a nested ssh inherits neither the program's path, nor the login, nor options. */
function proxyCommand(entry: JobEntry, platform: NodeJS.Platform): string {
  const word = (text: string): string => escapeTokens(commandWord(text, platform));
  const option = (flag: string, value: string | undefined): string[] =>
    value === undefined ? [] : [flag, word(value)];
  return [
    word(entry.ssh),
    ...option('-F', entry.configFile),
    ...option('-S', entry.controlPath),
    '-o RemoteCommand=none -W "[%h]:%p"',
    word(entry.host),
  ].join(' ');
}

function commandWord(text: string, platform: NodeJS.Platform): string {
  if (/\p{Cc}/u.test(text) || (platform === 'win32' && text.includes('"'))) {
    throw new HpcError('ssh-config', `An SSH config can't hold ${JSON.stringify(text)}.`, {
      nextStep: 'Check hpc.ssh.path and hpc.ssh.configFile.',
    });
  }
  if (/^[\w/.:@+-]+$/.test(text)) return text;
  // Double quotes where they are safe: Windows and VSCodium's extension know no others.
  return platform === 'win32' || !/["$`\\!]/.test(text) ? `"${text}"` : quoteForShell([text]);
}
