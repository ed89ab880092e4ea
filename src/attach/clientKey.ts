import * as fs from 'node:fs/promises';
import { ifExists, withLock } from '../base/files';
import { createKey, readPublicKey } from '../ssh/keys';

/** The public half of the key that opens our jobs, made on first use. */
export function ensureClientKey(file: string): Promise<string> {
  return withLock(file, async () =>
    (await ifExists(fs.stat(file))) ? readPublicKey(file) : createKey(file),
  );
}
