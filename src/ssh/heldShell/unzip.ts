import { promisify } from 'node:util';
import { gunzip, gunzipSync } from 'node:zlib';
import { HpcError, systemCode } from '../../base/errors';
import { MAX_OUTPUT_BYTES, tooMuchOutput } from './capture';

const OPTIONS = { maxOutputLength: MAX_OUTPUT_BYTES, chunkSize: 512 * 1024 };
const QUICK_BYTES = 512 * 1024;

/** Whether handing it to another thread would take longer. Its last bytes say how long it gets. */
function isQuickToUnzip(output: Buffer): boolean {
  return output.length < QUICK_BYTES && output.readUInt32LE(output.length - 4) < QUICK_BYTES;
}

export async function unzip(output: Buffer, command: string): Promise<Buffer> {
  try {
    if (isQuickToUnzip(output)) return gunzipSync(output, OPTIONS);
    return await promisify(gunzip)(output, OPTIONS);
  } catch (cause) {
    if (systemCode(cause) === 'ERR_BUFFER_TOO_LARGE') throw tooMuchOutput(command);
    throw new HpcError('command-failed', "The cluster's answer arrived damaged.", {
      command,
      nextStep: 'Try again.',
      cause,
    });
  }
}
