// Other browsers know the names under localhost by themselves, and Safari asks the system.
import { lookup } from 'node:dns/promises';
import * as fs from 'node:fs/promises';
import { homedir } from 'node:os';
import * as path from 'node:path';
import { LOOPBACK } from '../../../remote/loopback';

/**
 * Whether to open an app at 127.0.0.1, so that Safari finds it. A browser trusts what it has ever
 * loaded from that address and port, so this is safe only where nobody else could have served any.
 */
export async function mayOpenByAddress(): Promise<boolean> {
  if (process.platform !== 'darwin') return false;
  const found = await lookup('app.localhost', { family: 4 }).catch(() => undefined);
  return found?.address !== LOOPBACK && isOnlyUser(await fs.readdir('/Users'), homedir());
}

/** `names` are those in a Mac's folder of homes. */
export function isOnlyUser(names: readonly string[], home: string): boolean {
  return names.every(
    (name) => name.startsWith('.') || ['Shared', path.basename(home)].includes(name),
  );
}
