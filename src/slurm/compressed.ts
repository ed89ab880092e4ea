// A long queue repeats itself, and compressed it crosses a slow link in one round trip.
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { systemCode } from '../base/errors';
import { commandError, type Output, type Request } from '../ssh/command';
import { MAX_OUTPUT_BYTES, tooMuchOutput } from '../ssh/heldShell/capture';
import { slurmRequest } from './query';

const GZIP_MAGIC = Buffer.from([0x1f, 0x8b]);
const OPTIONS = { maxOutputLength: MAX_OUTPUT_BYTES, chunkSize: 512 * 1024 };

export function compressedRequest(argv: readonly string[], label: string): Request {
  // One byte more shows that there was too much.
  return slurmRequest(['--gzip', String(MAX_OUTPUT_BYTES + 1), ...argv], label);
}

/** A cluster with no gzip sends its output as it is. */
export async function decompressed(output: Output): Promise<Buffer> {
  if (!output.stdout.subarray(0, GZIP_MAGIC.length).equals(GZIP_MAGIC)) return output.stdout;
  try {
    return await promisify(gunzip)(output.stdout, OPTIONS);
  } catch (error) {
    if (systemCode(error) === 'ERR_BUFFER_TOO_LARGE') throw tooMuchOutput(output.command);
    throw commandError(output, {
      summary: "Slurm's answer arrived damaged.",
      nextStep: 'Try again.',
    });
  }
}
