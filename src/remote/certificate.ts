import * as fs from 'node:fs/promises';
import { HpcError } from '../base/errors';
import type { HostConfig } from './config/hostConfig';

export interface Certificate {
  readonly file: string;
  /** In milliseconds since the epoch. Infinity if it never does. */
  readonly expiresAt: number;
}

/** How many fields the public key takes up, from OpenSSH's PROTOCOL.certkeys. */
const KEY_FIELDS: readonly (readonly [RegExp, number])[] = [
  [/^ssh-ed25519-/, 1],
  [/^(ssh-rsa|ecdsa-sha2|sk-ssh-ed25519)-/, 2],
  [/^sk-ecdsa-/, 3],
  [/^ssh-dss-/, 4],
];
const FOREVER = 2n ** 63n - 1n;

/** Read from the file, since ssh-keygen may be missing and prints a time with no zone. */
export function expiryOf(text: string): number | undefined {
  const [type = '', base64 = ''] = text.trim().split(/\s+/);
  const keyFields = KEY_FIELDS.find(([pattern]) => pattern.test(type))?.[1];
  if (keyFields === undefined) return undefined;
  const bytes = Buffer.from(base64, 'base64');
  let offset = 0;
  const skipFields = (count: number): void => {
    for (let left = count; left > 0; left--) offset += 4 + bytes.readUInt32BE(offset);
  };
  try {
    skipFields(2 + keyFields); // The type and a nonce come first.
    offset += 8 + 4; // The serial number, and user or host.
    skipFields(2); // The id and the principals.
    const validBefore = bytes.readBigUInt64BE(offset + 8);
    return validBefore >= FOREVER ? Infinity : Number(validBefore) * 1000;
  } catch {
    return undefined;
  }
}

/** Of the certificates that ssh would offer a host, the one that lasts longest. */
export async function certificateOf(host: HostConfig): Promise<Certificate | undefined> {
  const implied = host.files('identityfile').map((key) => `${key}-cert.pub`);
  const certificates = [...host.files('certificatefile'), ...implied].map(async (file) => {
    const expiresAt = expiryOf(await fs.readFile(file, 'utf8').catch(() => ''));
    return expiresAt === undefined ? [] : [{ file, expiresAt }];
  });
  return (await Promise.all(certificates)).flat().sort((a, b) => b.expiresAt - a.expiresAt)[0];
}

/** The certificate on a route that runs out first. */
export async function findCertificate(
  route: readonly HostConfig[],
): Promise<Certificate | undefined> {
  const certificates = (await Promise.all(route.map(certificateOf))).flatMap(
    (found) => found ?? [],
  );
  return certificates.sort((a, b) => a.expiresAt - b.expiresAt)[0];
}

export function isExpired(certificate: Certificate | undefined): boolean {
  return certificate !== undefined && certificate.expiresAt <= Date.now();
}

export function certificateExpired(
  certificate: Certificate | undefined,
  renewCommand: string | undefined,
): HpcError {
  const when = new Date(certificate?.expiresAt ?? 0).toLocaleString();
  const summary = certificate
    ? `Your SSH certificate ${certificate.file} expired on ${when}.`
    : 'This site needs an SSH certificate, and you have none yet.';
  return new HpcError('certificate-expired', summary, {
    nextStep: renewCommand
      ? `Get a new one with "${renewCommand}".`
      : 'Get a new one from the site, then connect again.',
  });
}
