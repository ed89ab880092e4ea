import * as fs from 'node:fs/promises';
import { ifExists } from '../base/files';
import { withLock } from '../base/locks';
import { createKey, readPublicKey, restorePublicKey } from '../ssh/keys';

/** The public half of the key that opens our jobs, made on first use. Live jobs admit no new one. */
export function ensureClientKey(file: string): Promise<string> {
  return withLock(file, async () => {
    // An empty file is what a crash or a full disk leaves of a key that was never used.
    if ((await ifExists(fs.stat(file)))?.size) {
      return readPublicKey(file).catch(() => restorePublicKey(file));
    }
    for (const half of [file, `${file}.pub`]) await fs.rm(half, { force: true });
    return createKey(file);
  });
}
