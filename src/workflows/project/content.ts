import { createHash } from 'node:crypto';
import { cleanScript } from '../../languages/sbatch/clean';
import { concatenate, inMemory, type UploadFile } from '../../transfer/items';
import type { LocalFile } from './reader';

/** Slurm's default max_script_size. A larger file is data, whatever it starts with. */
export const MAX_SCRIPT_BYTES = 4 * 1024 * 1024;

/** Half of a SHA-256, in hex. */
export const HASH_LENGTH = 32;

/** A file as the cluster gets it. */
export interface Content {
  readonly hash: string;
  readonly upload: UploadFile;
  /** Slurm keeps its own copy of such a file for each job, so changing it harms none. */
  readonly isBatchScript: boolean;
}

export async function readContent(file: LocalFile, signal?: AbortSignal): Promise<Content> {
  const hasher = createHash('sha256');
  const hash = (): string => hasher.digest('hex').slice(0, HASH_LENGTH);
  if (file.size > MAX_SCRIPT_BYTES) {
    for await (const chunk of file.read(0)) {
      signal?.throwIfAborted();
      hasher.update(chunk);
    }
    return { hash: hash(), upload: file, isBatchScript: false };
  }

  const bytes = await concatenate(file.read(0));
  const script = startsWithShebang(bytes) ? cleanScript(bytes) : undefined;
  hasher.update(script ?? bytes);
  // With no time of its own, it counts as new for make, and for a purge.
  const plain = { ...file, modifiedMs: undefined };
  return {
    hash: hash(),
    upload: script ? { ...plain, ...inMemory(script), isExecutable: true } : plain,
    isBatchScript: script !== undefined && isShellScript(script) && script.includes('\n#SBATCH'),
  };
}

/** A program may carry an archive after its first lines, in which no byte may change. */
export function startsWithShebang(bytes: Buffer): boolean {
  const start = bytes.toString('latin1', 0, 6);
  if (/^(\xef\xbb\xbf)?#!/.test(start)) return !bytes.includes(0);
  return ['\xff\xfe#\0!\0', '\xfe\xff\0#\0!'].includes(start);
}

export function isShellScript(script: Buffer): boolean {
  return /^#!.*\b(ba|da|k|z)?sh\b/.test(script.toString('latin1', 0, 200));
}
