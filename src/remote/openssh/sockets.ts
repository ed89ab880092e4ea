import * as fs from 'node:fs/promises';
import * as path from 'node:path';
import { HpcError } from '../../base/errors';
import { makePrivateFolder } from '../../base/files';

/** macOS allows 104 bytes, and ssh adds 17 of its own and a NUL. */
const MAX_SOCKET_BYTES = 86;

/** A place for a Unix socket that only the user can reach: in `folder`, if that fits. */
export async function socketPath(folder: string, name: string): Promise<string> {
  const preferred = path.join(folder, name);
  if (Buffer.byteLength(preferred) <= MAX_SOCKET_BYTES && !/[%$"'\\]/.test(preferred)) {
    await makePrivateFolder(folder);
    return preferred;
  }
  const user = process.getuid?.();
  const fallback = `/tmp/hpc-workbench-${user ?? ''}`;
  await makePrivateFolder(fallback);
  const stat = await fs.lstat(fallback);
  if (stat.isDirectory() && stat.uid === user && (stat.mode & 0o077) === 0) {
    return path.join(fallback, name);
  }
  throw new HpcError('local-file', `${fallback} is not private to you.`, {
    nextStep: 'Have it deleted, then connect again.',
  });
}
