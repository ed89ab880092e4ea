import { HpcError } from '../../base/errors';
import { quoteForShell } from '../quote';
import { escapeTokens, quotePath } from './words';

/** A host that is reached through another, with a pinned host key and one key of ours. */
export interface ProxiedHost {
  readonly alias: string;
  readonly hostName: string;
  readonly port: number;
  readonly user: string;
  readonly hostKeyAlias: string;
  readonly identityFile: string;
  readonly knownHostsFile: string;
  readonly proxy: { readonly ssh: string; readonly configFile?: string; readonly host: string };
}

export function renderEntry(host: ProxiedHost, platform: NodeJS.Platform): string {
  const settings = {
    HostName: plain(host.hostName),
    Port: host.port,
    User: plain(host.user),
    ProxyCommand: proxyCommand(host.proxy, platform),
    IdentityFile: escapeTokens(quotePath(host.identityFile, platform)),
    IdentitiesOnly: 'yes',
    HostKeyAlias: plain(host.hostKeyAlias),
    UserKnownHostsFile: escapeTokens(quotePath(host.knownHostsFile, platform)),
    StrictHostKeyChecking: 'yes',
    // The rest keeps out what a user's `Host *` or `Host hlrn-*` block would add.
    PubkeyAuthentication: 'yes',
    PreferredAuthentications: 'publickey',
    RemoteCommand: 'none',
    RequestTTY: 'auto',
  };
  const lines = Object.entries(settings).map(([keyword, value]) => `  ${keyword} ${value}\n`);
  return `Host ${plain(host.alias)}\n${lines.join('')}`;
}

/** Names from a cluster end up on a shell's command line through %h, so few characters pass. */
function plain(value: string): string {
  if (/^\w[\w.:@-]*$/.test(value)) return value;
  throw new HpcError('ssh-config', `${JSON.stringify(value)} is not safe in an SSH config.`, {
    nextStep: "The name came from the cluster: tell the site's support.",
  });
}

/** Not ProxyJump: a nested ssh inherits neither the program's path nor RemoteCommand=none. */
function proxyCommand(proxy: ProxiedHost['proxy'], platform: NodeJS.Platform): string {
  const word = (text: string): string => escapeTokens(commandWord(text, platform));
  const config = proxy.configFile === undefined ? [] : ['-F', word(proxy.configFile)];
  const forward = ['-o', 'RemoteCommand=none', '-W', '"[%h]:%p"'];
  return [word(proxy.ssh), ...config, ...forward, word(proxy.host)].join(' ');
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
