import { createHash } from 'node:crypto';
import { cleanScript } from '../../../languages/sbatch/clean';
import { concatenate, inMemory, type FileSource } from '../../../remote/transfer/items';
import type { LocalFile } from './reader';

/** Slurm's default max_script_size. A larger file is data, whatever it starts with. */
export const MAX_SCRIPT_BYTES = 4 * 1024 * 1024;

/** Half of a SHA-256, in hex. */
export const HASH_LENGTH = 32;

export function hashOf(content: Uint8Array | string): string {
  return createHash('sha256').update(content).digest('hex').slice(0, HASH_LENGTH);
}

export async function hashSource(source: FileSource, signal?: AbortSignal): Promise<string> {
  const hasher = createHash('sha256');
  for await (const chunk of source.read(0)) {
    signal?.throwIfAborted();
    hasher.update(chunk);
  }
  return hasher.digest('hex').slice(0, HASH_LENGTH);
}

/** A file as the cluster gets it. */
export async function cleaned(file: LocalFile): Promise<LocalFile> {
  if (file.size > MAX_SCRIPT_BYTES) return file;
  const bytes = await concatenate(file.read(0));
  const isProgram = startsWithShebang(bytes);
  // One that is sourced has no #! line, and git on Windows gives it CRLF like any other.
  const isSourced = /\.(ba)?sh$/.test(file.path) && !bytes.includes(0);
  return {
    path: file.path,
    mode: isProgram ? (file.mode ?? 0o777) | 0o100 : file.mode,
    ...inMemory(isProgram || isSourced ? cleanScript(bytes) : bytes),
  };
}

/** A program may carry an archive after its first lines, in which no byte may change. */
function startsWithShebang(bytes: Buffer): boolean {
  const start = bytes.toString('latin1', 0, 6);
  if (/^(\xef\xbb\xbf)?#!/.test(start)) return !bytes.includes(0);
  return ['\xff\xfe#\0!\0', '\xfe\xff\0#\0!'].includes(start);
}

export function isShellScript(script: Buffer): boolean {
  return /^#!.*\b(ba|da|k|z)?sh\b/.test(script.toString('latin1', 0, 200));
}

/** The endings that job/prepare.sh knows too. */
export function isProgram(path: string): boolean {
  return /\.(pyx?|r|jl|m|(ba|z)?sh|sbatch|slurm|job|pl|lua|cc?|[ch]pp|cu|h|f(90)?|rs|go|java|[jt]s|smk|nf|mk)$|(^|\/)(make|snake)file$/i.test(
    path,
  );
}
