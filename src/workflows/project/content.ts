import { createHash } from 'node:crypto';
import { cleanScript } from '../../languages/sbatch/clean';
import { concatenate, inMemory, type UploadFile } from '../../transfer/items';

/** Slurm's default max_script_size. A larger file is data, whatever it starts with. */
export const MAX_SCRIPT_BYTES = 4 * 1024 * 1024;

/** Half of a SHA-256, in hex. */
export const HASH_LENGTH = 32;

/** A file as the cluster gets it. */
export interface Content extends UploadFile {
  readonly hash: string;
  readonly isShellScript: boolean;
  /** A shell script with directives. */
  readonly isBatchScript: boolean;
}

export async function readContent(file: UploadFile, signal?: AbortSignal): Promise<Content> {
  const hasher = createHash('sha256');
  const hash = (): string => hasher.digest('hex').slice(0, HASH_LENGTH);
  const data = { ...file, isShellScript: false, isBatchScript: false };
  if (file.size > MAX_SCRIPT_BYTES) {
    for await (const chunk of file.read(0)) {
      signal?.throwIfAborted();
      hasher.update(chunk);
    }
    return { ...data, hash: hash() };
  }

  const bytes = await concatenate(file.read(0));
  const isProgram = startsWithShebang(bytes);
  // One that is sourced has no #! line, and git on Windows gives it CRLF like any other.
  const isSourced = /\.(ba)?sh$/.test(file.path) && !bytes.includes(0);
  const script = isProgram || isSourced ? cleanScript(bytes) : undefined;
  hasher.update(script ?? bytes);
  // With no time of its own, it counts as new for make, and for a purge.
  const content = { ...data, hash: hash(), modifiedMs: undefined };
  if (!script) return content;
  if (!isProgram) return { ...content, ...inMemory(script) };
  const isShell = isShellScript(script);
  return {
    ...content,
    ...inMemory(script),
    mode: file.mode ?? 0o777,
    isShellScript: isShell,
    isBatchScript: isShell && script.includes('\n#SBATCH'),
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
