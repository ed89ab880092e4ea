import { posix } from 'node:path';
import { hasKind, HpcError } from '../../base/errors';
import { fingerprint } from '../../base/text';
import { formatBytes } from '../../base/units';
import type { Cluster } from '../../cluster/cluster';
import { save } from '../../remote/files/change';
import { entryAt, type Entry } from '../../remote/files/look';
import { checksumOf } from '../../remote/transfer/checksum';
import { fetchPieces } from '../../remote/transfer/fetch';
import { inMemory } from '../../remote/transfer/items';
import { SMALL_FILE_BYTES } from '../../remote/transfer/pace';
import { withTransfer } from './lane';
import { upload } from './upload';

/** The editor holds a file whole, several times over. */
const MAX_OPENED_BYTES = 512 * 1024 * 1024;
const READ_ATTEMPTS = 3;

/** Tells one content of a file from another. */
export interface Version {
  readonly checksum: string;
  readonly size: number;
  readonly modifiedMs: number;
}

/** Reads again if the file changed meanwhile. One that never stops growing is cut where it was. */
export async function readContent(
  cluster: Cluster,
  path: string,
): Promise<{ content: Buffer; version: Version }> {
  let entry = await cluster.run(entryAt(path));
  for (let attempt = 1; ; attempt++) {
    const isLast = attempt === READ_ATTEMPTS;
    const { size, modifiedMs } = entry;
    const content = await fetchWhole(cluster, entry).catch((error: unknown) => {
      if (isLast || !hasKind(error, 'file-changed')) throw error;
    });
    entry = await cluster.run(entryAt(path));
    if (content && (isLast || (entry.size === size && entry.modifiedMs === modifiedMs))) {
      return { content, version: { checksum: checksumOf([content]), size, modifiedMs } };
    }
  }
}

async function fetchWhole(cluster: Cluster, entry: Entry): Promise<Buffer> {
  const { path, type, size } = entry;
  if (type !== 'file') {
    throw new HpcError('bad-input', `${path} is not a file.`, { nextStep: 'Choose a file.' });
  }
  if (size > MAX_OPENED_BYTES) {
    throw new HpcError('bad-input', `At ${formatBytes(size)}, ${path} is too large to open.`, {
      nextStep: 'Download it.',
      action: 'download',
    });
  }
  return withTransfer(cluster, [entry], {}, async (transfer) => {
    const content = Buffer.allocUnsafe(size);
    let filled = 0;
    for await (const piece of fetchPieces(transfer, entry, 0))
      filled += piece.copy(content, filled);
    return content;
  });
}

/** With `over`, it fails as `file-changed` unless the file is still that version. */
export async function saveContent(
  cluster: Cluster,
  path: string,
  content: Uint8Array,
  over?: Version,
): Promise<Version> {
  const checksum = checksumOf([content]);
  const isStaged = content.length > SMALL_FILE_BYTES;
  const send = async (): Promise<number> =>
    cluster.run(
      save(path, {
        content: isStaged ? await stage(cluster, path, content, checksum) : content,
        checksum,
        oldChecksum: over?.checksum,
      }),
    );
  const modifiedMs = await send().catch((error: unknown) => {
    // A save that lost its link took the staged file with it.
    if (isStaged && hasKind(error, 'file-missing')) return send();
    throw error;
  });
  return { checksum, size: content.length, modifiedMs };
}

/** In one request, a large file would hold up the polls behind it. */
async function stage(
  cluster: Cluster,
  path: string,
  content: Uint8Array,
  checksum: string,
): Promise<string> {
  // By this name, the next try uses up what an interrupted one has left.
  const [folder, name] = [posix.dirname(path), `.hpc-workbench.${fingerprint(path, checksum)}`];
  const file = { ...inMemory(content), path: name, mode: 0o600 };
  await upload(cluster, folder, [file], { replacesLinks: true });
  return posix.join(folder, name);
}
