import { posix } from 'node:path';
import { HpcError } from '../../base/errors';
import { realPaths } from '../files/look';
import { checksumOfStart } from './checksum';
import type { UploadFile } from './items';
import type { Run } from './transfer';

/** A file, and where it goes. */
export interface Placed extends UploadFile {
  readonly target: string;
  readonly replacesLinks: boolean;
}

/** Unless `replacesLinks`, each target is where its path leads, and occurs once. */
export async function findTargets(
  run: Run,
  folder: string,
  files: readonly UploadFile[],
  { replacesLinks = false, signal }: { replacesLinks?: boolean; signal?: AbortSignal },
): Promise<Placed[]> {
  const paths = files.map(({ path }) => posix.join(folder, path));
  const targets = replacesLinks ? paths : await run(realPaths(paths), signal);
  const placed = new Map<string, Placed>();
  for (const [index, file] of files.entries()) {
    const target = targets[index] ?? posix.join(folder, file.path);
    const twin = placed.get(target);
    if (!twin) placed.set(target, { ...file, target, replacesLinks });
    else if (!(await areAlike(twin, file, signal))) {
      const summary = `${twin.path} and ${file.path} are the same file on the cluster, and differ here.`;
      throw new HpcError('bad-input', summary, {
        nextStep: 'Upload only one of them, or delete the link on the cluster.',
      });
    }
  }
  return [...placed.values()];
}

async function areAlike(
  one: UploadFile,
  other: UploadFile,
  signal = new AbortController().signal,
): Promise<boolean> {
  const checksum = (file: UploadFile): Promise<string> =>
    checksumOfStart(file.read(0), file.size, signal);
  return one.size === other.size && (await checksum(one)) === (await checksum(other));
}
