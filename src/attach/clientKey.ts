import * as fs from 'node:fs/promises';
import { ifExists, withLock } from '../base/files';
import { createKey, readPublicKey } from '../ssh/keys';

/** The public half of the key that opens our jobs, made on first use. */
export function ensureClientKey(file: string): Promise<string> {
  return withLock(file, async () => {
    const halves = [file, `${file}.pub`];
    const found = await Promise.all(halves.map((half) => ifExists(fs.stat(half))));
    if (found.every(Boolean)) return readPublicKey(file);
    for (const half of halves) await fs.rm(half, { force: true });
    return createKey(file);
  });
}
