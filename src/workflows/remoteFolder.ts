import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import type { Account } from '../slurm/account';

/** A path in the one folder that we keep on a cluster. */
export function inOurFolder(account: Account, ...parts: string[]): string {
  return posix.join(account.home, 'hpc-workbench', ...parts);
}

/** A short name that differs whenever one of the parts does. */
export function fingerprint(...parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 12);
}
