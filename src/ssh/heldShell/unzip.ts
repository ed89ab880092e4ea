import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { HpcError, systemCode } from '../../base/errors';
import { MAX_OUTPUT_BYTES, tooMuchOutput } from './capture';

const OPTIONS = { maxOutputLength: MAX_OUTPUT_BYTES, chunkSize: 512 * 1024 };

export async function unzip(output: Buffer, command: string): Promise<Buffer> {
  try {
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
