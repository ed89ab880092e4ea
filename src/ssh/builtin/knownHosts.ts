import { createHash, createHmac, randomBytes } from 'node:crypto';
import * as fs from 'node:fs/promises';
import * as path from 'node:path';
import { ifExists, makePrivateFolder } from '../../base/files';
import { matchesPatterns } from '../config/resolve';

export interface KnownKey {
  readonly marker: string | undefined;
  readonly type: string;
  readonly key: Buffer;
  /** As `file:line`. */
  readonly place: string;
}

/** The keys that known_hosts files list for `host` or `[host]:port`. */
export async function knownKeys(files: readonly string[], name: string): Promise<KnownKey[]> {
  const perFile = files.map(async (file) => {
    const lines = ((await ifExists(fs.readFile(file, 'utf8'))) ?? '').split('\n');
    return lines.flatMap((line, index) => {
      const [, marker, hosts = '#', type = '', key = ''] =
        /^\s*(@\S+\s+)?(\S+)\s+(\S+)\s+(\S+)/.exec(line) ?? [];
      if (hosts.startsWith('#') || !namesHost(hosts, name)) return [];
      const place = `${file}:${index + 1}`;
      return { marker: marker?.trim(), type, key: Buffer.from(key, 'base64'), place };
    });
  });
  return (await Promise.all(perFile)).flat();
}

function namesHost(hosts: string, name: string): boolean {
  const [, salt] = /^\|1\|(.*)\|/.exec(hosts) ?? [];
  if (salt !== undefined) return hosts === hashed(name, Buffer.from(salt, 'base64'));
  return matchesPatterns(name, hosts.toLowerCase().split(','));
}

function hashed(name: string, salt: Buffer): string {
  return `|1|${salt.toString('base64')}|${createHmac('sha1', salt).update(name).digest('base64')}`;
}

export async function rememberKey(
  file: string,
  name: string,
  key: Buffer,
  { hash }: { hash: boolean },
): Promise<void> {
  await makePrivateFolder(path.dirname(file));
  const old = (await ifExists(fs.readFile(file, 'utf8'))) ?? '';
  const start = old === '' || old.endsWith('\n') ? '' : '\n';
  const type = key.toString('latin1', 4, 4 + key.readUInt32BE(0));
  const hosts = hash ? hashed(name, randomBytes(20)) : name;
  await fs.appendFile(file, `${start}${hosts} ${type} ${key.toString('base64')}\n`, {
    mode: 0o600,
  });
}

export function fingerprintOf(key: Buffer): string {
  return `SHA256:${createHash('sha256').update(key).digest('base64').replace(/=+$/, '')}`;
}
