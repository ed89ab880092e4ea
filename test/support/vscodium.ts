// Stands in for VSCodium's Open Remote - SSH 0.3.1, with each way in which it differs from ssh.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import * as path from 'node:path';
import { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import { Client, type ClientChannel } from 'ssh2';
import { matchesPatterns } from '../../src/remote/config/resolve';

const unquoted = (value: string) => value.replace(/^"(.*)"$/, '$1');

/** Each keyword's first value. A ProxyCommand doesn't shut out a ProxyJump, and commas part hosts. */
export function readAsVscodium(config: string, alias: string): Record<string, string> {
  const whole = config.replace(/^Include (.*)/gm, (_line, file) =>
    readFileSync(unquoted(file), 'utf8'),
  );
  const settings: Record<string, string> = {};
  let isActive = true;
  for (const [, keyword, value] of whole.matchAll(/^ *(\w+) (.*)/gm)) {
    if (keyword === 'Host')
      isActive = matchesPatterns(alias, value!.split(value!.includes(' ') ? ' ' : ','));
    else if (isActive)
      settings[keyword!] ??= keyword === 'ProxyCommand' ? value! : unquoted(value!);
  }
  return settings;
}

/** With no shell: it knows double quotes and backslashes, and `%%` is no escape. */
export function proxyWords({ ProxyCommand, HostName, Port }: Record<string, string>): string[] {
  return ProxyCommand!.match(/(\\.|"(\\.|[^"\\])*"|[^\s"\\])+/g)!.map((word) =>
    word
      .replace(/\\(.)|"/g, '$1')
      .replace('%h', HostName!)
      .replace('%p', Port!),
  );
}

/** Runs a command through an alias, over a ProxyCommand that has no terminal and no askpass. */
export async function askAsVscodium(
  alias: string,
  command: string,
  config = path.join(homedir(), '.ssh/config'),
): Promise<string> {
  const settings = readAsVscodium(readFileSync(config, 'utf8'), alias);
  // It would log in there by itself, even if the name is `none`.
  if (settings.ProxyJump) throw new Error(`It goes to ${settings.ProxyJump}.`);
  const [program, ...args] = proxyWords(settings);
  const proxy = spawn(program!, args, { detached: true });
  const closed = once(proxy, 'close');
  const sock = Duplex.from({ readable: proxy.stdout, writable: proxy.stdin });
  const client = new Client().connect({
    sock: sock.on('error', () => undefined),
    username: settings.User,
    privateKey: readFileSync(settings.IdentityFile!),
  });
  // A ProxyCommand that ends is reported twice.
  client.on('error', () => undefined);
  const said = text(proxy.stderr);
  try {
    await once(client, 'ready').catch(async () => {
      throw new Error(`The ProxyCommand ended. ${await said}`);
    });
    return await text(
      await new Promise<ClientChannel>((resolve) =>
        client.exec(command, (_error, channel) => resolve(channel)),
      ),
    );
  } finally {
    await Promise.all([closed, client.end()]);
  }
}

/** As it hands over the script that starts its server. */
export function vscodiumCommand(script: string): string {
  return `echo ${Buffer.from(script).toString('base64')} | base64 -d | bash -l`;
}
