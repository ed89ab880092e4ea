import { posix } from 'node:path';
import type { Account } from '../../slurm/account';

/** A path in the one folder that we keep on a cluster. */
export function inOurFolder(account: Account, ...parts: string[]): string {
  return posix.join(account.home, 'hpc-workbench', ...parts);
}

/** Fills in a leading `~`, which no shell will do for us. */
export function underHome(account: Account, path: string): string {
  return path.replace(/^~(?=\/|$)/, () => account.home);
}
