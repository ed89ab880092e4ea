import { posix } from 'node:path';
import { forEffect, script } from '../../remote/command';
import { asStepOf } from '../files/progress';
import { upload } from '../files/upload';
import type { Progress } from '../shared/dialogs';
import { ownScript } from './ownScript';
import type { Code } from './project/checkout';
import type { Mirror } from './project/mirror';
import { OWN_FOLDERS } from './project/paths';
import { checkRoomFor, type Questions } from './project/questions';
import { readStamps, SLOW_TIMEOUT_MS, Step } from './project/remote';
import type { FileItem } from './project/version';

const MAX_COPIED_BYTES = 256 * 1024 * 1024;

/** Whether own folders share one read-only copy of it. */
export function isShared({ size }: FileItem): boolean {
  return size > MAX_COPIED_BYTES;
}

/**
 * A copy of an image or a data file for each job would fill the quota, and a hard link would let one
 * job change another's. So each content is there once, read-only. Returns the steps that link them.
 */
export async function linkLargeFiles(
  mirror: Mirror,
  code: Code,
  files: ReadonlyMap<string, FileItem>,
  options: Progress & { readonly questions: Questions },
): Promise<string[]> {
  if (files.size === 0) return [];
  const { cluster } = mirror;
  const { signal, questions } = options;
  const store = posix.join(mirror.folder, OWN_FOLDERS, '.large');
  const hashes = Array.from(files.values(), ({ hash }) => hash);
  const stored = await cluster.run(readStamps(store, hashes), signal);
  for (const [path, item] of files) {
    const { hash, size } = item;
    if (stored.get(hash)?.size === size) continue;
    await checkRoomFor({ bytes: size, files: 1 }, store, questions);
    if (mirror.hashOf(path) !== hash) {
      const file = { ...code.open(path, item), path: hash, mode: 0o700 };
      await upload(cluster, store, [file], { ...asStepOf(options), replacesLinks: true });
    }
    const source = mirror.hashOf(path) === hash ? posix.join(mirror.folder, path) : '';
    const request = script('own', ownScript, ['keep', posix.join(store, hash), source]);
    const failure = {
      summary: `Can't keep a copy of ${path} for the job.`,
      nextStep: 'Check that your quota has room, and that nothing is writing to it.',
    };
    await cluster.run(forEffect({ ...request, timeoutMs: SLOW_TIMEOUT_MS }, failure), signal);
  }
  return [...files].map(([path, { hash }]) => Step.link(path, posix.join(store, hash)));
}
